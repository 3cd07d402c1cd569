"""A gazetteer: place names, with their identifiers and positions, that guide reading."""

from kerasocr.gazetteer.index import Area, Gazetteer
from kerasocr.gazetteer.matching import match_labels

__all__ = ["Area", "Gazetteer", "match_labels"]
