"""Making a batch reader from the options of a command."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from kerasocr.cli.options import make_reader
from kerasocr.collection.batch import BatchReader
from kerasocr.errors import InputError


def batch_reader(
    args: argparse.Namespace, scheduler: str | None = None, **more: Any
) -> BatchReader:
    """`args` are the reader's options, and `more` are its other keywords."""
    files = {name: file for name, file in reader_files(args).items() if file}
    templates = more.get("fields") or []
    # A pipe, such as the shell's <(...), can be read only once and only by this process.
    pipe = next((f for f in (*files.values(), *templates) if not _can_reopen(f)), None)
    if scheduler:  # its workers have working folders of their own
        if pipe and pipe.exists():
            raise InputError(f"{pipe}: the workers of a cluster need an ordinary file")
        absolute = {name: file.absolute() for name, file in files.items()}
        args = argparse.Namespace(**vars(args) | absolute | {"model": model(args)})
        more["fields"] = [template.absolute() for template in templates]
    return BatchReader(partial(make_reader, args, **more), not pipe, scheduler)


def reader_files(args: argparse.Namespace) -> dict[str, Path | None]:
    """The reader's options that name a file, other than the model and templates."""
    return {name: getattr(args, name) for name in ("lexicon", "ngram", "gazetteer")}


def model(args: argparse.Namespace) -> Path | str:
    """The name of a preset, or the absolute path of any other model."""
    from kerasocr.bundle import PRESETS, Bundle

    path = Bundle.open(args.model).path
    return str(args.model) if path.parent == PRESETS else Path(args.model).absolute()


def _can_reopen(file: Path) -> bool:
    return file.is_file() and not file.absolute().is_relative_to("/dev")
