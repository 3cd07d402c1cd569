"""Train a network on generated data and your own, and write a bundle."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasocr.cli import options
from kerasocr.errors import InputError
from kerasocr.utils.files import read_text, require_new

if TYPE_CHECKING:
    from kerasocr.labels import Example, LabelledPage
    from kerasocr.training.job import Job
    from kerasocr.training.recipes import Recipe

_RECIPES = "maps handwriting map-detector page-detector char23 dcrn dcrn-os dcrn-ofs".split()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, amount = parser.add_argument, options.at_least(0, float)
    labels: dict[str, Any] = {"metavar": "LABELS", "type": Path, "nargs": "+", "action": "extend"}
    add("recipe", choices=_RECIPES)
    add("-o", "--output", metavar="BUNDLE", type=Path, required=True, help="a new folder")
    add(
        "--minutes",
        metavar="N",
        type=amount,
        help="how long to train each network (default: 60, or 3 with --data)",
    )
    add("--steps", metavar="N", type=options.at_least(1), help="batches, in place of --minutes")
    add(
        "--width",
        metavar="F",
        type=options.at_least(0.01, float),
        help="the share of a new recogniser's channels, such as 0.25",
    )
    add("--from", metavar="M", dest="start", help="a preset or bundle to start from")
    add(
        "--base",
        metavar="M",
        help="the model that gives the parts that are not trained (default: --from, or the preset)",
    )
    add("--ngram", metavar="FILE", type=Path, help="an n-gram in place of the base's")
    add("--data", **labels, help="your labelled words, lines, sheets or pages, to train on")
    judging = parser.add_mutually_exclusive_group().add_argument
    judging(
        "--validation",
        **labels,
        help="other labels, to test and calibrate the result (default: a part of --data)",
    )
    judging(
        "--no-hold-out",
        action="store_true",
        help="train on all of --data, and keep the result without testing it",
    )
    add("--no-detector", action="store_true", help="with --data, train only the recogniser")
    add(
        "--real-share",
        metavar="F",
        type=options.share,
        default=0.4,
        help="the share of each batch that comes from --data (default: 0.4)",
    )
    add(
        "--public-labels",
        action="store_true",
        help="--data holds nothing private, so the n-gram may learn its names and numbers",
    )
    add("--encoding", default="utf-8", help="of label tables and .gt.txt files (default: utf-8)")
    add(
        "--styled-share",
        metavar="F",
        type=options.share,
        help="the share of generated data to style (default: 0.25 with --style, and for maps "
        "without --data)",
    )
    add("--batch", metavar="N", type=options.at_least(1), help="rows or scenes per batch")
    add(
        "--accumulate",
        metavar="N",
        type=options.at_least(1),
        default=1,
        help="update the weights once per N batches, to train as if on larger ones",
    )
    add(
        "--echo",
        metavar="N",
        type=options.at_least(1, float),
        default=1.0,
        help="how many times to use each batch, if the GPU waits for data",
    )
    add("--learning-rate", metavar="R", type=amount, help="default: 0.004, or far less with --from")
    add(
        "--precision",
        choices=("float32", "mixed_bfloat16"),
        help="default: mixed if the GPU has it",
    )
    add("--credits", metavar="FILE", type=Path, help="your data's sources, one per line")
    options.add_generator_options(parser)


def run(args: argparse.Namespace) -> int:
    job = _job(args)
    from kerasocr.training.trainer import train

    if bundle := train(job):
        scores = "".join(f", {name} {value:.2%}" for name, value in bundle.scores.items())
        print(f"wrote {bundle.path}{scores if args.validation else ''}", file=sys.stderr)
    return 0


def _job(args: argparse.Namespace) -> "Job":
    from kerasocr.bundle import Bundle
    from kerasocr.data_gen.samples import Crop
    from kerasocr.decoding import NGram
    from kerasocr.training.job import Job

    require_new(args.output)
    if args.minutes == 0 and not args.steps and (args.data or not args.start):
        raise InputError("--minutes 0 only converts and calibrates: it needs --from, and no --data")
    recipe = _recipe(args)
    start, generator = args.start and Bundle.open(args.start), _generator(args, recipe)
    data, validation = _examples(args, recipe) if recipe.part == "recogniser" else ([], [])
    pages, validation_pages = (
        _pages(args, paths, recipe) for paths in (args.data, args.validation)
    )
    if recipe.part == "detector" and args.data and not pages:
        raise InputError(
            "a detector needs MapText JSON, PAGE, ALTO, or a collection with fully checked pages"
        )
    if args.validation and not validation_pages:  # nothing could judge a new detector
        if recipe.part == "detector":
            raise InputError("--validation for a detector needs labels with outlines")
        pages = []

    options.import_keras()  # slow, so it comes after the files have been checked
    from kerasocr.training.fine_tuning import crops_of

    names = "steps style styled_share seed workers batch echo learning_rate accumulate real_share"
    return Job(
        recipe,
        generator,
        args.output,
        args.minutes,
        start=start,
        base=Bundle.open(args.base) if args.base else None,
        ngram=args.ngram and NGram.load(args.ngram),
        data=crops_of(data, (start or recipe.family).recogniser),
        validation=[Crop(example.image, example.text) for example in validation],
        pages=pages,
        validation_pages=validation_pages,
        hold_out=not args.no_hold_out,
        public_labels=args.public_labels,
        precision=args.precision,
        credits=tuple(read_text(args.credits).splitlines()) if args.credits else (),
        command=args.command_line,
        **{name: getattr(args, name) for name in names.split()},
    )


def _recipe(args: argparse.Namespace) -> "Recipe":
    from kerasocr.training.recipes import RECIPES

    recipe = RECIPES[args.recipe]
    if recipe.part == "detector" and (args.width or args.no_detector):
        raise InputError("--width and --no-detector are for recognisers, not detectors")
    if recipe.part == "detector" and args.validation and not args.data:
        raise InputError("--validation for a detector needs --data")
    if args.styled_share and recipe.family.unit != "word":
        raise InputError("--styled-share is for maps, not for handwriting")
    if args.width and args.start:
        raise InputError("--width is for a new network; --from keeps the width that it has")
    return recipe.narrowed(args.width) if args.width else recipe


def _examples(
    args: argparse.Namespace, recipe: "Recipe"
) -> tuple[list["Example"], list["Example"]]:
    """Return the words or lines to train on, and those to judge by."""
    from kerasocr.labels import load_examples

    data, validation = (
        load_examples(paths, recipe.family.unit, args.encoding) if paths else []
        for paths in (args.data, args.validation)
    )
    if shared := {e.image.tobytes() for e in data} & {e.image.tobytes() for e in validation}:
        raise InputError(f"{len(shared):,} images are in both --data and --validation")
    return data, validation


def _pages(
    args: argparse.Namespace, paths: list[Path] | None, recipe: "Recipe"
) -> list["LabelledPage"]:
    """Return the labels that give the place of their text on a sheet or page."""
    from kerasocr.collection import Collection
    from kerasocr.collection.examples import checked_pages
    from kerasocr.labels import LabelledPage, read_source

    pages: list[LabelledPage] = []
    for path in paths if paths and not args.no_detector else ():
        if Collection.exists(path):
            pages += checked_pages(path)
        else:
            parts = read_source(path, recipe.family.unit, args.encoding)
            pages += (part for part in parts if isinstance(part, LabelledPage))
    return pages


def _generator(args: argparse.Namespace, recipe: "Recipe") -> Callable:
    from kerasocr.data_gen.defaults import scene_generator

    unit = recipe.family.unit
    crops = (
        options.make_map_words(args, recipe.word_style)
        if unit == "word"
        else options.make_lines(args, recipe)
    )
    return crops if recipe.part == "recogniser" else scene_generator(unit, crops, recipe.width)
