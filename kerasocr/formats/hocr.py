"""hOCR 1.2, readable as HTML and as XML."""

import cmath
import math
from collections.abc import Iterable, Iterator
from itertools import chain, product
from xml.etree.ElementTree import Element, indent, tostring

from kerasocr.formats import _lines
from kerasocr.formats._values import box, printable
from kerasocr.formats._xml import add
from kerasocr.results import Item, Page

_HEAD = """<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<meta charset="utf-8"/>
<title>kerasocr</title>
<meta name="ocr-system" content="kerasocr"/>
<meta name="ocr-capabilities" content="ocr_page ocr_par ocr_line ocrx_word ocrp_wconf"/>
</head>
<body>
"""
_DELIMITERS = str.maketrans({'"': "%22", ";": "%3B"})  # a property has no way to escape these


def render(pages: Iterable[Page]) -> Iterator[str]:
    yield _HEAD
    for index, page in enumerate(pages, 1):
        image = printable(page.image).translate(_DELIMITERS)
        title = f'image "{image}"; bbox 0 0 {page.width} {page.height}; ppageno {page.number - 1}'
        sheet = Element("div", {"class": "ocr_page"}, id=f"p{index}", title=title)
        for block in _lines.blocks(page):
            paragraph = _add(sheet, "p", "ocr_par", _bbox(chain(*block), page))
            for items in block:
                line = _add(paragraph, "span", "ocr_line", _line_title(items, page))
                for item in items:
                    title = f"{_bbox([item], page)}; x_wconf {round(100 * item.confidence)}"
                    _add(line, "span", "ocrx_word", title, item.text)
        indent(sheet)
        yield tostring(sheet, "unicode", short_empty_elements=False) + "\n"
    yield "</body>\n</html>\n"


def _add(parent: Element, tag: str, kind: str, title: str, text: str = "") -> Element:
    return add(parent, tag, text, **{"class": kind}, title=title)


def _line_title(line: _lines.Line, page: Page) -> str:
    """The baseline's offset counts from the bottom of the box after the text is turned level."""
    angle = _lines.text_angle(line)
    level = cmath.rect(1, math.radians(angle))
    left, top, right, bottom = box(line, page)
    lowest = max((complex(x, y) * level).imag for x, y in product((left, right), (top, bottom)))
    heights = [(point * level).imag for point in _lines.path(line, _lines.BASELINE)]
    title = f"{_bbox(line, page)}; baseline 0 {round(sum(heights) / len(heights) - lowest)}"
    return f"{title}; textangle {angle:g}" if angle else title


def _bbox(items: Iterable[Item], page: Page) -> str:
    return "bbox {} {} {} {}".format(*box(items, page))
