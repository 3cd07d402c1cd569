"""Reading from KanjiVG's files which strokes of a kanji make up which part."""

from collections.abc import Container, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_LARGEST_PART = 6  # strokes; a larger group is taken apart, unless it has a short form
_WRAPPING = ("kamae", "nyo", "tare")  # positions in which a part is stretched round another


def read_kanji(path: Path) -> Element:
    """The group that holds all of the kanji's strokes."""
    return ElementTree.parse(path).getroot()[0][0]


def parts_of(
    group: Element, short: Container[str], whole: bool = True
) -> Iterator[tuple[int, int, bool]]:
    """Each part in writing order: its code point (0 if unnamed), its number of strokes, and
    whether it has the shape of the character of that name. `short` has the parts with short forms.
    """
    strokes, name = _stroke_count(group), _attribute(group, "element")
    if len(name) != 1 or _attribute(group, "part") or _attribute(group, "partial"):
        name = ""
    has_groups = group.find("{*}g") is not None
    if has_groups and name not in short and (whole or not name or strokes > _LARGEST_PART):
        for child in group:
            yield from parts_of(child, short, whole=False)
    else:
        altered = _attribute(group, "variant") or _attribute(group, "position") in _WRAPPING
        yield ord(name or "\0"), strokes, bool(name) and strokes > 1 and not altered


def left_strokes(kanji: Element) -> int:
    """How many strokes the kanji's left side has; 0 if it has no left and right sides."""
    positions = [_attribute(child, "position") for child in kanji]
    return _stroke_count(kanji[0]) if positions == ["left", "right"] else 0


def _stroke_count(group: Element) -> int:
    return sum(element.tag.endswith("path") for element in group.iter())


def _attribute(group: Element, name: str) -> str:
    """KanjiVG's files do not all give their namespace the same address."""
    return next((value for key, value in group.items() if key.endswith("}" + name)), "")
