"""Options that several commands share."""

import argparse
import gc
import math
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasocr.errors import InputError
from kerasocr.utils.native_logs import without_native_messages
from kerasocr.utils.parallel import cores

if TYPE_CHECKING:
    from kerasocr.data_gen.handwriting.lines import HandwrittenLines
    from kerasocr.data_gen.maps.words import MapWords, WordStyle
    from kerasocr.reader import Reader
    from kerasocr.training.recipes import Recipe

CORES = cores()


def at_least(lowest: float, kind: type = int) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not lowest <= (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {lowest}")
        return value

    return number


def share(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return value


def add_reader_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add(
        "--model", metavar="M", default="maps", help="maps (default), handwriting, bundle or export"
    )
    add("--threads", metavar="N", type=at_least(1), default=CORES, help="default: every core")
    add("--lexicon", metavar="FILE", type=Path, help="names to prefer: a list, or a table")
    add("--gazetteer", metavar="FILE", type=Path, help="place names: a GeoNames dump, or a table")
    add("--ngram", metavar="FILE", type=Path, help="an n-gram in place of the model's own")
    add(
        "--charset",
        metavar="CHARS",
        help="read only digits, katakana, hiragana or these characters",
    )
    add("--fast", action="store_true", help="read faster and a little less accurately")
    add("--greedy", action="store_true", help="decode without beam search, n-gram or lexicon")


def make_reader(args: argparse.Namespace, **more: Any) -> "Reader":
    """Set up this process for reading, and open the reader that the options describe."""
    import cv2

    from kerasocr.reader import Reader

    ignore_pillow_warnings()
    cv2.setNumThreads(1)
    gc.set_threshold(100_000)  # beam search makes many tuples, and no cycles
    names = "threads", "lexicon", "gazetteer", "ngram", "charset", "greedy", "fast"
    with without_native_messages():
        return Reader(args.model, **{name: getattr(args, name) for name in names} | more)


def ignore_pillow_warnings() -> None:
    """Hide Pillow's warnings. A bad file gets one line from us, and odd metadata needs none."""
    warnings.filterwarnings("ignore", module="PIL")


def import_keras() -> None:
    """Import Keras quietly, with oneDNN on unless there is one core, on which it can hang.

    oneDNN trains twice as fast, but TensorFlow leaves it off on a CPU without AVX-512.
    """
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", str(int(CORES > 1)))
    if (os.cpu_count() or 1) > CORES:  # TensorFlow does not look at a container's quota
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(CORES))
    with without_native_messages():
        import keras  # noqa: F401


def add_generator_options(parser: argparse.ArgumentParser) -> None:
    paths: dict[str, Any] = {
        "metavar": "PATH",
        "type": Path,
        "nargs": "+",
        "action": "extend",
        "default": [],
    }
    add = parser.add_argument_group("generating").add_argument
    add("--seed", metavar="S", type=at_least(0), default=0)
    add(
        "--workers",
        metavar="N",
        type=at_least(0),
        default=max(1, CORES - 1),
        help="processes that generate",
    )
    add("--fonts", **paths, help="more fonts, or folders of them")
    add("--text", **paths, help="word lists for maps, or corpora for handwriting")
    add("--backgrounds", **paths, help="maps: scans without text, to print words over")
    add("--style", help="maps: a file from `kerasocr style`, or maps for the shipped one")
    add("--patterns", **paths, help="handwriting: stroke files, folders of images, or packs")
    add(
        "--max-length",
        metavar="N",
        type=at_least(1),
        help="handwriting: characters in a line (default: 12, or the recipe's)",
    )
    add(
        "--distortion",
        choices=("full", "paper", "none"),
        default="full",
        help="handwriting: ours, the paper's affine maps, or none",
    )


def make_map_words(args: argparse.Namespace, style: "WordStyle | None" = None) -> "MapWords":
    from kerasocr.data_gen.maps.words import MapWords

    if args.patterns or args.distortion != "full":
        raise InputError("--patterns and --distortion are for handwriting, not for maps")
    words = MapWords(args.fonts, args.text, args.backgrounds, style=style)
    if words.text.skipped:
        print(
            f"left out {words.text.skipped:,} words that are too long or in no font",
            file=sys.stderr,
        )
    return words


def make_lines(args: argparse.Namespace, recipe: "Recipe | None" = None) -> "HandwrittenLines":
    from kerasocr.data_gen.handwriting.lines import HandwrittenLines
    from kerasocr.data_gen.handwriting.styles import STYLES
    from kerasocr.training.recipes import RECIPES

    if args.backgrounds or args.style:
        raise InputError("--backgrounds and --style are for maps, not for handwriting")
    recipe = recipe or RECIPES["handwriting"]
    config, style = recipe.family.recogniser, STYLES[args.distortion]
    lines = HandwrittenLines(
        args.fonts + args.patterns,
        args.text,
        config.alphabet,
        style if config.columns else replace(style, vertical_chance=0),
        config.height,
        args.max_length or recipe.max_length,
    )
    if skipped := lines.text.skipped:
        commonest = ", ".join(
            f"{character!r} ({count:,})" for character, count in skipped.most_common(5)
        )
        print(
            f"left out {skipped.total():,} characters outside the alphabet, such as {commonest}",
            file=sys.stderr,
        )
    return lines
