"""PAGE XML, version 2019-07-15."""

from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import Element

from kerasocr.formats._lines import baseline, blocks
from kerasocr.formats._values import label, printable, probability
from kerasocr.formats._xml import add, document, image_name, outline, points
from kerasocr.results import Item, Page

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"


def render(page: Page, folder: Path | None) -> str:
    root = Element("PcGts", xmlns=_NAMESPACE)
    metadata = add(root, "Metadata")
    now = datetime.now(UTC).isoformat(timespec="seconds")
    for tag, text in (("Creator", "kerasocr"), ("Created", now), ("LastChange", now)):
        add(metadata, tag, text)
    size = {"imageWidth": page.width, "imageHeight": page.height}
    number = f"page {{number:{page.number};}}"  # PAGE has no attribute for a page of a PDF or TIFF
    sheet = add(root, "Page", imageFilename=image_name(page, folder), **size, custom=number)
    if page.rotation:  # PAGE gives the clockwise turn that corrects the page, up to 180 degrees
        sheet.set("orientation", str(180 - (180 + page.rotation) % 360))
    for r, lines in enumerate(blocks(page), 1):
        region = _add_shape(sheet, "TextRegion", f"r{r}", list(chain(*lines)), page)
        for n, items in enumerate(lines, 1):
            _add_line(region, f"r{r}l{n}", items, page)
        text = "\n".join(printable(label(items)) for items in lines)
        add(add(region, "TextEquiv"), "Unicode").text = text
    return document(root)


def _add_line(region: Element, name: str, items: list[Item], page: Page) -> None:
    line = _add_shape(region, "TextLine", name, items, page)
    add(line, "Baseline", points=points(baseline(items), page))
    if items[0].vertical:
        line.set("readingDirection", "top-to-bottom")
    if page.unit == "line" and len(items) == 1:
        _add_readings(line, items[0])
        return
    for n, item in enumerate(items, 1):
        _add_readings(_add_shape(line, "Word", f"{name}w{n}", [item], page), item)
    add(add(line, "TextEquiv"), "Unicode", label(items))


def _add_shape(parent: Element, tag: str, name: str, items: list[Item], page: Page) -> Element:
    element = add(parent, tag, id=name)
    add(element, "Coords", points=outline(items, page))
    return element


def _add_readings(element: Element, item: Item) -> None:
    readings = [(item.text, item.confidence), *((a.text, a.confidence) for a in item.alternatives)]
    for index, (text, confidence) in enumerate(readings, 1):
        add(add(element, "TextEquiv", index=index, conf=probability(confidence)), "Unicode", text)
