"""Propose a template from scans of a form, or adjust a template in the browser."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasocr.errors import InputError
from kerasocr.utils.files import atomic_output
from kerasocr.utils.native_logs import without_native_messages

if TYPE_CHECKING:
    from kerasocr.reader import Reader

_MAX_PAGES = 100  # among all the scans


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "scans",
        metavar="SCAN",
        type=Path,
        nargs="+",
        help="the blank form, three or more filled ones, or a template to open in the editor",
    )
    add("-o", "--output", metavar="FORM.json", type=Path, help="the new template")
    add("--edit", action="store_true", help="then open the new template in the editor")
    add("--port", metavar="N", type=int, default=0, help="of the editor (default: any free one)")
    add("--model", metavar="M", default="handwriting", help="default: handwriting")


def run(args: argparse.Namespace) -> int:
    is_template = [path.suffix.lower() for path in args.scans] == [".json"]
    if is_template == bool(args.output):
        raise InputError("give either scans and -o FORM.json, or only the template to edit")
    if args.output:
        _propose(args.scans, args.output, args.model)
    if args.output and not args.edit:
        print(f"check and adjust it with: kerasocr template {args.output}", file=sys.stderr)
        return 0

    from kerasocr.forms.editor import editor
    from kerasocr.review.guard import serve

    serve(
        editor(
            args.output or args.scans[0],
            lambda path, scan: _reader(args.model, path).read_pages(scan),
        ),
        args.port,
    )
    return 0


def _propose(scans: list[Path], output: Path, model: str) -> None:
    from itertools import islice

    import cv2

    from kerasocr import images
    from kerasocr.forms.proposal import propose
    from kerasocr.forms.proposal.blanks import blank_pages
    from kerasocr.forms.template import save_template
    from kerasocr.images.polarity import positive_page

    _require_absent(output)
    pictures = (picture for file in images.find(scans) for picture in images.load_pictures(file))
    squared = (
        cv2.resize(positive_page(picture.pixels), None, None, *picture.stretch)
        for picture in islice(pictures, _MAX_PAGES)
    )
    blanks = blank_pages(squared)
    proposals = propose([image for image, _ in blanks], _reader(model).recogniser)
    numbers = [f"-{n}" for n in range(1, len(blanks) + 1)] if len(blanks) > 1 else [""]
    files = [_require_absent(output.with_suffix(f".blank{number}.png")) for number in numbers]

    pages: list[dict[str, Any]] = []
    for (image, copies), proposal, file in zip(blanks, proposals, files, strict=True):
        with atomic_output(file) as scratch:
            cv2.imencode(".png", image)[1].tofile(scratch)
        pages.append({"image": file.name, "fields": proposal.fields})
        source = f", rebuilt from {copies} scans" if copies > 1 else ""
        print(f"found {len(proposal.fields)} fields on {file}{source}", file=sys.stderr)
        if proposal.looks_filled:
            print(
                f"kerasocr: warning: {file} seems to be filled in by hand. Give a blank form, or "
                "three or more filled ones with different answers, from which to rebuild it.",
                file=sys.stderr,
            )
    save_template({"pages": pages} if len(pages) > 1 else pages[0], output)


def _require_absent(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path}: already exists; choose another name or remove it")
    return path


def _reader(model: str, fields: Path | None = None) -> "Reader":
    from kerasocr.reader import Reader

    with without_native_messages():
        return Reader(model, fields=fields)
