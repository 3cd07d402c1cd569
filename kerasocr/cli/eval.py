"""Score a model on labelled crops, or on whole sheets and pages."""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from kerasocr.cli import options
from kerasocr.cli.batch import batch_reader
from kerasocr.collection.batch import BatchReader
from kerasocr.errors import InputError

if TYPE_CHECKING:
    from kerasocr.evaluation.report import Rows
    from kerasocr.labels import Label, LabelledPage
    from kerasocr.text import Unit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "labels",
        metavar="LABELS",
        type=Path,
        nargs="+",
        help="tables, .gt.txt folders or corrections for crops; MapText, PAGE or ALTO for pages",
    )
    add("--encoding", default="utf-8", help="of the labels, such as cp932 (default: utf-8)")
    add("--errors", metavar="FILE.html", type=Path, help="write the misread crops to a page")
    options.add_reader_options(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr.evaluation.alphabets import check_alphabet
    from kerasocr.evaluation.report import table
    from kerasocr.labels import Label, LabelledPage, distinct, read_source

    batch = batch_reader(args)
    unit = batch.reader.bundle.unit
    sources = {
        part: path for path in args.labels for part in read_source(path, unit, args.encoding)
    }
    found = distinct(sources)
    crops = [(_row(args.labels, sources[p], p), p) for p in found if isinstance(p, Label)]
    scenes = [part for part in found if isinstance(part, LabelledPage)]
    if crops and scenes:
        raise InputError(
            f"{crops[0][1].name} is a crop and {scenes[0].name} a whole page; score them in turn"
        )
    if args.errors and (scenes or args.errors.suffix.lower() not in (".html", ".htm")):
        raise InputError("--errors takes a name that ends in .html, and is for crops")
    texts = [label.text for _, label in crops]
    texts += [region.text for scene in scenes for region in scene.regions if not region.ignored]
    if not texts:
        raise InputError(f"{', '.join(map(str, args.labels))}: no word or line is transcribed")
    check_alphabet(texts, batch.reader.bundle.recogniser.alphabet, unit, args.model)
    if crops:
        print(table(_score_crops(crops, batch, unit, args.errors)))
    else:
        print(table(_score_scenes(scenes, batch, unit)))
    return int(batch.failures > 0)


def _row(sources: list[Path], source: Path, label: "Label") -> str:
    """Name a crop's row after its folder, which usually stands for a sheet or a writer."""
    if isinstance(label.image, bytes):
        return str(source)
    home = Path() if len(sources) > 1 else source if source.is_dir() else source.parent
    return f"{os.path.relpath(label.image.parent, home)}/"


def _score_crops(
    crops: list[tuple[str, "Label"]], batch: BatchReader, unit: "Unit", report: Path | None
) -> "Rows":
    """Return one row per folder. A file that cannot be opened counts as misread."""
    from kerasocr.evaluation.metrics import score
    from kerasocr.evaluation.report import save_errors
    from kerasocr.text import fold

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


def _score_scenes(scenes: list["LabelledPage"], batch: BatchReader, unit: "Unit") -> "Rows":
    """Return one row per image file. In one that cannot be opened, every label counts as missed."""
    from kerasocr.evaluation.scenes import count_file, rates

    files: dict[Path, list[LabelledPage]] = {}
    for scene in scenes:
        files.setdefault(scene.image, []).append(scene)
    tallies: dict[str, Counter[str]] = {}
    for (file, labelled), pages in zip(
        files.items(), batch.read(list(files), crops=False), strict=True
    ):
        tallies[str(file)] = count_file(labelled, pages, unit, batch.fail)
    tallies["all"] = sum(tallies.values(), Counter())
    return {row: (tally["labels"], rates(tally, unit)) for row, tally in tallies.items()}
