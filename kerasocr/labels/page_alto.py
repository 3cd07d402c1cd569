"""PAGE and ALTO XML of any version, as eScriptorium, Transkribus and kerasocr write them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os.path import isfile, normpath
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.geometry.outlines import has_area
from kerasocr.labels.records import (
    Annotation,
    LabelledPage,
    Outline,
    box_outline,
    label_text,
    locate,
    outline,
    report_left_out,
)
from kerasocr.text import Unit

_PAGE_NUMBER = re.compile(r"\bpage \{number:(\d+);\}")  # as formats/page_xml.py writes it
_JAPANESE_GAP = re.compile("(?<=[\u3000-\u9fff])\t|\t(?=[\u3000-\u9fff])")


class _Text(NamedTuple):
    """A line or word, in either format."""

    id: str | None
    text: str
    outline: Outline
    baseline: Outline = ()
    words: tuple["_Text", ...] = ()
    confidence: float = 0.0


def read_markup(path: Path, unit: Unit) -> LabelledPage | None:
    """Read a PAGE or ALTO file. Return None for other XML, such as the mets.xml of an export."""
    try:
        root = ElementTree.parse(path).getroot()
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]  # each version has its own namespace
        read = {"PcGts": _read_page, "alto": _read_alto}.get(root.tag)
        return read(path, root, unit) if read else None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: not PAGE or ALTO XML in UTF-8 ({error})") from None


def _read_page(path: Path, root: Element, unit: Unit) -> LabelledPage:
    page = _only_page(path, root)
    number = _PAGE_NUMBER.search(page.get("custom", ""))
    lines = [_page_text(line) for line in page.iter("TextLine")]
    return LabelledPage(
        _find_image(path, page.get("imageFilename", "")),
        _regions(path, lines, _groups(page, "TextRegion", root.findtext(".//Creator"), unit), unit),
        str(path),
        _size(page, "imageWidth", "imageHeight"),
        int(number[1]) if number else None,
    )


def _page_text(element: Element) -> _Text:
    words = tuple(map(_page_text, element.findall("Word")))
    readings = sorted(element.findall("TextEquiv"), key=lambda e: int(e.get("index", 0)))
    text = readings[0].findtext("Unicode", "") if readings else ""
    return _Text(
        element.get("id"),
        text or _join(words),
        _page_points(element.find("Coords")),
        _page_points(element.find("Baseline")),
        words,
        _confidence(readings, "conf"),
    )


def _page_points(element: Element | None) -> Outline:
    if element is None:
        return ()
    before_2013 = ((point.attrib["x"], point.attrib["y"]) for point in element.findall("Point"))
    return _points(element.get("points", "")) or outline(before_2013)


def _read_alto(path: Path, root: Element, unit: Unit) -> LabelledPage:
    page = _only_page(path, root)
    size = _size(page, "WIDTH", "HEIGHT")
    if not size and root.findtext(".//MeasurementUnit", "pixel").strip() != "pixel":
        raise InputError(f"{path}: its measurements are not pixels, and its Page has no size")
    lines = [_alto_line(line) for line in page.iter("TextLine")]
    # Transkribus only estimates the boxes of words, from their numbers of letters.
    if "Transkribus" in (software := root.findtext(".//softwareName", "")):
        lines = [line._replace(words=()) for line in lines]
    return LabelledPage(
        _find_image(path, root.findtext(".//sourceImageInformation/fileName", "").strip()),
        _regions(path, lines, _groups(page, "TextBlock", software, unit), unit),
        str(path),
        size,
        int(float(page.get("PHYSICAL_IMG_NR", 0))) or None,
    )


def _alto_line(line: Element) -> _Text:
    strings = line.findall("String")
    words = tuple(
        _Text(
            word.get("ID"),
            word.get("CONTENT", ""),
            _alto_polygon(word) or _alto_box(word),
            confidence=_confidence([word], "WC"),
        )
        for word in strings
    )
    text = _join(words) + "".join(hyphen.get("CONTENT", "") for hyphen in line.findall("HYP"))
    polygon = _alto_polygon(line) or (_alto_polygon(strings[0]) if len(strings) == 1 else ())
    baseline = line.get("BASELINE", "")  # before version 4.2, a single height
    return _Text(
        line.get("ID"),
        text,
        polygon or _alto_box(line),
        _points(baseline) if len(baseline.split()) > 1 else (),
        words if len(words) > 1 else (),
        _confidence(strings, "WC"),
    )


def _confidence(elements: list[Element], attribute: str) -> float:
    """The confidence that the first of the elements states, or 0."""
    try:
        return float(elements[0].attrib[attribute])
    except (LookupError, ValueError):
        return 0.0


def _alto_polygon(element: Element) -> Outline:
    polygon = element.find("Shape/Polygon")
    return () if polygon is None else _points(polygon.get("POINTS", ""))


def _alto_box(element: Element) -> Outline:
    left, top, width, height = (
        float(element.get(name) or 0) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")
    )
    return box_outline(left, top, left + width, top + height)


def _join(words: Iterable[_Text]) -> str:
    """Japanese has no spaces between its words."""
    return _JAPANESE_GAP.sub("", "\t".join(word.text for word in words))


def _only_page(path: Path, root: Element) -> Element:
    pages = list(root.iter("Page"))
    if len(pages) != 1:
        raise InputError(f"{path}: describes {len(pages)} pages; export a file for each page")
    return pages[0]


def _size(page: Element, *names: str) -> tuple[float, float] | None:
    width, height = (float(page.get(name) or 0) for name in names)
    return (width, height) if width > 0 and height > 0 else None


def _points(text: str) -> Outline:
    """Parse points written as "1,2 3,4" or as "1 2 3 4"."""
    numbers = text.replace(",", " ").split()
    return outline(zip(numbers[::2], numbers[1::2], strict=True))


def _groups(page: Element, block_tag: str, software: str | None, unit: Unit) -> list[int]:
    """Number the group of each line. kerasocr writes the lines of one map label as a block."""
    lines = list(page.iter("TextLine"))
    if software != "kerasocr" or unit != "word":
        return list(range(len(lines)))
    blocks = {line: n for n, block in enumerate(page.iter(block_tag)) for line in block}
    return [blocks.get(line, -1) for line in lines]


def _regions(
    path: Path, lines: list[_Text], groups: list[int], unit: Unit
) -> tuple[Annotation, ...]:
    """A model that reads words gets a whole line if the line's words have no outlines."""
    regions: list[Annotation] = []
    disputed = []
    for place, (line, group) in enumerate(zip(lines, groups, strict=True), 1):
        name = f"{path}, line {line.id or place}"
        whole = replace(_region(line, name, group), is_line=True)
        words = [
            _region(word._replace(baseline=line.baseline), f"{name}, word {number}", group)
            for number, word in enumerate(line.words, 1)
        ]
        if unit == "line" or not any(word.text and has_area(word.outline) for word in words):
            regions.append(whole)
        elif _letters(words) == _letters([whole]):
            regions += words
        else:  # one of the two was corrected, and nothing tells which
            regions.append(replace(whole, ignored=True))
            disputed.append(name)
    report_left_out(disputed, "lines whose words do not spell their text")
    return tuple(regions)


def _region(part: _Text, name: str, group: int) -> Annotation:
    text = label_text(part.text, name)
    return Annotation(
        part.outline, text, name, group, part.baseline, ignored=not text, confidence=part.confidence
    )


def _letters(regions: Iterable[Annotation]) -> str:
    return "".join(filter(str.isalnum, "".join(region.text for region in regions)))


def _find_image(path: Path, name: str) -> Path:
    missing = locate(path.parent, name or f"{path.stem}.jpg")
    return next(filter(isfile, _places(path, name)), missing)


def _places(path: Path, name: str) -> Iterator[Path]:
    """eScriptorium puts the image beside the XML. Transkribus puts it in the folder above, and
    may name it only as the XML is named. kerasocr gives a path from the XML's folder or,
    when it writes to standard output, from the current folder.
    """
    folders = path.parent, Path(normpath(path.parent / ".."))
    yield from (locate(folder, name) for folder in folders)
    yield locate(Path(), name)
    yield from (locate(folder, PureWindowsPath(name).name) for folder in folders)
    stem = re.sub(r"\.(alto|page)$", "", path.stem)
    for folder in folders:
        for suffix in sorted(images.SUFFIXES):
            yield from (locate(folder, stem + case) for case in (suffix, suffix.upper()))
