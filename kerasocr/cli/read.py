"""Read map sheets, handwritten pages, forms, or crops of single words and lines."""

import argparse
import itertools
import json
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from kerasocr import formats
from kerasocr.cli import options
from kerasocr.cli.batch import Batch, File, naming_memory_errors
from kerasocr.errors import InputError
from kerasocr.results import Page
from kerasocr.utils.files import checksum, is_pipe, read_text, require_not_input

_STDIN = Path("-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="IMAGE|DIR", nargs="+", help="- is standard input")
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--crops", action="store_true", help="take each image as one word or line")
    kind("--fields", metavar="TEMPLATE", type=Path, help="read the fields of a form")
    add("-o", "--output", metavar="PATH", help="a file, or a folder for one result an input")
    add("--format", choices=formats.FORMATS, help="default: by the extension of -o, or text")
    add("--crs", help="for GeoJSON from scans that name none, such as EPSG:27700")
    add(
        "--n-best",
        metavar="N",
        type=options.at_least(1),
        default=1,
        help="readings to keep, in JSON Lines",
    )
    add(
        "--max-pixels",
        metavar="N",
        type=options.at_least(1),
        help="refuse larger images (default: 2^30)",
    )
    options.add_reader_options(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr import images
    from kerasocr.collection import old_store as store

    output = Path(args.output) if args.output not in (None, "-") else None
    to_folder = output and (
        output.is_dir() or args.output.endswith(("/", os.sep)) or not output.suffix
    )
    default = "csv" if args.fields else "text"
    format = (
        formats.choose(output, args.format) if output and not to_folder else args.format or default
    )
    if not output and formats.FORMATS[format].binary and sys.stdout.isatty():
        raise InputError(f"{format} is a picture; give -o FILE")
    if not (files := images.find(args.inputs)):
        raise InputError(f"{', '.join(args.inputs)}: no image found")
    if to_folder and (pipe := next((f for f in files if f == _STDIN or is_pipe(f)), None)):
        raise InputError(f"{pipe}: a pipe cannot be part of a collection; give -o FILE")

    if output and output.is_file():
        require_not_input(output, [*files, args.fields, args.lexicon, args.ngram])
        _require_not_scan(output)

    limit = args.max_pixels or images.MAX_PIXELS
    batch = Batch(args, n_best=args.n_best, fields=args.fields, max_pixels=limit)
    if output and to_folder:
        settings = _settings(args, batch.reader.bundle.path)
        jobs = store.plan(files, output, format, settings, _blank_form(args.fields))
        _read_collection(batch, jobs, args.crops, args.crs)
        return int(batch.failures > 0)
    sources: list[File] = [
        images.Piped.read(sys.stdin.buffer, "-") if file == _STDIN else file for file in files
    ]
    pages: Iterator[Page] = itertools.chain.from_iterable(batch.read(sources, args.crops))
    if format == "geojson":
        pages = _placeable(pages, batch, args.crs)
    if first := next(pages, None):  # with nothing read, an earlier result is not replaced
        pages = itertools.chain([first], pages)
        if output:
            formats.save(pages, output, format, crs=args.crs)
        else:
            formats.write(pages, sys.stdout.buffer, format, crs=args.crs)
    return int(batch.failures > 0)


def _require_not_scan(output: Path) -> None:
    """Refuse to replace what looks like a scan, as after `-o *.png`."""
    overlay = formats.FORMATS["overlay"].suffix
    if output.suffix.lower() == ".png" and not output.name.endswith(overlay):
        raise InputError(
            f"{output}: exists, and may be a scan; remove it, or end the name in {overlay}"
        )


def _placeable(pages: Iterable[Page], batch: Batch, crs: str | None) -> Iterator[Page]:
    """Leave out each page whose georeferencing is at fault, rather than lose the whole file."""
    from kerasocr.formats.geojson import place

    for page in pages:
        try:
            yield place(page, crs)
        except InputError as error:
            batch.fail(error)


def _settings(args: argparse.Namespace, model: Path) -> str:
    """Stands for all that changes a result, other than its scan."""
    from kerasocr.bundle import CONFIG  # it holds a checksum of each of the model's files

    files = model / CONFIG, args.lexicon, args.ngram, args.fields
    chosen = args.crops, args.charset, args.greedy, args.n_best, args.crs
    return json.dumps([*(file and checksum(file) for file in files), *chosen])


def _blank_form(template: Path | None) -> Path | None:
    """The picture that a template names, if any."""
    if not template or not template.is_file():
        return None
    picture = json.loads(read_text(template)).get("image")
    return template.parent / picture if picture else None


def _read_collection(batch: Batch, jobs: list[Any], crops: bool, crs: str | None) -> None:
    if done := sum(job.done for job in jobs):
        print(f"skipping {done:,} already read", file=sys.stderr)
    left = []
    for job in (job for job in jobs if not job.done):
        if job.edited:
            advice = "remove it to have its scan read again"
            batch.fail(InputError(f"{job.result}: is out of date, but has been edited; {advice}"))
        else:
            left.append(job)
    for job, pages in zip(left, batch.read([job.source for job in left], crops), strict=True):
        try:
            if pages:
                with naming_memory_errors(job.source):
                    job.save(pages, crs)
        except InputError as error:
            batch.fail(error)
