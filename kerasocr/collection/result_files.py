"""The result files in a collection's folder, which are views of its database."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kerasocr import formats
from kerasocr.collection.sources import Source, result_names
from kerasocr.errors import InputError
from kerasocr.formats import FORMATS
from kerasocr.results import Page
from kerasocr.utils.files import atomic_output, copy_permissions

if TYPE_CHECKING:
    from kerasocr.collection.store import Collection


class Written(NamedTuple):
    """The record of a result file."""

    options: formats.Options
    revision: int  # of its source
    checksum: int | None


def find(folder: Path, stem: str, format: str) -> Path | None:
    """A source's result file or folder of pages, if it exists."""
    return next(filter(Path.exists, (folder / name for name in result_names(stem, format))), None)


def save(
    pages: Sequence[Page], folder: Path, stem: str, format: str, options: formats.Options
) -> Path:
    """Write all pages of a source or none, and return the file or folder that holds them."""
    file, pages_folder = (folder / name for name in result_names(stem, format))
    if len(pages) < 2 or not FORMATS[format].one_page:
        formats.save(pages, file, format, **options)
        shutil.rmtree(pages_folder, ignore_errors=True)
        return file
    with atomic_output(pages_folder) as scratch:
        for page in pages:
            name = f"{page.number:04}{FORMATS[format].suffix}"
            formats.save([page], scratch / name, format, **options)
        copy_permissions(pages_folder, scratch)
        shutil.rmtree(pages_folder, ignore_errors=True)
    file.unlink(missing_ok=True)
    return pages_folder


def record(collection: "Collection", source: Source, format: str, written: Written) -> None:
    collection.database.rows(
        "REPLACE INTO result_files VALUES (?, ?, ?, ?, ?)",
        *(source.id, format, json.dumps(written.options), *written[1:]),
    )


def recorded(collection: "Collection", source: Source) -> dict[str, Written]:
    """The records of a source's result files, by format."""
    rows = collection.database.rows(
        "SELECT format, options, revision, checksum FROM result_files WHERE source = ?", source.id
    )
    return {format: Written(json.loads(options), *more) for format, options, *more in rows}


def update_all(collection: "Collection") -> list[InputError]:
    return []
