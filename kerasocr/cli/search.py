"""Find a word or phrase in a collection, even if a letter was misread."""

import argparse
import sys
from pathlib import Path

from kerasocr import formats
from kerasocr.cli import options, report
from kerasocr.errors import InputError
from kerasocr.utils.files import atomic_file, require_not_input

_FORMATS = "text", "jsonl", "csv", "geojson", "html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("collection", metavar="COLLECTION", type=Path, help="a folder that `read` wrote")
    add("query", metavar="QUERY", nargs="+", help="case, accents and punctuation are ignored")
    add("-o", "--output", metavar="FILE", type=Path, help="default: standard output")
    add("--format", choices=_FORMATS, help="default: by the extension of -o, or text")
    add("--limit", metavar="N", type=options.at_least(1), help="give only the N best hits")
    add("--crs", help="the coordinate system of scans that name none, such as EPSG:27700")


def run(args: argparse.Namespace) -> int:
    from kerasocr.collection import Collection, hits

    file = None if args.output == Path("-") else args.output
    format = formats.choose(file, args.format) if file else args.format or "text"
    if format not in _FORMATS:
        raise InputError(f"{file}: hits are written as {', '.join(_FORMATS)}; give --format")
    with Collection(args.collection) as collection:
        found = collection.search(" ".join(args.query), args.limit)
    failures: list[InputError] = []
    if file:
        require_not_input(file, [collection.database.path])
        formats.require_not_scan(file)
        with atomic_file(file) as stream:
            hits.write(found, stream, format, args.crs, failures.append)
    else:
        hits.write(found, sys.stdout.buffer, format, args.crs, failures.append)
    for failure in failures:
        report(failure)
    if not found:
        print("nothing was found", file=sys.stderr)
    return int(bool(failures))
