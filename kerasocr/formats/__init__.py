"""Output formats. Each format is a module of the same name with a function `render`.

In a format that holds one page, `render` returns the whole file. In the others, it yields the
file in pieces.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from kerasocr.errors import InputError
from kerasocr.results import Page
from kerasocr.utils.files import atomic_output, require_not_input


class Format(NamedTuple):
    suffix: str
    one_page: bool = False
    binary: bool = False
    links_image: bool = False  # other programs find the image by a path from the file's folder
    module: str | None = None  # if it is not named as the format is


FORMATS = {
    "text": Format(".txt"),
    "jsonl": Format(".jsonl"),
    "csv": Format(".csv"),
    "geojson": Format(".geojson"),
    "maptext": Format(".json", links_image=True),
    "alto": Format(".alto.xml", one_page=True, links_image=True),
    "page": Format(".page.xml", one_page=True, links_image=True, module="page_xml"),
    "hocr": Format(".hocr"),
    "overlay": Format(".overlay.png", one_page=True, binary=True),
    "html": Format(".html"),
}


def choose(path: str | Path, format: str | None = None) -> str:
    """Return `format` if it is given, or else the format that the file's extension implies."""
    if format is not None:
        return _known(format)
    file = Path(Path(path).name.lower())
    names = [name for name in FORMATS if file.name.endswith(FORMATS[name].suffix)]
    names = names or [name for name in FORMATS if FORMATS[name].suffix.endswith(file.suffix)]
    if len(names) != 1:
        raise InputError(
            f"{path}: the extension does not tell the format; "
            f"give --format {'|'.join(names or FORMATS)}"
        )
    return names[0]


def save(
    pages: Iterable[Page], path: str | Path, format: str | None = None, *, crs: str | None = None
) -> None:
    """Write pages to a file, which appears whole or not at all. See `write` for `crs`."""
    path = Path(path)
    format = choose(path, format)
    try:
        if path.exists():
            if not path.is_file():
                raise InputError(f"{path}: exists and is not a file; choose another name")
            pages = _sparing(path, pages)
        with atomic_output(path) as scratch, scratch.open("wb") as stream:
            write(pages, stream, format, crs=crs, folder=_final_folder(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def write(
    pages: Iterable[Page],
    stream: BinaryIO,
    format: str,
    *,
    crs: str | None = None,
    folder: Path | None = None,
) -> None:
    """Write to a binary stream, page by page where the format allows.

    `crs`, such as "EPSG:27700", tells GeoJSON the coordinate system of scans that name none.
    `folder` is where the file will be kept. ALTO, PAGE and MapText lead from there to the images.
    """
    render = import_module(f"{__name__}.{FORMATS[_known(format)].module or format}").render
    options: dict[str, object] = {"crs": crs} if format == "geojson" else {}
    if FORMATS[format].links_image:
        options["folder"] = folder and folder.resolve()
    if FORMATS[format].one_page:
        pieces = [render(_only(pages, format), **options)]
    else:
        pieces = render(pages, **options)
    for piece in pieces:
        # An undecodable file name becomes \udcXX, which JSON reads back as it was.
        stream.write(piece if FORMATS[format].binary else piece.encode(errors="backslashreplace"))
        stream.flush()


def _final_folder(path: Path) -> Path:
    """Return the folder that will hold a file once any scratch folder above it is in place."""
    return Path(
        *(part for part in path.resolve().parent.parts if not part.startswith(".kerasocr-"))
    )


def _known(format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"{format}: not a format; choose from {', '.join(FORMATS)}")
    return format


def _only(pages: Iterable[Page], format: str) -> Page:
    first = list(islice(pages, 2))
    if not first:
        raise InputError(f"no page was read, so there is no {format} file to write")
    if len(first) > 1:
        raise InputError(f"{format} holds one page, and there are more; write to a folder instead")
    return first[0]


def _sparing(path: Path, pages: Iterable[Page]) -> Iterator[Page]:
    for page in pages:
        require_not_input(path, [page.image])
        yield page
