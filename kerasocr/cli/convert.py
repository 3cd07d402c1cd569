"""Write stored results in another format, with their corrections. Nothing is read again."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from kerasocr.cli import output, report
from kerasocr.errors import InputError
from kerasocr.utils.files import COLLECTION_DATABASE

_WITH_SCANS = "pdf", "overlay", "html"  # the formats that put the text on its picture


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="COLLECTION|RESULT.jsonl", type=Path)
    add(
        "--corrections",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="apply a file that the HTML viewer saved; may be given several times",
    )
    add("--store", action="store_true", help="also keep those corrections in the collection")
    output.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from kerasocr.collection import Collection, convert, result_files

    failures = []

    def fail(error: InputError) -> None:
        failures.append(error)
        report(error)

    inputs = args.results, args.results / COLLECTION_DATABASE, *args.corrections
    out = output.Output.of(args, "text", inputs)
    if out.folder and Collection.exists(out.folder):
        raise InputError(
            f"{out.folder}: is a collection; choose another folder, or add a format to this one "
            "with `kerasocr read --format`"
        )
    if args.store and not (args.corrections and args.results.is_dir()):
        raise InputError("--store needs a collection and --corrections")
    with ExitStack() as stack:
        if args.results.is_dir():
            collection = stack.enter_context(Collection(args.results))
            if args.store:
                convert.store_corrections(collection, args.corrections, fail)
                for error in collection.update_results():
                    fail(error)
            corrections = [] if args.store else args.corrections
            documents = convert.from_collection(
                collection, corrections, fail, with_scans=out.format in _WITH_SCANS
            )
        else:
            documents = convert.from_jsonl(args.results, args.corrections, fail)
        written = False
        if out.folder:
            for stem, pages in documents:
                written = True
                try:
                    result_files.save(pages, out.folder, stem, out.format, out.options)
                except InputError as error:
                    fail(error)
        else:
            written = out.write((page for _, pages in documents for page in pages), fail)
    if not written and not failures:
        raise InputError(f"{args.results}: holds no page")
    return int(bool(failures))
