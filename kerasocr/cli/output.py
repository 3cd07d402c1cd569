"""Where the results of `read` and `convert` go: standard output, a file or a folder."""

import argparse
import itertools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from kerasocr import formats
from kerasocr.cli import format_options
from kerasocr.errors import InputError
from kerasocr.results import Page
from kerasocr.utils.files import require_not_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="PATH", help="a file, or a folder for one result per input")
    add("--format", choices=formats.FORMATS, help="default: by the extension of -o, or text")
    format_options.add_arguments(parser)


@dataclass(frozen=True)
class Output:
    file: Path | None
    folder: Path | None  # with neither a file nor a folder, it is standard output
    format: str
    options: formats.Options  # those that were given and that the format takes

    @classmethod
    def of(
        cls, args: argparse.Namespace, default: str, inputs: Iterable[str | Path | None]
    ) -> "Output":
        """Refuse, before any work is done, an output that would fail or replace an input."""
        file = folder = None
        if args.output not in (None, "-"):
            path = Path(args.output)
            is_folder = path.is_dir() or args.output.endswith(("/", os.sep)) or not path.suffix
            file, folder = (None, path) if is_folder else (path, None)
        format = formats.choose(file, args.format) if file else args.format or default
        if file:
            require_not_input(file, inputs)
            formats.require_not_scan(file)
        elif not folder and formats.FORMATS[format].binary and sys.stdout.isatty():
            raise InputError(f"{format} is not text; give -o FILE")
        taken = formats.FORMATS[format].options
        given = {k: v for k, v in format_options.chosen(args).items() if v and k in taken}
        formats.require_options(format, **(options := cast(formats.Options, given)))
        return cls(file, folder, format, options)

    def write(self, pages: Iterable[Page], fail: Callable[[InputError], None]) -> bool:
        """Write to the file or to standard output, and tell whether there was a page to write."""
        pages = self._writable(pages, fail)
        if first := next(pages, None):
            pages = itertools.chain([first], pages)
            if self.file:
                formats.save(pages, self.file, self.format, **self.options)
            else:
                formats.write(pages, sys.stdout.buffer, self.format, **self.options)
        return first is not None

    def _writable(
        self, pages: Iterable[Page], fail: Callable[[InputError], None]
    ) -> Iterator[Page]:
        """Leave out a page that cannot be written, rather than lose the whole file."""
        for page in pages:
            try:
                formats.check(page, self.format, **self.options)
            except InputError as error:
                fail(error)
            else:
                yield page
