"""Output formats. Each format is a module of the same name with a function `render`.

In a format that holds one page, `render` returns the whole file. In the others, it yields the
file in pieces. It takes the options that its entry in `FORMATS` lists, as keyword arguments.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import BinaryIO, NamedTuple, TypedDict, Unpack

from kerasocr.errors import InputError
from kerasocr.results import Page
from kerasocr.utils.files import atomic_file, require_not_input


class Options(TypedDict, total=False):
    """The options of all formats. Each format ignores those that it has no use for."""

    crs: str | None  # such as "EPSG:27700", for scans whose georeferencing names no system
    per_label: bool  # write one point per label instead of one outline per word
    base_url: str | None  # the address of the folder in which the file will be published
    search_service: str | None  # the address of a IIIF Content Search service to declare
    title: str | None  # of an HTML file
    introduction: str | None  # plain text with which an HTML file greets its reader
    folder: Path | None  # where the file will be kept; `save` sets it
    file_name: str | None  # the name that the file will have; `save` sets it


class Format(NamedTuple):
    suffix: str
    one_page: bool = False
    binary: bool = False
    options: tuple[str, ...] = ()  # the keys of `Options` that it takes
    module: str | None = None  # if it is not named as the format is


_BASE_URL = re.compile(r"https?://[^\s/?#]+[^\s?#]*")
_IIIF_OPTIONS = "base_url", "search_service", "file_name"
FORMATS = {
    "text": Format(".txt"),
    "jsonl": Format(".jsonl"),
    "csv": Format(".csv", options=("crs", "per_label")),
    "xlsx": Format(".xlsx", binary=True, options=("crs", "per_label")),
    "geojson": Format(".geojson", options=("crs", "per_label")),
    "maptext": Format(".json", options=("folder",)),
    "alto": Format(".alto.xml", one_page=True, options=("folder",)),
    "page": Format(".page.xml", one_page=True, options=("folder",), module="page_xml"),
    "hocr": Format(".hocr"),
    "iiif": Format(".iiif.json", one_page=True, options=(*_IIIF_OPTIONS, "folder")),
    "manifest": Format(".manifest.json", options=_IIIF_OPTIONS, module="iiif_manifest"),
    "pdf": Format(".ocr.pdf", binary=True),
    "overlay": Format(".overlay.png", one_page=True, binary=True),
    "html": Format(".html", options=("title", "introduction")),
}


def choose(path: str | Path, format: str | None = None) -> str:
    """Return `format` if it is given, or else the format that the file's extension implies."""
    if format is not None:
        return _known(format)
    file = Path(Path(path).name.lower())
    names = [name for name in FORMATS if f".{file.name}".endswith(FORMATS[name].suffix)]
    if names:  # ".iiif.json" says more than ".json"
        return max(names, key=lambda name: len(FORMATS[name].suffix))
    names = [name for name in FORMATS if FORMATS[name].suffix.endswith(file.suffix)]
    if len(names) != 1:
        raise InputError(
            f"{path}: the extension does not tell the format; "
            f"give --format {'|'.join(names or FORMATS)}"
        )
    return names[0]


def save(
    pages: Iterable[Page], path: str | Path, format: str | None = None, **options: Unpack[Options]
) -> None:
    """Write pages to a file, which appears whole or not at all."""
    path = Path(path)
    format = choose(path, format)
    try:
        if path.exists():
            if not path.is_file():
                raise InputError(f"{path}: exists and is not a file; choose another name")
            if format == "pdf":
                require_not_scan(path)
            pages = _sparing(path, pages)
        options.setdefault("folder", _final_folder(path))
        options.setdefault("file_name", path.name)
        with atomic_file(path) as stream:
            write(pages, stream, format, **options)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def write(pages: Iterable[Page], stream: BinaryIO, format: str, **options: Unpack[Options]) -> None:
    """Write to a binary stream, page by page where the format allows."""
    require_options(format, **options)
    render = partial(_module(format).render, **_taken(format, options))
    pieces = [render(_only(pages, format))] if FORMATS[format].one_page else render(pages)
    for piece in pieces:
        # An undecodable file name becomes \udcXX, which JSON reads back as it was.
        stream.write(piece if FORMATS[format].binary else piece.encode(errors="backslashreplace"))
        stream.flush()


def require_options(format: str, **options: Unpack[Options]) -> None:
    """Refuse a format that lacks an option which it needs. Call this before a long reading."""
    address = options.get("base_url") or ""
    if "base_url" in FORMATS[_known(format)].options and not _BASE_URL.fullmatch(address):
        raise InputError(
            "IIIF needs the web address of the folder in which you will publish the result, "
            "as in --base-url https://example.org/ocr"
        )


def check(page: Page, format: str, **options: Unpack[Options]) -> None:
    """Raise an `InputError` if the page cannot be written, as when its georeferencing is faulty.

    A caller can then leave that page out, rather than lose a file of many pages.
    """
    if check := getattr(_module(format), "check", None):
        check(page, **_taken(format, options))


def require_not_scan(path: Path) -> None:
    """Refuse to replace a file that may be a scan, as `-o *.png` or `-o *.pdf` would."""
    if not path.is_file() or path.name.endswith(FORMATS["overlay"].suffix):
        return
    from kerasocr import images

    if path.suffix.lower() == ".pdf" and _module("pdf").is_own(path):
        return
    if path.suffix.lower() in images.SUFFIXES:
        raise InputError(f"{path}: exists, and may be a scan; remove it or choose another name")


def _module(format: str) -> ModuleType:
    return import_module(f"{__name__}.{FORMATS[_known(format)].module or format}")


def _taken(format: str, options: Options) -> dict[str, object]:
    """Return the options that a format takes, with None for those that were not given."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"no format has the option {', '.join(sorted(unknown))}")
    return {name: options.get(name) for name in FORMATS[format].options}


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
