"""Read map sheets, handwritten pages, forms, or crops of single words and lines."""

import argparse
import itertools
import json
import sys
import time
import zlib
from collections.abc import Sequence
from pathlib import Path

from kerasocr.cli import options, output
from kerasocr.cli.batch import batch_reader, model, reader_files
from kerasocr.collection.batch import BatchReader, File
from kerasocr.errors import InputError
from kerasocr.utils.files import checksum, is_pipe

_STDIN = Path("-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", metavar="IMAGE|DIR|URL", nargs="+", help="- is standard input")
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--crops", action="store_true", help="take each image as one word or line")
    kind(
        "--fields",
        metavar="TEMPLATE",
        type=Path,
        action="append",
        default=[],
        help="read the fields of a form; repeat it, or name a folder, for several kinds of form",
    )
    output.add_arguments(parser)
    add(
        "--n-best",
        metavar="N",
        type=options.at_least(1),
        default=1,
        help="the number of readings to keep for each item, in JSON Lines",
    )
    add(
        "--max-pixels",
        metavar="N",
        type=options.at_least(1),
        help="refuse larger images (default: 2^30)",
    )
    add("--reread", action="store_true", help="in a collection, read up-to-date scans again too")
    add("--scheduler", metavar="ADDRESS", help="read on the Dask cluster that has this scheduler")
    options.add_reader_options(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr import images

    if not (scans := images.find_sources(args.inputs)):
        raise InputError(f"{', '.join(args.inputs)}: no image found")
    templates = _templates(args.fields)
    inputs = *scans, *templates, *reader_files(args).values()
    out = output.Output.of(args, "csv" if templates else "text", inputs)
    if pipe := (out.folder or args.scheduler) and next(filter(_is_pipe, scans), None):
        raise InputError(f"{pipe}: a pipe cannot go to a collection or a cluster; give a file")

    limit = args.max_pixels or images.MAX_PIXELS
    more = {"n_best": args.n_best, "fields": templates, "max_pixels": limit, "crs": args.crs}
    batch = batch_reader(args, args.scheduler, **more)
    if out.folder:
        _read_collection(args, batch, scans, templates, out)
    else:
        files: list[File] = [
            images.Piped.read(sys.stdin.buffer, "-") if scan == _STDIN else scan for scan in scans
        ]
        out.write(itertools.chain.from_iterable(batch.read(files, args.crops)), batch.fail)
    return int(batch.failures > 0)


def _is_pipe(scan: Path | str) -> bool:
    return scan == _STDIN or is_pipe(scan)


def _templates(paths: Sequence[Path]) -> list[Path]:
    """Replace each folder by the JSON files in it."""
    templates = []
    for path in paths:
        found = sorted(path.glob("[!.]*.[jJ][sS][oO][nN]")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no template (a .json file)")
        templates += found
    return list(dict.fromkeys(templates))


def _read_collection(
    args: argparse.Namespace,
    batch: BatchReader,
    scans: Sequence[Path | str],
    templates: Sequence[Path],
    out: output.Output,
) -> None:
    from kerasocr.collection import Collection
    from kerasocr.collection.run import Run
    from kerasocr.forms.template import side_files

    assert out.folder
    settings = _settings(args, batch.reader.bundle.path, templates)
    blanks = [file for path in templates if path.is_file() for file in side_files(path)]
    files = {name: f for name, f in reader_files(args).items() if f and not is_pipe(f)}
    switches = {name: getattr(args, name) for name in ("charset", "greedy", "fast")}
    with Collection(out.folder, create=True) as collection:
        collection.set_options({"model": model(args), **files, **switches})
        Run(
            collection, batch, out.format, out.options, settings, blanks, args.crops, args.reread
        ).read(scans)


def _settings(args: argparse.Namespace, bundle: Path, templates: Sequence[Path]) -> list[int]:
    """Checksums that stand for the model and the options: the present one, then older ones."""
    from kerasocr.bundle import CONFIG, PRESETS
    from kerasocr.collection.migration import old_settings

    config, named = bundle / CONFIG, reader_files(args)  # it has a checksum of each model file
    chosen = args.crops, args.charset, args.greedy, args.n_best
    inputs = config, *named.values(), *templates
    if any(file and is_pipe(file) for file in inputs):  # nothing tells whether it is the same
        return [time.time_ns()]
    contents = [file and checksum(file) for file in inputs]
    names = [template.stem for template in templates]
    crs = named["gazetteer"] and args.crs  # it tells the gazetteer where a sheet lies
    settings = [zlib.crc32(json.dumps([contents, names, crs, *chosen, args.fast]).encode())]
    if args.fast or named["gazetteer"] or len(templates) > 1:
        return settings
    preset = bundle.name if bundle.parent == PRESETS else None
    files = config, args.lexicon, args.ngram, next(iter(templates), None)
    return settings + old_settings(preset, files, *chosen, args.crs)
