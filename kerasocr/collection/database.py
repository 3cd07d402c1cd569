"""The connection to a collection's SQLite database."""

import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from kerasocr.errors import InputError
from kerasocr.utils.files import COLLECTION_DATABASE

T = TypeVar("T")

VERSION = 1  # of the schema
_WAIT = 60  # seconds for which another process may hold the lock


class Database:
    """A connection that threads can share. Faults of the file are raised as `InputError`.

    With a `schema`, the database is created if it does not exist. It keeps SQLite's rollback
    journal, since write-ahead logging does not work on a network disk.
    """

    def __init__(self, folder: Path, schema: str | None = None) -> None:
        self.path = folder / COLLECTION_DATABASE
        self._lock = threading.RLock()
        if schema:
            folder.mkdir(parents=True, exist_ok=True)
        elif not self.path.is_file():
            raise InputError(f"{folder}: not a collection; make one with `kerasocr read -o FOLDER`")
        with self.naming_faults():
            self._connection = sqlite3.connect(
                self.path, _WAIT, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare(schema)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        """Run one statement. All its rows are fetched, so that it holds no lock afterwards."""
        with self._lock, self.naming_faults():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        """The first value of the first row, or None if there is no row."""
        return next((row[0] for row in self.rows(query, *values)), None)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        """Make a block atomic. Inside another transaction, it becomes a part of that one."""
        with self._lock, self.naming_faults():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._connection

    def _prepare(self, schema: str | None) -> None:
        self.rows("PRAGMA cache_size = -65536")  # kibibytes
        if schema and not self.value("PRAGMA schema_version"):
            with self.transaction():
                if not self.value("PRAGMA schema_version"):  # another run may have been faster
                    for statement in schema.split(";\n"):
                        self.rows(statement)
                    self.rows(f"PRAGMA user_version = {VERSION}")
        if (version := self.value("PRAGMA user_version")) > VERSION:
            raise InputError(f"{self.path}: was made by a newer kerasocr; upgrade to open it")
        if version < 1:
            raise InputError(f"{self.path}: is empty or not a collection; restore it from a backup")

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """Turn SQLite's errors, and those of `decode`, into one line that names the file."""
        try:
            yield
        except sqlite3.OperationalError as error:  # such as a full disk, or no permission
            if "decode" in str(error):  # its message would quote the damaged text
                raise self._damaged("a text cannot be read") from None
            raise InputError(f"{self.path}: {error}") from None
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):  # these are bugs
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise self._damaged(error) from None

    def _damaged(self, cause: object) -> InputError:
        return InputError(f"{self.path}: damaged ({cause}); restore it from a backup")


def decode(stored: str, parse: Callable[[Any], T]) -> T:
    """Parse a column that holds JSON. SQLite does not notice damage inside a value."""
    try:
        return parse(json.loads(stored))
    except (InputError, ValueError, LookupError, TypeError, AttributeError):
        raise sqlite3.DatabaseError("a record cannot be read") from None


def locate_scan(folder: Path, stored: bytes) -> Path | str:
    """The absolute path of a scan, or its URL, from the form in which the database stores it."""
    name = os.fsdecode(stored)
    return name if "://" in name else Path(os.path.normpath(folder / name))
