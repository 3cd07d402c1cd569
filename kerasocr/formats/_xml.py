"""What ALTO, PAGE and hOCR share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from kerasocr.formats._values import path_from, pixels, printable
from kerasocr.results import Item, Page


def add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    values = {name: printable(str(value)) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, values)
    element.text = printable(text)
    return element


def document(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def outline(items: Sequence[Item], page: Page) -> str:
    """Return the points of one item's polygon, or of the convex hull of several."""
    vertices = pixels(items, page)
    if len(items) > 1:  # a parent's outline has to contain those of its children
        vertices = cv2.convexHull(np.array(vertices, np.int32))[:, 0].tolist()
    return points((complex(x, y) for x, y in vertices), page)


def points(vertices: Iterable[complex], page: Page) -> str:
    """Write points as "x,y x,y". kraken refuses a line that goes past the last pixel."""
    return " ".join(
        f"{_within(p.real, page.width)},{_within(p.imag, page.height)}" for p in vertices
    )


def _within(value: float, size: int) -> int:
    return min(max(round(value), 0), size - 1)


def image_name(page: Page, folder: Path | None) -> str:
    """Name the image from the XML file's folder, which is where other programs look for it."""
    return page.image and path_from(folder, page.image)
