"""Trace fonts, stroke files and character images once, into a pack for --patterns."""

import argparse
import sys
from pathlib import Path

from kerasocr.cli.options import at_least
from kerasocr.errors import InputError
from kerasocr.utils.files import require_new


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", metavar="PATH", type=Path, nargs="+")
    add("-o", "--output", metavar="PACK.npz", type=Path, required=True)
    add(
        "--weight",
        metavar="W",
        type=at_least(0.01, float),
        default=1.0,
        help="how often each writer is chosen; a shipped font has about 1",
    )


def run(args: argparse.Namespace) -> int:
    from kerasocr.data_gen.handwriting.patterns import save_writers
    from kerasocr.data_gen.handwriting.sources import read_writers

    if args.output.suffix != ".npz":
        raise InputError(f"{args.output}: a pack's name ends in .npz")
    require_new(args.output)
    writers = read_writers(args.sources)
    for writer in writers:
        writer.weight *= args.weight
    save_writers(args.output, writers)
    characters = {character for writer in writers for character in writer.patterns}
    print(f"{args.output}: {len(writers)} writers, {len(characters):,} characters", file=sys.stderr)
    return 0
