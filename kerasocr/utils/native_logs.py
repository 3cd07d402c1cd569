"""Keeping the chatter of LiteRT and TensorFlow, for which they have no setting, off stderr."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def without_native_messages() -> Iterator[None]:
    """This silences every thread, so it is for commands and converters, not for `Reader`."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
