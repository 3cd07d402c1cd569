"""Files on web servers, fetched with retries and limits into a cache on disk."""

import hashlib
import os
import re
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO, NamedTuple, TypeGuard
from urllib.parse import unquote, urlsplit

from kerasocr.errors import InputError
from kerasocr.utils.files import checksum

if TYPE_CHECKING:
    import requests

CONNECTIONS = 2  # the most requests that one process makes at a time
MAX_DOCUMENT_BYTES = 64 << 20
_MAX_IMAGE_BYTES = 1 << 30
_CACHE_BYTES = 4 << 30
_CACHE_SECONDS = 30 * 24 * 3600  # after which a tile is fetched again
_SOURCE_SECONDS = 300  # after which a running program looks at a manifest again
_PAUSES = (0.5, 1, 3)  # seconds before each further attempt
_MAX_PAUSE = 120  # a server that asks for a longer pause is not tried again
_PASSING_FAULTS = {408, 429, 500, 502, 503, 504}
_PUBLIC = ".public"  # ends the name of a cached file that came from a public server
_URL = re.compile("https?://", re.IGNORECASE)
_IMAGE_TYPES = ("image/", "application/pdf", "application/octet-stream")

_turns = threading.Semaphore(CONNECTIONS)
_sources: dict[str, tuple[float, str]] = {}  # when each was fetched, and the URL that answered
_unpruned = _CACHE_BYTES  # bytes written since the cache was last pruned


class Link(NamedTuple):
    """A web address. It may lead to a private address only if no public server named it."""

    url: str
    trusted: bool


class RefusedError(InputError):
    """The server gave an answer that another attempt would not change, such as 404."""


class _PassingError(InputError):
    """The server could not be reached or is busy, and may have asked for a pause."""

    pause = 0.0


def is_url(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and bool(_URL.match(source))


def stem(url: str) -> str:
    """Return a name for the results of a URL that is safe as a file name.

    >>> stem("https://example.org/iiif/sheet%2012/manifest.json")
    'sheet-12'
    """
    parts = re.split("[?#]", url)[0].split("/")[2:]
    names = (re.sub(r"\.(json|jp2|jpe?g|pdf|png|tiff?)$", "", unquote(part)) for part in parts)
    telling = [name for name in names if name not in ("", "manifest", "info")] or [""]
    return re.sub(r"\W+", "-", telling[-1])[-60:].strip("-") or "iiif"


def stamp(url: str) -> int:
    """Return a checksum of what a source's URL holds now."""
    _sources.pop(url, None)
    try:
        with open_source(url) as file:
            return checksum(Path(file.name))
    except InputError as error:
        raise InputError(f"{url}: {error}") from None


def open_source(url: str) -> BinaryIO:
    """Open a URL that a user gave. For the address of an image service, open its info.json."""
    fetched, address = _sources.get(url, (0, url))
    if time.time() - fetched < _SOURCE_SECONDS:
        return fetch(Link(address, trusted=True))
    candidates = [url] if url.endswith(".json") else [url, f"{url.rstrip('/')}/info.json"]
    errors = []
    for address in candidates:
        try:
            file = fetch(Link(address, trusted=True), max_age=0)
        except InputError as error:
            errors.append(error)
        else:
            _sources[url] = time.time(), address
            return file
    raise errors[0]


def fetch(link: Link, max_age: float = _CACHE_SECONDS) -> BinaryIO:
    """Open the cached copy of a link, after fetching it if that is older than `max_age` seconds.

    An older copy serves while the server cannot be reached. Only http and https are allowed, so
    that no document can lead to a file on this computer.
    """
    if not is_url(link.url):
        raise RefusedError("is not an http or https address")
    copies = (_cached(link.url, trusted) for trusted in {False, link.trusted})
    path = next(filter(Path.is_file, copies), None)
    if path is None:
        path = _download_patiently(link, _PAUSES)
    elif not max_age or time.time() - path.stat().st_mtime >= max_age:
        with suppress(_PassingError):
            path = _download_patiently(link, ())
    return path.open("rb")


def is_trusted(file: BinaryIO) -> bool:
    """Whether a file is the user's own or from their network, and not from a public server."""
    return not str(getattr(file, "name", "")).endswith(_PUBLIC)


def forget(link: Link) -> None:
    """Drop a cached copy that turned out to be damaged."""
    for trusted in {False, link.trusted}:
        _cached(link.url, trusted).unlink(missing_ok=True)


def _cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("kerasocr") / "iiif"


def _cached(url: str, trusted: bool) -> Path:
    name = hashlib.sha256(url.encode(errors="replace")).hexdigest()
    return _cache_folder() / (name if trusted else name + _PUBLIC)


def _download_patiently(link: Link, pauses: tuple[float, ...]) -> Path:
    with _turns:
        for pause in pauses:
            try:
                return _download(link)
            except _PassingError as error:
                if error.pause > _MAX_PAUSE:
                    raise
                time.sleep(max(pause, error.pause))
        return _download(link)


def _download(link: Link) -> Path:
    folder = _cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle, scratch = tempfile.mkstemp(dir=folder)
        try:
            with os.fdopen(handle, "wb") as file:
                trusted = _get(link, file)
                size = file.tell()
            _prune(folder, size)
            _cached(link.url, not trusted).unlink(missing_ok=True)
            return Path(scratch).replace(_cached(link.url, trusted))
        finally:
            Path(scratch).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"the cache {folder} cannot be written: {error.strerror}") from None


def _get(link: Link, file: IO[bytes]) -> bool:
    """Write the server's answer to the file, and return whether it can be trusted."""
    import requests

    from kerasocr.images import network

    try:
        if urlsplit(link.url).password:  # it would be copied into every result
            raise RefusedError("has a password in its address; put that in ~/.netrc instead")
        response, trusted = network.get(*link)
        with response:
            _require_success(response)
            is_image = response.headers.get("Content-Type", "").startswith(_IMAGE_TYPES)
            limit = _MAX_IMAGE_BYTES if is_image else MAX_DOCUMENT_BYTES
            for chunk in response.iter_content(1 << 16):
                if not file.tell() and chunk.lstrip().startswith(b"<"):
                    raise RefusedError("is a web page, not a IIIF manifest or an image")
                if file.write(chunk) and file.tell() > limit:
                    raise RefusedError(f"is larger than the limit of {limit >> 20:,} MB")
    except InputError:
        raise
    except network.PrivateAddressError as error:
        raise RefusedError(str(error)) from None
    except requests.exceptions.SSLError:
        raise RefusedError("a secure connection to the server cannot be made") from None
    except (ValueError, requests.TooManyRedirects):
        raise RefusedError("is not a valid web address, or does not redirect to one") from None
    except requests.RequestException:
        raise _PassingError("the server cannot be reached, or broke off its answer") from None
    return trusted


def _require_success(response: "requests.Response") -> None:
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    message = f"the server answered with status {response.status_code}"
    if response.status_code in _PASSING_FAULTS:
        error = _PassingError(message)
        with suppress(InvalidHeader):
            error.pause = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        raise error
    if response.status_code != 200:
        raise RefusedError(message)


def _prune(folder: Path, added: int) -> None:
    """Now and then, delete the oldest files until the cache is within its size."""
    global _unpruned
    _unpruned += added
    if _unpruned < _CACHE_BYTES / 16:
        return
    _unpruned, files = 0, []
    for path in folder.iterdir():
        with suppress(OSError):  # another process may be pruning too
            files.append(((status := path.stat()).st_mtime, status.st_size, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        if (total := total + size) > _CACHE_BYTES:
            with suppress(OSError):
                path.unlink()
