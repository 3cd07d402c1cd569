"""Labelled text as users hold it: tables, .gt.txt files, MapText, PAGE, ALTO and corrections."""

from kerasocr.labels.duplicates import distinct
from kerasocr.labels.examples import Example, load_examples
from kerasocr.labels.records import Annotation, Label, LabelledPage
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
