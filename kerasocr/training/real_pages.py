"""Labelled sheets or pages as training data for a detector, and as a test of the result."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import cv2
import keras
import numpy as np
import shapely

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.data_gen.augment_scenes import RealScenes, SceneAugmentation
from kerasocr.data_gen.samples import Scene, TextInstance
from kerasocr.errors import InputError
from kerasocr.evaluation import scenes
from kerasocr.geometry.bands import Band
from kerasocr.geometry.outlines import enclose, has_area
from kerasocr.images.polarity import positive_page
from kerasocr.labels import Annotation, LabelledPage
from kerasocr.labels.directions import directions
from kerasocr.labels.records import report_left_out
from kerasocr.labels.shapes import overlaps, shape
from kerasocr.preprocess import Grey
from kerasocr.reader import Reader
from kerasocr.results import Item, Point
from kerasocr.text import Unit
from kerasocr.training.fine_tuning import choose_held_out
from kerasocr.training.job import Job
from kerasocr.utils.native_logs import without_native_messages

MAX_PIXELS = 400_000_000  # in all; every worker process holds a copy of the images
MIN_COVERAGE = 0.7  # the share of the text found with confidence that must have a label

_CONFIDENT = 0.6
_SAME_PLACE = 0.4  # intersection over union
_BEST_HEIGHT = 24  # pixels; an image with taller text is shrunk to this
_AUGMENTATION = {
    "word": SceneAugmentation(),
    "line": SceneAugmentation(zoom=(0.65, 1.4), turn=0.15),  # a turned line would be a column
}


@dataclass(frozen=True)
class _Page:
    image: Grey
    labels: Sequence[Annotation]  # text that has no label is here too, marked as ignored
    looseness: float  # how much higher its outlines are than those that the reader draws
    held_out: frozenset[int] = frozenset()  # indices of labels

    @property
    def counted(self) -> list[int]:
        return [i for i, label in enumerate(self.labels) if not label.ignored]


@dataclass(frozen=True)
class RealPages:
    """Fully labelled images, some or parts of which are held out."""

    pages: Sequence[_Page]
    bundle: Bundle  # the model whose reading showed which text has no label

    @classmethod
    def of(cls, job: Job) -> "RealPages":
        """Open the job's pages. It raises InputError if none of them can teach a detector."""
        bundle = job.start or job.base
        if keras.backend.backend() != "tensorflow" or not bundle:
            raise InputError("labelled pages need the TensorFlow backend, and a --from or --base")
        reader = _reader(bundle)
        pages = _open(job.pages, reader)
        if not pages:
            raise InputError("no labelled image has outlines round nearly all of its text")
        if job.validation_pages:
            judged = _open(job.validation_pages, reader)
            pages += [replace(page, held_out=frozenset(page.counted)) for page in judged]
        elif job.start and job.hold_out:
            pages = _hold_out(pages, job.seed)
        if job.start and job.hold_out and not any(page.held_out for page in pages):
            raise InputError("--validation has no fully labelled image to judge it by")
        return cls(pages, bundle)

    def generator(self, size: int) -> RealScenes:
        """Return a generator of tiles, in which held-out labels are left out of the loss."""
        taught = [page for page in self.pages if set(page.counted) - page.held_out]
        return RealScenes(list(map(self._scene, taught)), size, _AUGMENTATION[self.bundle.unit])

    def errors(self, bundle: Bundle) -> list[int]:
        """Read the whole images, and count the errors at each held-out label.

        Whatever is found counts towards the label that is nearest to it.
        """
        reader = _reader(bundle)
        errors: list[int] = []
        for page in (page for page in self.pages if page.held_out):
            near: list[list[Item]] = [[] for _ in page.labels]
            tree = shapely.STRtree([shape(label.outline) for label in page.labels])
            for item in reader.read(page.image).items:
                near[tree.nearest(shapely.MultiPoint(item.polygon).centroid)].append(item)
            errors += (_count(page.labels[i], near[i], bundle.unit) for i in sorted(page.held_out))
        return errors

    def _scene(self, page: _Page) -> Scene:
        unit, doubtful = self.bundle.unit, []
        groups: dict[int, list[TextInstance]] = {}
        for i, (label, direction) in enumerate(
            zip(page.labels, directions(page.labels, unit), strict=True)
        ):
            outer = enclose(label.outline, direction or 1j)
            is_phrase = unit == "word" and " " in label.text  # its words' places are unknown
            if label.ignored or is_phrase or not direction or i in page.held_out:
                doubtful.append(outer)
            else:
                text = TextInstance(label.text, self._inner_band(outer, page.looseness))
                groups.setdefault(label.group if unit == "word" else i, []).append(text)
        return _shrunk(Scene(page.image, list(groups.values()), doubtful))

    def _inner_band(self, outer: Band, looseness: float) -> Band:
        """Take away the margins that the reader puts round the band that its detector finds."""
        settings = self.bundle.sheet if self.bundle.unit == "word" else self.bundle.page
        above, below, beyond = settings.outline_margins
        height = outer.height / looseness / (1 + above + below)
        centre = outer.centre + 1j * outer.tangents * height * (above - below) / 2
        inset = min(beyond * height, outer.length / 4)
        return Band(centre, height).part(inset, outer.length - inset)


def _reader(bundle: Bundle) -> Reader:
    with without_native_messages():
        return Reader(bundle.path)


def _open(labelled: Iterable[LabelledPage], reader: Reader) -> list[_Page]:
    """Several files may label parts of one image. Bounding boxes alone cannot teach a detector."""
    by_image: dict[tuple[Path, int], list[LabelledPage]] = {}
    for part in (part for part in labelled if not part.boxes_only):
        number = part.page_among(images.count_pages(part.image))
        by_image.setdefault((part.image.resolve(), number), []).append(part)
    pages: list[_Page] = []
    partly, surplus = [], []
    for (file, number), parts in by_image.items():
        if sum(page.image.size for page in pages) >= MAX_PIXELS:
            surplus.append(file.name)
            continue
        image = positive_page(images.load(file, number))
        labels = {
            label.outline: replace(label, group=label.group * len(parts) + n)
            for n, part in enumerate(parts)
            for label in part.regions_on(*image.shape[::-1])
            if has_area(label.outline) and (label.text or label.ignored)
        }
        if page := _compared(image, list(labels.values()), reader.read(image).items):
            pages.append(page)
        else:
            partly.append(file.name)
    report_left_out(partly, "partly labelled images from the detector's training")
    report_left_out(surplus, f"images past the detector's limit of {MAX_PIXELS:,} pixels")
    return pages


def _compared(image: Grey, labels: list[Annotation], items: Sequence[Item]) -> _Page | None:
    """Complete the labels from what the model reads. Return None if they cover too little."""
    items = [item for item in items if item.confidence >= _CONFIDENT and has_area(item.polygon)]
    found = [shape(item.polygon) for item in items]
    shared = list(overlaps(found, [shape(label.outline) for label in labels]))
    covered = {o.first for o in shared if o.area > _SAME_PLACE * found[o.first].area}
    if len(covered) < MIN_COVERAGE * len(items) or all(label.ignored for label in labels):
        return None
    twins = {o.second: items[o.first] for o in sorted(shared) if o.iou > _SAME_PLACE}
    ratios = [_height(labels[i].outline) / _height(twin.polygon) for i, twin in twins.items()]
    if len({label.group for label in labels}) == len(labels):  # nobody linked the words
        linked = [replace(labels[i], group=-1 - twin.group) for i, twin in twins.items()]
        labels = linked + [label for i, label in enumerate(labels) if i not in twins]
    unlabelled = (item for i, item in enumerate(items) if i not in covered)
    labels += (Annotation(item.polygon, "", "", 0, ignored=True) for item in unlabelled)
    return _Page(image, labels, median(ratios or [1.0]))


def _height(outline: Sequence[Point]) -> float:
    return float(min(cv2.minAreaRect(np.array(outline, np.float32))[1]))


def _hold_out(pages: Sequence[_Page], seed: int) -> list[_Page]:
    sources = [n for n, page in enumerate(pages) for _ in page.counted]
    held = iter(choose_held_out(sources, seed))
    return [
        replace(page, held_out=frozenset(i for i in page.counted if next(held))) for page in pages
    ]


def _count(label: Annotation, items: Sequence[Item], unit: Unit) -> int:
    """A missed word and a spurious one are an error each, so a misread word is two."""
    tally = scenes.count([label], items, unit)
    if unit == "word":
        return tally["read total"] - 2 * tally["read hits"]
    return tally["edits"] + tally["find total"] - 2 * tally["find hits"]


def _shrunk(scene: Scene) -> Scene:
    heights = [text.band.height for text in itertools.chain(*scene.groups)]
    scale = _BEST_HEIGHT / median(heights or [_BEST_HEIGHT])
    if scale >= 1:
        return scene

    def scaled(band: Band) -> Band:
        return Band(band.centre * scale, band.height * scale)

    image = cv2.resize(scene.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    groups = [[replace(text, band=scaled(text.band)) for text in group] for group in scene.groups]
    return Scene(image, groups, list(map(scaled, scene.doubtful)))
