"""Train a network on generated data, and write a bundle."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasocr.cli import options
from kerasocr.errors import InputError
from kerasocr.files import read_text, require_new

if TYPE_CHECKING:
    from kerasocr.training.recipes import Recipe

_RECIPES = "maps handwriting map-detector page-detector char23 dcrn dcrn-os dcrn-ofs".split()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, amount = parser.add_argument, options.at_least(0, float)
    add("recipe", choices=_RECIPES)
    add("-o", "--output", metavar="BUNDLE", type=Path, required=True, help="a new folder")
    add("--minutes", metavar="N", type=amount, default=60, help="time to train for (default: 60)")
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
    add(
        "--validation",
        metavar="LABELS",
        type=Path,
        nargs="+",
        default=[],
        help="real crops, to score, tune and calibrate on",
    )
    add(
        "--styled-share",
        metavar="F",
        type=options.share,
        help="of the generated data, to give --style (default: the recipe's, or 0.25 with --style)",
    )
    add("--batch", metavar="N", type=options.at_least(1), help="rows of crops, or scenes")
    add(
        "--echo",
        metavar="N",
        type=options.at_least(1, float),
        default=1.0,
        help="times to use each batch, if the GPU waits for data",
    )
    add("--learning-rate", metavar="R", type=amount, help="default: 0.004, or 0.0001 with --from")
    add("--precision", choices=("float32", "mixed_bfloat16"), help="default: mixed on a GPU")
    add("--credits", metavar="FILE", type=Path, help="your data's sources for the card, one a line")
    options.add_generator_options(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr import images
    from kerasocr.bundle import PRESETS, Bundle
    from kerasocr.data_gen.samples import Crop
    from kerasocr.decoding import NGram
    from kerasocr.labels import read_labels
    from kerasocr.training.job import Job
    from kerasocr.training.recipes import RECIPES

    require_new(args.output)
    if not args.minutes and not args.start:
        raise InputError("--minutes 0 only converts and calibrates, so it needs --from")
    recipe = RECIPES[args.recipe]
    if args.width:
        if args.start or recipe.part == "detector":
            raise InputError("--width is for a new recogniser, so not for --from or a detector")
        recipe = recipe.narrowed(args.width)
    if args.validation and recipe.part == "detector":
        raise InputError(
            "--validation takes crops, so it is for recognisers; score a detector with eval"
        )
    preset = recipe.family.preset
    base = args.base or args.start or ((PRESETS / preset).is_dir() and preset)
    labels = [label for path in args.validation for label in read_labels(path)]
    given: dict[str, Any] = {
        "start": args.start and Bundle.open(args.start),
        "base": Bundle.open(base) if base else None,
        "ngram": args.ngram and NGram.load(args.ngram),
        "validation": [Crop(images.load(label.image), label.text) for label in labels],
        "credits": tuple(read_text(args.credits).splitlines()) if args.credits else (),
        "generator": _generator(args, recipe),
    }
    names = (
        "output",
        "minutes",
        "steps",
        "style",
        "styled_share",
        "seed",
        "workers",
        "batch",
        "echo",
        "learning_rate",
        "precision",
    )

    options.import_keras()
    from kerasocr.training.trainer import train  # slow, so after the inputs are checked

    bundle = train(
        Job(
            recipe,
            command=args.command_line,
            **given,
            **{name: getattr(args, name) for name in names},
        )
    )
    scores = "".join(f", {name} {value:.2%}" for name, value in bundle.scores.items())
    print(f"wrote {bundle.path}{scores}", file=sys.stderr)
    return 0


def _generator(args: argparse.Namespace, recipe: "Recipe") -> Callable:
    from kerasocr.data_gen.handwriting.pages import HandwrittenPages
    from kerasocr.data_gen.maps.sheets import MapSheets

    if recipe.family.unit == "word":
        words = options.make_map_words(args)
        return words if recipe.part == "recogniser" else MapSheets(words, recipe.width)
    lines = options.make_lines(args, recipe)
    return lines if recipe.part == "recogniser" else HandwrittenPages(lines, recipe.width)
