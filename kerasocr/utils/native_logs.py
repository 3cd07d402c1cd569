"""Hiding the log messages that LiteRT and TensorFlow print, and have no setting to turn off."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def without_native_messages() -> Iterator[None]:
    """Discard standard error. That affects every thread, so `Reader` itself does not do it."""
    saved = os.dup(2)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
