"""Files for the browser to download: the corrected text in any format, and the hits of a search."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from kerasocr import formats
from kerasocr.collection import Collection, PageInfo, hits
from kerasocr.errors import InputError
from kerasocr.formats._values import printable

_CHUNK = 1 << 20  # bytes


def _attachment(name: str, write: Callable[[BinaryIO], object]) -> Response:
    """Return a download. It is written in full first, so that a failure is never half a file."""
    file = cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115, as `chunks` closes it
    try:
        write(file)
    except BaseException:
        file.close()
        raise

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(_CHUNK), b"")

    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(printable(name))}"}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")


def results(
    collection: Collection, page: int | None, format: str, options: formats.Options
) -> Response:
    """Return one page, or all of them. Several pages in a one-page format come as a ZIP file."""
    formats.require_options(format, **options)
    infos = collection.list_pages() if page is None else [collection.info(page)]
    suffix = formats.FORMATS[format].suffix

    def write(stream: BinaryIO, some: Sequence[PageInfo], name: str) -> None:
        pages = (collection.page(info.id) for info in some)
        placed: formats.Options = {**options, "folder": collection.folder, "file_name": name}
        formats.write(pages, stream, format, **placed)

    def write_archive(stream: BinaryIO) -> None:
        names: set[str] = set()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for info in infos:
                name = _stem(info)
                while name.casefold() in names:
                    name += f"-{info.id}"
                names.add(name.casefold())
                with archive.open(name + suffix, "w", force_zip64=True) as member:
                    write(cast(BinaryIO, member), [info], name + suffix)

    if formats.FORMATS[format].one_page and len(infos) > 1:
        return _attachment(f"{collection.folder.name}-{format}.zip", write_archive)
    name = (_stem(infos[0]) if len(infos) == 1 else collection.folder.name) + suffix
    return _attachment(name, lambda stream: write(stream, infos, name))


def search_hits(collection: Collection, query: str, format: str) -> Response:
    """Return every hit. A scan whose hits cannot be placed is an error, so none goes missing."""
    if format not in ("csv", "geojson"):
        raise InputError("hits can be downloaded as csv or geojson")

    def fail(error: InputError) -> None:
        raise error

    found = collection.search(query, None)
    return _attachment(f"hits.{format}", lambda file: hits.write(found, file, format, fail=fail))


def _stem(page: PageInfo) -> str:
    stem = printable(Path(page.name).stem).replace("\\", "_")
    return stem if page.number == 1 else f"{stem}-{page.number}"
