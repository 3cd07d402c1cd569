"""Collections: folders of results with a database that can be corrected, searched and converted."""

from kerasocr.collection.records import Conflict, Hit, PageInfo
from kerasocr.collection.store import Collection

__all__ = ["Collection", "Conflict", "Hit", "PageInfo"]
