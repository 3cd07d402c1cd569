"""ALTO 4.3."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import Element

from kerasocr.formats._lines import baseline, blocks
from kerasocr.formats._values import box, probability
from kerasocr.formats._xml import add, document, image_name, outline, points
from kerasocr.results import Item, Page


def render(page: Page, folder: Path | None) -> str:
    root = Element("alto", xmlns="http://www.loc.gov/standards/alto/ns-v4#", SCHEMAVERSION="4.3")
    description = add(root, "Description")
    add(description, "MeasurementUnit", "pixel")
    add(add(description, "sourceImageInformation"), "fileName", image_name(page, folder))
    software = add(add(description, "Processing", ID="ocr"), "processingSoftware")
    add(software, "softwareName", "kerasocr")
    size = {"WIDTH": page.width, "HEIGHT": page.height}
    sheet = add(add(root, "Layout"), "Page", ID="page", PHYSICAL_IMG_NR=page.number, **size)
    space = add(sheet, "PrintSpace", HPOS=0, VPOS=0, **size)
    for b, lines in enumerate(blocks(page), 1):
        block = add(space, "TextBlock", ID=f"b{b}", **_position(chain(*lines), page))
        if page.rotation:  # ALTO has no such attribute for a page; it counts anticlockwise
            block.set("ROTATION", str(-page.rotation % 360))
        for n, items in enumerate(lines, 1):
            _add_line(block, f"b{b}l{n}", items, page)
    return document(root)


def _add_line(block: Element, name: str, items: list[Item], page: Page) -> None:
    line = add(block, "TextLine", ID=name, **_position(items, page))
    line.set("BASELINE", points(baseline(items), page))
    add(add(line, "Shape"), "Polygon", POINTS=outline(items, page))
    if items[0].vertical:
        line.set("BASEDIRECTION", "ttb")
    for n, item in enumerate(items, 1):
        if n > 1:
            add(line, "SP")
        reading = {"CONTENT": item.text, "WC": probability(item.confidence)}
        if item.character_confidences:  # from 0, sure, to 9, unsure
            reading["CC"] = " ".join(str(round(9 - 9 * c)) for c in item.character_confidences)
        string = add(line, "String", ID=f"{name}w{n}", **reading, **_position([item], page))
        add(add(string, "Shape"), "Polygon", POINTS=outline([item], page))


def _position(items: Iterable[Item], page: Page) -> dict[str, int]:
    left, top, right, bottom = box(items, page)
    return {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}
