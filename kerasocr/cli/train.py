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
    from kerasocr.data_gen.samples import Crop
    from kerasocr.training.job import Job
    from kerasocr.training.recipes import Recipe

_RECIPES = "maps handwriting map-detector page-detector char23 dcrn dcrn-os dcrn-ofs".split()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, amount = parser.add_argument, options.at_least(0, float)
    labels: dict[str, Any] = {"metavar": "LABELS", "type": Path, "nargs": "+", "action": "extend"}
    add("recipe", choices=_RECIPES)
    add("-o", "--output", metavar="BUNDLE", type=Path, required=True, help="a new folder")
    add("--minutes", metavar="N", type=amount, help="to train for (default: 60; 3 with --data)")
    add("--steps", metavar="N", type=options.at_least(1), help="steps, in place of --minutes")
    add(
        "--width",
        metavar="F",
        type=options.at_least(0.01, float),
        help="share of a new recogniser's channels, such as 0.25",
    )
    add("--from", metavar="M", dest="start", help="a preset or bundle to start from")
    add("--base", metavar="M", help="gives what is not trained (default: --from, or the preset)")
    add("--ngram", metavar="FILE", type=Path, help="an n-gram in place of the base's")
    add("--data", **labels, help="your labelled words or lines, to train on")
    add(
        "--validation",
        **labels,
        help="others, to score and calibrate on (default: a fifth of --data)",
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
        help="of generated data to style (default: 0.25 with --style, or for maps without --data)",
    )
    add("--batch", metavar="N", type=options.at_least(1), help="rows of crops, or scenes")
    add(
        "--echo",
        metavar="N",
        type=options.at_least(1, float),
        default=1.0,
        help="times to use each batch, if the GPU waits for data",
    )
    add("--learning-rate", metavar="R", type=amount, help="default: 0.004, or far less with --from")
    add(
        "--precision",
        choices=("float32", "mixed_bfloat16"),
        help="default: mixed if the GPU has it",
    )
    add("--credits", metavar="FILE", type=Path, help="your data's sources for the card, one a line")
    options.add_generator_options(parser)


def run(args: argparse.Namespace) -> int:
    job = _job(args)
    options.import_keras()
    from kerasocr.training.trainer import train  # slow, so after the inputs are checked

    if bundle := train(job):
        scores = "".join(f", {name} {value:.2%}" for name, value in bundle.scores.items())
        print(f"wrote {bundle.path}{scores if args.validation else ''}", file=sys.stderr)
    return 0


def _job(args: argparse.Namespace) -> "Job":
    from kerasocr.bundle import Bundle
    from kerasocr.decoding import NGram
    from kerasocr.training.job import Job

    require_new(args.output)
    if args.minutes == 0 and not args.steps and (args.data or not args.start):
        raise InputError("--minutes 0 only converts and calibrates: it needs --from, and no --data")
    recipe = _recipe(args)
    data, validation = _real_crops(args, recipe)
    names = "steps", "style", "styled_share", "seed", "workers", "batch", "echo", "learning_rate"
    return Job(
        recipe,
        _generator(args, recipe),
        args.output,
        args.minutes,
        start=args.start and Bundle.open(args.start),
        base=Bundle.open(args.base) if args.base else None,
        ngram=args.ngram and NGram.load(args.ngram),
        data=data,
        validation=validation,
        public_labels=args.public_labels,
        precision=args.precision,
        credits=tuple(read_text(args.credits).splitlines()) if args.credits else (),
        command=args.command_line,
        **{name: getattr(args, name) for name in names},
    )


def _recipe(args: argparse.Namespace) -> "Recipe":
    from kerasocr.training.recipes import RECIPES

    recipe = RECIPES[args.recipe]
    if recipe.part == "detector" and (args.data or args.validation or args.width):
        raise InputError("--data, --validation and --width are for recognisers, not detectors")
    if args.styled_share and recipe.family.unit != "word":
        raise InputError("--styled-share is for maps, not for handwriting")
    if args.width and args.start:
        raise InputError("--width is for a new network; --from keeps the width that it has")
    return recipe.narrowed(args.width) if args.width else recipe


def _real_crops(args: argparse.Namespace, recipe: "Recipe") -> tuple[list["Crop"], list["Crop"]]:
    """Those to train on, and those to judge by."""
    from kerasocr.data_gen.samples import Crop
    from kerasocr.labels import load_examples
    from kerasocr.training.adaptation import crops_of

    data, validation = (
        load_examples(paths, recipe.family.unit, args.encoding) if paths else []
        for paths in (args.data, args.validation)
    )
    if shared := {e.image.tobytes() for e in data} & {e.image.tobytes() for e in validation}:
        raise InputError(f"{len(shared):,} images are in both --data and --validation")
    judges = [Crop(example.image, example.text) for example in validation]
    return crops_of(data, recipe.family.recogniser), judges


def _generator(args: argparse.Namespace, recipe: "Recipe") -> Callable:
    from kerasocr.data_gen.handwriting.pages import HandwrittenPages
    from kerasocr.data_gen.maps.sheets import MapSheets

    if recipe.family.unit == "word":
        words = options.make_map_words(args)
        return words if recipe.part == "recogniser" else MapSheets(words, recipe.width)
    lines = options.make_lines(args, recipe)
    return lines if recipe.part == "recogniser" else HandwrittenPages(lines, recipe.width)
