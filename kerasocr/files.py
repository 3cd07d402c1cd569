"""Reading users' text files, and writing so that an interruption leaves nothing half done."""

import gzip
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from kerasocr.errors import InputError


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


def walk(folder: Path) -> list[Path]:
    """The files below a folder, in sorted order, without hidden ones."""
    found: list[Path] = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += (Path(parent, name) for name in files if not name.startswith("."))
    return sorted(found, key=lambda file: file.parts)


@contextmanager
def staged(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `path` once the block succeeds."""
    path = Path(path).resolve()  # a link keeps pointing at the result
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".kerasocr-", dir=path.parent))
    try:
        yield scratch / path.name
        (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch)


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
