"""Labelled text as users hold it: tables, .gt.txt files, MapText, PAGE, ALTO and corrections."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kerasocr.labels.records import Annotation, Label, LabelledPage

if TYPE_CHECKING:
    from kerasocr.labels.duplicates import distinct
    from kerasocr.labels.examples import Example, load_examples
    from kerasocr.labels.sources import read_source
    from kerasocr.labels.table import label_line, read_labels

__all__ = [
    "Annotation",
    "Example",
    "Label",
    "LabelledPage",
    "distinct",
    "label_line",
    "load_examples",
    "read_labels",
    "read_source",
]


def __getattr__(name: str) -> Any:
    """Import the readers on first use, since searching and editing need no image libraries."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "table" if name in ("label_line", "read_labels") else "examples"
    return getattr(import_module(f"{__name__}.{module}"), name)
