"""Train a character n-gram on your own text, or convert one to or from ARPA."""

import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from kerasocr.errors import InputError
from kerasocr.utils.files import read_text, require_not_input

if TYPE_CHECKING:
    from kerasocr.decoding import NGram

ORDER = 5
MEGABYTES = 8.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        metavar="TEXT",
        nargs="+",
        type=Path,
        help="UTF-8 files with one text per line, gzipped or not; or one n-gram to convert",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        required=True,
        type=Path,
        help="the n-gram to write; as ARPA if the name ends in .arpa or .arpa.gz",
    )
    parser.add_argument(
        "--order", metavar="N", type=int, help=f"characters in an n-gram (default: {ORDER})"
    )
    parser.add_argument(
        "--megabytes", metavar="M", type=float, help=f"prune to this size (default: {MEGABYTES:g})"
    )
    parser.add_argument(
        "--words", action="store_true", help="take each word as one text, as map models need"
    )


def run(args: argparse.Namespace) -> int:
    from kerasocr.lm import arpa

    require_not_input(args.output, args.inputs)
    models = [path for path in args.inputs if _is_arpa(path) or _is_stored(path)]
    ngram = _convert(models[0], args) if models else _train(args)
    try:
        if _is_arpa(args.output):
            arpa.write(ngram, args.output)
        else:
            ngram.save(args.output)
    except OSError as error:
        raise InputError(f"{args.output}: {error.strerror}") from None
    megabytes = args.output.stat().st_size / 1e6
    print(f"{args.output}: {len(ngram.characters)} characters, {megabytes:.2f} MB", file=sys.stderr)
    return 0


def _train(args: argparse.Namespace) -> "NGram":
    from kerasocr.lm.kneser_ney import train

    order = ORDER if args.order is None else args.order
    megabytes = MEGABYTES if args.megabytes is None else args.megabytes
    if not 0 < megabytes < math.inf:
        raise InputError(f"--megabytes must be a positive number, not {megabytes:g}")
    split = str.split if args.words else str.splitlines
    lines = (line for path in args.inputs for line in split(read_text(path)))
    return train(lines, order, round(megabytes * 1e6))


def _convert(path: Path, args: argparse.Namespace) -> "NGram":
    from kerasocr.decoding import NGram
    from kerasocr.lm import arpa

    if len(args.inputs) > 1 or args.words or (args.order, args.megabytes) != (None, None):
        raise InputError(f"{path}: an n-gram is converted alone, with no option but -o")
    return arpa.read(path) if _is_arpa(path) else NGram.load(path)


def _is_arpa(path: Path) -> bool:
    return path.name.endswith((".arpa", ".arpa.gz"))


def _is_stored(path: Path) -> bool:
    from kerasocr.lm.storage import MAGIC

    if not path.is_file():  # a pipe can be read only once
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
