"""The result files in a collection's folder, which are views of its database."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kerasocr import formats
from kerasocr.collection.batch import naming_memory_errors
from kerasocr.collection.database import decode
from kerasocr.collection.sources import Source, result_names
from kerasocr.errors import InputError
from kerasocr.formats import FORMATS
from kerasocr.results import Page
from kerasocr.utils.files import atomic_output, checksum, copy_permissions

if TYPE_CHECKING:
    from kerasocr.collection.store import Collection


class Written(NamedTuple):
    """The record of a result file."""

    options: formats.Options
    revision: int  # of its source; -1 if the file was not finished
    checksum: int | None  # None while it is being written


def find(folder: Path, stem: str, format: str) -> Path | None:
    """A source's result file or folder of pages, if it exists."""
    return next(filter(Path.exists, (folder / name for name in result_names(stem, format))), None)


def recorded(collection: "Collection", source: Source, format: str) -> Written | None:
    for options, *more in collection.database.rows(
        "SELECT options, revision, checksum FROM result_files WHERE source = ? AND format = ?",
        *(source.id, format),
    ):
        with collection.database.naming_faults():
            return Written(decode(options, lambda record: record), *more)
    return None


def record(collection: "Collection", source: Source, format: str, written: Written) -> None:
    collection.database.rows(
        "REPLACE INTO result_files VALUES (?, ?, ?, ?, ?)",
        *(source.id, format, json.dumps(written.options), *written[1:]),
    )


def was_deleted(collection: "Collection", source: Source, format: str) -> bool:
    """Whether someone removed a result file, which asks for a new reading."""
    written = recorded(collection, source, format)
    return bool(
        written and written.revision >= 0 and not find(collection.folder, source.stem, format)
    )


def require_unedited(collection: "Collection", source: Source, format: str) -> None:
    """Refuse to replace a result file that holds someone's work."""
    file, written = (
        find(collection.folder, source.stem, format),
        recorded(collection, source, format),
    )
    if file and not (written and written.checksum in (None, checksum(file))):
        raise InputError(
            f"{file}: is out of date, but has been edited; remove it to have `read` write it again"
        )


def update_all(collection: "Collection", but: str = "") -> list[InputError]:
    """Rewrite the result files that are older than their source's reading or edits.

    Those of the format `but` are left alone.
    """
    errors = []
    for id, format in collection.database.rows(
        "SELECT id, format FROM result_files JOIN sources ON id = source "
        "WHERE result_files.revision != sources.revision AND format != ?",
        but,
    ):
        (source,) = collection.sources.select("id = ?", id)
        written = recorded(collection, source, format)
        if written and find(collection.folder, source.stem, format):  # a deleted file stays so
            errors += write(collection, [source], format, written.options)
    return errors


def write(
    collection: "Collection", sources: Sequence[Source], format: str, options: formats.Options
) -> list[InputError]:
    """Write the result file of each source, and return the errors of those that failed.

    The files are marked first, so that a killed process leaves none that looks edited. No lock is
    held while they are written, which may take long.
    """
    errors, earlier, done = [], {}, {}
    with collection.database.transaction():
        for source in sources:
            try:
                _require_complete(source, format)
                require_unedited(collection, source, format)
            except InputError as error:
                errors.append(error)
            else:
                earlier[source.id] = recorded(collection, source, format)
                record(collection, source, format, Written(options, -1, None))
    sources = [source for source in sources if source.id in earlier]
    try:
        for source in sources:
            try:
                done[source.id] = _write(collection, source, format, options)
            except InputError as error:
                errors.append(error)
    finally:
        with collection.database.transaction():
            for source in sources:
                written = done.get(source.id) or earlier[source.id] or Written(options, -1, -1)
                record(collection, source, format, written)
    return errors


def _require_complete(source: Source, format: str) -> None:
    if source.stamp and not source.stamp.can_give(format):
        raise InputError(
            f"{source.scan}: its old {source.stamp.recovered_from} result holds too little to "
            f"write {format}; read it again with --reread"
        )


def _write(
    collection: "Collection", source: Source, format: str, options: formats.Options
) -> Written:
    with collection.database.transaction(write=False):
        revision = collection.database.value("SELECT revision FROM sources WHERE id = ?", source.id)
        pages = list(collection.pages(source))
    with naming_memory_errors(source.scan):
        result = save(pages, collection.folder, source.stem, format, options)
    return Written(options, revision, checksum(result))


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
