"""The records that every kind of label file is read into, before any image is opened."""

import logging
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os.path import isfile, lexists  # unlike Path's methods, they take a name that is too long
from pathlib import Path

from kerasocr.errors import InputError
from kerasocr.results import Point
from kerasocr.text import normalise

Outline = tuple[Point, ...]

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")  # they come along with pasted text
_GARBLED = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")
_SAME_SHAPE = 0.01  # the share by which rounding may change a resized image's aspect ratio


@dataclass(frozen=True)
class Label:
    """The text of a whole image: one word or line."""

    image: Path | bytes
    text: str
    name: str  # where it stands, such as "labels.tsv, line 12"
    source: str = field(default="", compare=False)  # the page that it was cut from, if known


@dataclass(frozen=True)
class Annotation:
    """A word or line in a scene."""

    outline: Outline
    text: str
    name: str
    group: int
    baseline: Outline = ()  # in reading direction
    ignored: bool = False  # its text is unknown or cut off
    is_line: bool = False  # the file labels a whole text line here, rather than a word
    confidence: float = field(default=0.0, compare=False)  # if a model wrote the file


@dataclass(frozen=True)
class LabelledPage:
    """A sheet or page, with its regions in reading order."""

    image: Path
    regions: tuple[Annotation, ...]
    name: str
    size: tuple[float, float] | None = None  # the width and height that the outlines refer to
    page: int | None = None  # counts only if the image file has several
    boxes_only: bool = False  # even slanted text has an upright bounding box for its outline

    def page_among(self, count: int) -> int:
        """Return the number, from 1, of the labelled page in a file of `count` pages."""
        if count == 1:
            return 1
        if not self.page or not 1 <= self.page <= count:
            raise InputError(f"{self.image}: has {count} pages, and the labels name none of them")
        return self.page

    def regions_on(self, width: int, height: int) -> Sequence[Annotation]:
        """Return the regions scaled to the image, which may have been resized after labelling."""
        if self.size is None:
            return self.regions
        across, down = width / self.size[0], height / self.size[1]
        if abs(across / down - 1) > _SAME_SHAPE:
            raise InputError(
                f"{self.image}: is {width} x {height} pixels, but was labelled at "
                f"{self.size[0]:g} x {self.size[1]:g}; is it turned or cropped?"
            )
        return [
            replace(region, outline=tuple((x * across, y * down) for x, y in region.outline))
            for region in self.regions
        ]


def label_text(text: str, name: str) -> str:
    text = normalise(_INVISIBLE.sub("", text))
    if garbled := _GARBLED.search(text):
        raise InputError(f"{name}: the text holds {garbled[0]!a}, so it is garbled; retype it")
    return text


def outline(points: Iterable[Sequence[float | str]]) -> Outline:
    """Raises ValueError or TypeError for anything but pairs of numbers."""
    pairs = tuple((float(x), float(y)) for x, y in points)
    if not all(math.isfinite(x + y) for x, y in pairs):
        raise ValueError("a coordinate is not a number")
    return pairs


def locate(folder: Path, name: str) -> Path:
    """Join a folder and a name that may have backslashes, or kana composed unlike those on disk."""
    name = name.replace("\\", "/")
    if name.isascii():
        return folder / name
    for part in Path(name).parts:
        forms = (part, unicodedata.normalize("NFC", part), unicodedata.normalize("NFD", part))
        folder /= next((form for form in forms if lexists(folder / form)), part)
    return folder


def box_outline(left: float, top: float, right: float, bottom: float) -> Outline:
    return outline([(left, top), (right, top), (right, bottom), (left, bottom)])


def find_image(folders: Sequence[Path], name: str) -> Path:
    """Return the image from the first folder that has it, or else its path in the first folder."""
    places = [locate(folder, name) for folder in folders]
    return next(filter(isfile, places), places[0])


def report_left_out(names: Sequence[str], reason: str) -> None:
    if names:
        logging.getLogger("kerasocr").warning(
            f"left out {len(names):,} {reason}, such as {names[0]}"
        )
