"""Finding and reading files, and writing so that an interruption leaves no partial file."""

import gzip
import os
import shutil
import stat
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from kerasocr.errors import InputError

COLLECTION_DATABASE = "kerasocr.sqlite"  # the file that makes a folder a collection

_ACCESS_LIST = "system.posix_acl_access"


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The contents of a text file, which is gzipped if its name ends in .gz.

    It is UTF-8, unless the command has an --encoding option and passes that on.
    """
    opener = gzip.open if str(path).endswith(".gz") else open
    try:
        with opener(path, "rt", encoding=encoding or "utf-8") as file:
            return str(file.read()).removeprefix("\ufeff")
    except UnicodeError:
        option = ", or name its encoding, as in --encoding cp932 or utf-16" if encoding else ""
        raise InputError(
            f"{path}: not {(encoding or 'utf-8').upper()} text; save it as UTF-8{option}"
        ) from None
    except LookupError:
        raise InputError(f"--encoding {encoding}: not a known encoding") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def is_pipe(path: str | os.PathLike[str]) -> bool:
    """Whether a path is a named pipe, or one such as /dev/stdin that the shell has connected."""
    try:
        return stat.S_ISFIFO(os.stat(path).st_mode)  # noqa: PTH116, as making a Path is slow
    except (OSError, ValueError):
        return False


def walk(folder: Path, unopened: Callable[[Path], object] | None = None) -> list[Path]:
    """The files below a folder, in sorted order, without hidden ones.

    Links to folders are followed, and each folder is listed once. A folder that cannot be listed
    is passed to `unopened`, or else is an error. So is a broken link that may have been a folder.
    """
    found: list[Path] = []
    seen = set(folder.resolve().parents)  # a link upwards would bring in the folder's neighbours
    waiting = deque([folder])
    while waiting:
        parent = waiting.popleft()
        try:
            if (real := parent.resolve()) in seen:
                continue
            seen.add(real)
            with os.scandir(parent) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except (OSError, RuntimeError) as error:  # RuntimeError is a loop of links
            if unopened is None:
                raise InputError(f"{parent}: {getattr(error, 'strerror', error)}") from None
            unopened(parent)
            continue
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            path = parent / entry.name
            if entry.is_dir(follow_symlinks=False):
                waiting.appendleft(path)  # before links, so that a folder goes by its own name
            elif entry.is_symlink() and _may_be_folder(path):
                waiting.append(path)
            elif entry.is_symlink() or entry.is_file():
                found.append(path)
    return sorted(found, key=lambda file: file.parts)


def _may_be_folder(link: Path) -> bool:
    try:
        return stat.S_ISDIR(link.stat().st_mode)
    except OSError:
        return not link.suffix


def side_files(scans: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each scan, the files beside it that georeference or mask it.

    Each folder is listed once, however many of the scans it holds.
    """
    listings: dict[Path, dict[str, Path]] = {}
    found = {}
    for scan in scans:
        if (listing := listings.get(folder := scan.parent)) is None:
            listing = listings[folder] = {}
            with suppress(OSError):
                listing.update((path.name.lower(), path) for path in folder.iterdir())
        names = map(str.lower, _side_names(scan))
        found[scan] = [listing[name] for name in names if name in listing]
    return found


def _side_names(scan: Path) -> list[str]:
    """The names that the side files of a scan may have.

    These are world files, .prj, MapInfo .tab, QGIS .points, Allmaps annotations, and GDAL's
    .aux.xml and .msk.
    """
    suffix = scan.suffix.lower()
    world = f"{suffix[:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"
    points = ".points", ".georef.json", ".allmaps.json"
    return [
        *(scan.stem + ending for ending in (*world, ".prj", ".tab", *points)),
        *(scan.name + ending for ending in (*points, ".aux.xml", ".msk")),
    ]


def checksum(path: Path) -> int:
    """The CRC-32 of a file's contents, or of those of all files below a folder."""
    total = 0
    for file in walk(path) if path.is_dir() else [path]:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                total = zlib.crc32(block, total)
    return total


@contextmanager
def atomic_output(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `path` once the block succeeds.

    What it replaces passes on its permissions, and its owner and group as far as that is allowed.
    """
    path = Path(path).resolve()  # a link keeps pointing at the result
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".kerasocr-", dir=path.parent))
    try:
        yield scratch / path.name
        copy_permissions(path, scratch / path.name)
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch)


@contextmanager
def atomic_file(path: str | Path) -> Iterator[BinaryIO]:
    """Like `atomic_output`, but yield an open file. It makes no folder, and so is far cheaper."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".kerasocr-{os.urandom(8).hex()}")
    mode = 0o600 if path.exists() else 0o666  # the file that it replaces may be private
    try:
        with open(scratch, "xb", opener=partial(os.open, mode=mode)) as stream:
            yield stream
        copy_permissions(path, scratch)
        scratch.replace(path)
    except BaseException:
        scratch.unlink(missing_ok=True)
        raise


def copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the permissions of `old`, if that exists, and so too for the files in a folder."""
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    for child in new.iterdir() if new.is_dir() else ():
        copy_permissions(old / child.name, child)
    status = old.stat()
    mode = stat.S_IMODE(status.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
        if new.stat().st_gid != status.st_gid:
            mode &= ~stat.S_IRWXG | mode << 3  # another group gets no more than everyone has
    if hasattr(os, "getxattr"):
        with suppress(OSError):  # most files have no access control list
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))
    with suppress(OSError):  # some file systems have no permissions
        new.chmod(mode)


def require_new(path: str | Path) -> None:
    """Refuse an output folder that already holds something."""
    path = Path(path)
    vacant = path.is_dir() and not any(path.iterdir()) and not path.samefile(".")
    if path.exists() and not vacant:
        raise InputError(f"{path}: already exists; choose another name or remove it")


def require_not_input(output: Path, inputs: Iterable[str | Path | None]) -> None:
    """Refuse to replace a file that is being read."""
    present = (path for path in inputs if path and Path(path).exists())
    if output.exists() and any(map(output.samefile, present)):
        raise InputError(f"{output}: is a file being read; choose another name")
