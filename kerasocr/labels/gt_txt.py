"""Images with their text beside them in .gt.txt files, as kraken and Tesseract train on."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.labels.records import Label, label_text
from kerasocr.utils.files import read_text

SUFFIX = ".gt.txt"
_STAGES = (".nrm", ".bin")  # OCRopus keeps a line in grey and in black and white; grey is better


def read_pairs(paths: Iterable[Path], encoding: str) -> Iterator[Label]:
    folders: dict[Path, dict[str, list[Path]]] = {}
    for path in paths:
        if path.parent not in folders:
            folders[path.parent] = _images_by_name(path.parent)
        text = read_text(path, encoding).strip()
        if "\n" in text:
            raise InputError(f"{path}: has several lines, but an image must be one word or line")
        yield Label(_image(path, folders[path.parent]), label_text(text, str(path)), str(path))


def _images_by_name(folder: Path) -> dict[str, list[Path]]:
    """Index a folder's images by their names, both with and without the extension."""
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in images.SUFFIXES:
            for name in (path.stem, path.name):
                found[unicodedata.normalize("NFC", name)].append(path)
    return found


def _image(path: Path, beside: dict[str, list[Path]]) -> Path:
    stem = unicodedata.normalize("NFC", path.name[: -len(SUFFIX)])
    for stage in ("", *_STAGES):
        match beside.get(stem + stage):
            case [image]:
                return image
            case [first, second, *_]:
                raise InputError(f"{path}: could be the text of {first.name} or of {second.name}")
    return path.with_name(f"{stem}.png")  # missing, and so listed with the others that are
