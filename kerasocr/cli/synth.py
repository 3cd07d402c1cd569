"""Generate labelled images."""

import argparse
import sys
from pathlib import Path
from typing import Any

from kerasocr.cli import options
from kerasocr.errors import InputError
from kerasocr.utils.files import require_new

_SCENES = ("map-sheets", "handwriting-pages")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=("map-words", "handwriting", *_SCENES, "forms"))
    add("-n", dest="count", metavar="N", type=options.at_least(1), default=100, help="default: 100")
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="a new folder")
    add(
        "--size",
        metavar="N",
        type=options.at_least(128),
        default=1024,
        help="pixels of a sheet's or page's side (default: 1024)",
    )
    add(
        "--fields",
        metavar="FORM.json",
        type=Path,
        help="forms: the template to fill in (default: an application form of 30 fields)",
    )
    options.add_generator_options(parser)


def run(args: argparse.Namespace) -> int:
    require_new(args.output)
    if args.kind == "forms":
        from kerasocr.data_gen.forms.write import write_forms

        lines = options.make_lines(args)
        write_forms(lines, args.fields, args.output, args.count, args.seed, args.workers)
    elif args.fields:
        raise InputError("--fields is for `synth forms` only")
    else:
        _write_text(args)
    kind = "forms" if args.kind == "forms" else "images"
    print(f"wrote {args.count:,} {kind} to {args.output}", file=sys.stderr)
    return 0


def _write_text(args: argparse.Namespace) -> None:
    from kerasocr.data_gen.write import write_folder

    generator, restyle = _generator(args), None
    if args.style:
        options.import_keras()
        from kerasocr.data_gen.style.painter import Style
        from kerasocr.data_gen.style.stage import Restyler

        restyle = Restyler(Style.load(args.style), getattr(generator, "words", generator))
        generator = generator.bare()
    scenes = args.kind in _SCENES
    write_folder(generator, args.output, args.count, args.seed, args.workers, scenes, restyle)


def _generator(args: argparse.Namespace) -> Any:
    from kerasocr.data_gen.handwriting.pages import WHOLE_PAGE, HandwrittenPages
    from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets

    if args.kind.startswith("map"):
        words = options.make_map_words(args)
        return MapSheets(words, args.size, WHOLE_SHEET) if args.kind in _SCENES else words
    lines = options.make_lines(args)
    return HandwrittenPages(lines, args.size, WHOLE_PAGE) if args.kind in _SCENES else lines
