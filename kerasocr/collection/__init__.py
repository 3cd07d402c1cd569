"""Collections: folders of results with a database that can be corrected, searched and converted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kerasocr.collection.records import Conflict, Hit, PageInfo
    from kerasocr.collection.store import Collection

__all__ = ["Collection", "Conflict", "Hit", "PageInfo"]


def __getattr__(name: str) -> Any:
    """Import the database on first use, since a run that writes a single file does not need it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.store"), name)
