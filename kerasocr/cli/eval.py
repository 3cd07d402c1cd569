"""Score a model on labelled crops, whole sheets and pages, or forms."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kerasocr.cli import options
from kerasocr.cli.batch import batch_reader
from kerasocr.collection.batch import BatchReader
from kerasocr.errors import InputError

if TYPE_CHECKING:
    from kerasocr.evaluation.report import Rows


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
    add(
        "--fields",
        metavar="FORM.json",
        type=Path,
        action="append",
        help="score forms with this template; LABELS is then JSON of {image: {field: text}}",
    )
    options.add_reader_options(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr.evaluation.report import table

    batch = batch_reader(args, fields=args.fields)
    print(table(_score_forms(args, batch) if args.fields else _score_text(args, batch)))
    return int(batch.failures > 0)


def _score_forms(args: argparse.Namespace, batch: BatchReader) -> "Rows":
    from kerasocr.evaluation.forms import load_answers, score_forms

    if args.errors:
        raise InputError("--errors is for crops; look at misread forms with `kerasocr review`")
    files = (load_answers(path, args.encoding) for path in args.labels)
    truths = {image: answers for file in files for image, answers in file.items()}
    _check_model([text for answers in truths.values() for text in answers.values()], args, batch)
    return score_forms(truths.values(), batch.read(list(truths), crops=False))


def _score_text(args: argparse.Namespace, batch: BatchReader) -> "Rows":
    from kerasocr.evaluation.crops import row_name, score_crops
    from kerasocr.evaluation.scenes import score_scenes
    from kerasocr.labels import Label, LabelledPage, distinct, read_source

    unit = batch.reader.bundle.unit
    sources = {
        part: path for path in args.labels for part in read_source(path, unit, args.encoding)
    }
    found = distinct(sources)
    crops = [(row_name(args.labels, sources[p], p), p) for p in found if isinstance(p, Label)]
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
    _check_model(texts, args, batch)
    if crops:
        read = batch.read([label.image for _, label in crops], crops=True)
        return score_crops(crops, read, unit, args.errors)
    return score_scenes(scenes, partial(batch.read, crops=False), unit, batch.fail)


def _check_model(texts: list[str], args: argparse.Namespace, batch: BatchReader) -> None:
    from kerasocr.evaluation.alphabets import check_alphabet

    bundle = batch.reader.bundle
    check_alphabet(texts, bundle.recogniser.alphabet, bundle.unit, args.model)
