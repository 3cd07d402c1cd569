"""Telling what kind of labels a file or folder holds."""

import json
import logging
from pathlib import Path

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.labels import corrections, gt_txt, maptext
from kerasocr.labels.page_alto import read_markup
from kerasocr.labels.records import Label, LabelledPage
from kerasocr.labels.table import read_table
from kerasocr.text import Unit
from kerasocr.utils.files import COLLECTION_DATABASE, read_text, walk

_TABLES = ("labels.tsv", "labels.csv")  # in a folder; other tables there may be anything
_ADVICE = {
    ".zip": "unpack it, and give the folder",
    ".jsonl": "give its collection, or convert it with --format page, maptext or csv",
    ".html": "give the file that its Save button downloads",
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "save the sheet as CSV UTF-8"),
    **dict.fromkeys(images.SUFFIXES, "give the table or folder that holds its text"),
}


def read_source(path: Path, unit: Unit, encoding: str = "utf-8") -> list[Label | LabelledPage]:
    """Read the labelled crops and scenes of a file or folder. XML declares its own encoding."""
    suffix = path.suffix.lower()
    found: list[Label | LabelledPage]
    if (path / COLLECTION_DATABASE).is_file():
        found = _read_collection(path, unit, encoding)
    elif path.is_dir():
        found = _read_folder(path, unit, encoding)
    elif suffix in _ADVICE:
        raise InputError(f"{path}: is not a label file; {_ADVICE[suffix]}")
    elif _is_pair(path):
        found = [*gt_txt.read_pairs([path], encoding)]
    elif suffix == ".json":
        found = _read_json(path, encoding)
    elif suffix == ".xml":
        if not (scene := read_markup(path, unit)):
            raise InputError(f"{path}: is neither PAGE nor ALTO; for an export, give its folder")
        found = [scene]
    else:
        found = read_table(path, encoding)
    if not found:
        raise InputError(f"{path}: holds no labels")
    return found


def _is_pair(path: Path) -> bool:
    return path.name.lower().endswith(gt_txt.SUFFIX)


def _read_collection(folder: Path, unit: Unit, encoding: str) -> list[Label | LabelledPage]:
    """A collection's checked items. If it has none, its result files may have been corrected."""
    from kerasocr.collection.examples import checked_crops

    if crops := list(checked_crops(folder)):
        return [*crops]
    if not any(
        file.suffix == ".xml" or _is_pair(file) or file.name in _TABLES for file in walk(folder)
    ):
        raise InputError(f"{folder}: no item is checked yet; check some with `kerasocr review`")
    logging.getLogger("kerasocr").warning(
        f"{folder}: no item is checked, so its label files are taken as they are"
    )
    return _read_folder(folder, unit, encoding)


def _read_folder(folder: Path, unit: Unit, encoding: str) -> list[Label | LabelledPage]:
    files = walk(folder)
    tables = [read_table(file, encoding) for file in files if file.name.lower() in _TABLES]
    scenes: dict[Path, LabelledPage] = {}
    for file in files:
        if file.suffix.lower() == ".xml" and (scene := read_markup(file, unit)):
            scenes[file] = scene
    found: list[Label | LabelledPage] = [
        *(label for table in tables for label in table),
        *gt_txt.read_pairs(filter(_is_pair, files), encoding),
        *(scene for file, scene in scenes.items() if _page_twin(file) not in scenes),
    ]
    if not found:
        raise InputError(
            f"{folder}: holds no labels.tsv, .gt.txt files, PAGE or ALTO; "
            "for other labels, give the file itself"
        )
    return found


def _page_twin(file: Path) -> Path | None:
    """Return where the PAGE version of this ALTO file would be in an export of both formats."""
    if file.parent.name == "alto":
        return file.parent.with_name("page") / file.name
    if file.name.endswith(".alto.xml"):
        return file.with_name(file.name.removesuffix(".alto.xml") + ".page.xml")
    return None


def _read_json(path: Path, encoding: str) -> list[Label | LabelledPage]:
    text = read_text(path, encoding)
    try:
        stored = json.loads(text)
        if isinstance(stored, list):
            return [*maptext.scenes(path, stored)]
        return [*corrections.labels(path, stored)]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: not MapText JSON, nor the viewer's corrections ({error!r})"
        ) from None
