"""Turning labels of any kind into crops with their texts, ready for training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kerasocr import images
from kerasocr.errors import InputError, listing
from kerasocr.geometry.outlines import cut_text, has_area
from kerasocr.images.polarity import positive_crop, positive_page
from kerasocr.labels.directions import directions
from kerasocr.labels.duplicates import distinct
from kerasocr.labels.records import Annotation, Label, LabelledPage, report_left_out
from kerasocr.labels.sources import read_source
from kerasocr.preprocess import Grey
from kerasocr.text import Unit


@dataclass(frozen=True)
class Example:
    """A crop of one word or line, with its text."""

    image: Grey  # dark on light; a word or line is level, and a column is vertical
    text: str  # normalised; empty for what a user has marked as not text
    name: str  # for messages, such as "labels.tsv, line 12"
    source: str = ""  # the same for all examples from one sheet or page, or one folder of crops


def load_examples(paths: Sequence[Path], unit: Unit, encoding: str = "utf-8") -> list[Example]:
    """Cut out every labelled word or line in the files and folders. Duplicates count once.

    `unit` is "word" for a map model and "line" for a handwriting model. One InputError lists all
    the images that cannot be used. Labels that are left out are logged as a warning.
    """
    found = [part for path in paths for part in read_source(Path(path), unit, encoding)]
    examples: list[Example] = []
    problems = []
    for part in distinct(_transcribed(found)):
        try:
            examples += [_load(part)] if isinstance(part, Label) else _cut(part, unit)
        except InputError as error:
            problems.append(f"{part.name}: {error}")
    if problems:
        heading = f"{len(problems):,} images cannot be used:"
        raise InputError(listing(heading, problems) if len(problems) > 1 else problems[0])
    if not examples:
        raise InputError(f"{', '.join(map(str, paths))}: nothing is transcribed")
    return examples


def _transcribed(found: Sequence[Label | LabelledPage]) -> Iterator[Label | LabelledPage]:
    """Drop empty texts, which may just not be typed yet, unless the viewer marked them as such."""
    empty = []
    for part in found:
        if isinstance(part, LabelledPage):
            if not all(region.ignored for region in part.regions):
                yield part
        elif part.text or isinstance(part.image, bytes):
            yield part
        else:
            empty.append(part.name)
    report_left_out(empty, "images with an empty text")


def _load(label: Label) -> Example:
    pages = images.load_pages(label.image)
    image = next(pages)
    if next(pages, None) is not None:
        raise InputError(f"{label.image!s}: has several pages, so it is not one word or line")
    source = label.source or (str(label.image.parent) if isinstance(label.image, Path) else "")
    return Example(positive_crop(image), label.text, label.name, source)


def _cut(scene: LabelledPage, unit: Unit) -> list[Example]:
    page = scene.page_among(images.count_pages(scene.image))
    image = positive_page(images.load(scene.image, page))
    height, width = image.shape
    regions = [region for region in scene.regions_on(width, height) if not region.ignored]
    report_left_out([r.name for r in regions if not has_area(r.outline)], "texts with no outline")
    regions = [region for region in regions if has_area(region.outline)]
    for region in regions:
        if _is_outside(region, width, height):
            raise InputError(f"{scene.image}: is too small to hold {region.name}; was it resized?")
    directed = list(zip(regions, directions(regions, unit), strict=True))
    report_left_out(
        [region.name for region, direction in directed if not direction],
        "words in upright boxes, which could read up or down",
    )
    source = f"{scene.image}#{page}"
    return [
        Example(cut_text(image, region.outline, direction, unit), region.text, region.name, source)
        for region, direction in directed
        if direction
    ]


def _is_outside(region: Annotation, width: int, height: int) -> bool:
    xs, ys = zip(*region.outline, strict=True)
    middle_is_in = 0 <= (min(xs) + max(xs)) / 2 <= width and 0 <= (min(ys) + max(ys)) / 2 <= height
    return not middle_is_in or max(xs) - min(xs) > 2 * width or max(ys) - min(ys) > 2 * height
