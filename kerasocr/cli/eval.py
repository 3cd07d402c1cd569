"""Score a model on labelled crops, or on whole sheets and pages."""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from kerasocr.cli import options
from kerasocr.cli.batch import Batch
from kerasocr.errors import InputError
from kerasocr.results import Page

if TYPE_CHECKING:
    from kerasocr.labels import Label, Scene
    from kerasocr.metrics import Unit

Rows = dict[str, tuple[int, dict[str, float]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "labels",
        metavar="LABELS",
        type=Path,
        nargs="+",
        help="tables, .gt.txt folders or corrections; or else MapText JSON, PAGE or ALTO",
    )
    add("--encoding", default="utf-8", help="of the labels, such as cp932 (default: utf-8)")
    add("--errors", metavar="FILE.html", type=Path, help="write the misread crops to a page")
    options.add_reader_options(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr.evaluation.report import table
    from kerasocr.labels import Label, Scene, read_source

    batch = Batch(args)
    unit = batch.reader.bundle.unit
    found = [
        (path, part) for path in args.labels for part in read_source(path, unit, args.encoding)
    ]
    crops = [
        (_row(args.labels, path, part), part) for path, part in found if isinstance(part, Label)
    ]
    scenes = [part for _, part in found if isinstance(part, Scene)]
    if crops and scenes:
        raise InputError(
            f"{crops[0][1].name} is a crop and {scenes[0].name} a whole page; score them in turn"
        )
    if args.errors and (scenes or args.errors.suffix.lower() not in (".html", ".htm")):
        raise InputError("--errors takes a name that ends in .html, and is for crops")
    if crops:
        print(table(_score_crops(crops, batch, unit, args.errors)))
    else:
        print(table(_score_scenes(scenes, batch, unit)))
    return int(batch.failures > 0)


def _row(sources: list[Path], source: Path, label: "Label") -> str:
    """A crop's folder, which usually is a sheet or a writer."""
    if isinstance(label.image, bytes):
        return str(source)
    home = Path() if len(sources) > 1 else source if source.is_dir() else source.parent
    return f"{os.path.relpath(label.image.parent, home)}/"


def _score_crops(
    crops: list[tuple[str, "Label"]], batch: Batch, unit: "Unit", report: Path | None
) -> Rows:
    """A bad file counts as misread."""
    from kerasocr.evaluation.report import save_errors
    from kerasocr.metrics import fold, score

    sheets: dict[str, list[tuple[str, str]]] = {}
    errors = []
    read = batch.read([label.image for _, label in crops], crops=True)
    for (row, label), pages in zip(crops, read, strict=True):
        text = pages[0].text if pages else ""
        sheets.setdefault(row, []).append((label.text, text))
        if pages and fold(text, unit) != fold(label.text, unit):
            errors.append((label, pages[0]))
    if report:
        save_errors(report, errors)
    total = {"all": [pair for pairs in sheets.values() for pair in pairs]}
    named = dict(sorted(sheets.items())) | total if len(sheets) > 1 else total
    return {name: (len(pairs), score(pairs, unit)) for name, pairs in named.items()}


def _score_scenes(scenes: list["Scene"], batch: Batch, unit: "Unit") -> Rows:
    """A row for each image file. In a bad one, everything counts as missed."""
    from kerasocr.evaluation.scenes import rates

    files: dict[Path, list[Scene]] = {}
    for scene in scenes:
        files.setdefault(scene.image, []).append(scene)
    tallies: dict[str, Counter[str]] = {}
    for (file, labelled), pages in zip(
        files.items(), batch.read(list(files), crops=False), strict=True
    ):
        tallies[str(file)] = sum((_tally(s, pages, batch, unit) for s in labelled), Counter())
    tallies["all"] = sum(tallies.values(), Counter())
    return {row: (tally["labels"], rates(tally, unit)) for row, tally in tallies.items()}


def _tally(scene: "Scene", pages: list[Page], batch: Batch, unit: "Unit") -> Counter[str]:
    from kerasocr.evaluation.scenes import count

    try:
        if pages:
            page = pages[scene.page_among(len(pages)) - 1]
            return count(scene.regions_on(page.width, page.height), page.items, unit)
    except InputError as error:
        batch.fail(error)
    return count(scene.regions, (), unit)
