"""The invisible text of a searchable PDF. Points are complex numbers x + iy in pixels."""

import cmath
import math
from collections.abc import Iterator
from importlib.resources import files
from statistics import fmean
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name

from kerasocr.formats import _lines
from kerasocr.formats._values import label, printable
from kerasocr.results import Item, Page

FONT_NAME = "KerasocrGlyphless"
ASCENT, DESCENT, WIDTH = 850, -150, 500  # of every glyph, in thousandths of the font size

_CMAP = """/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
{}
endcmap CMapName currentdict /CMap defineresource pop end end"""
_CMAP_BLOCK = 100  # the most entries that one block of a CMap may have
_MIN_SPACE = 0.25  # font sizes; Poppler joins words that stand closer
_INVISIBLE = 3  # the text rendering mode
_SHOWING = {"Tj", "TJ", "'", '"'}


class TextLayer:
    """Sets the text of a document's pages in one font whose glyphs are all empty."""

    def __init__(self, document: pikepdf.Pdf, pages: list[Page]) -> None:
        texts = (printable(item.text) for page in pages for item in page.items)
        self._codes = {c: f"{n:04X}" for n, c in enumerate(sorted({" ", *"".join(texts)}), 1)}
        self.font = _font(document, self._codes)

    def content(self, page: Page, font_name: Name) -> str:
        """Return the operators that set a page's text, in its pixels."""
        groups = ([item for item in group if item.text] for group in page.groups)
        labels = map(self._label, filter(None, groups))
        return "\n".join([f"BT {_INVISIBLE} Tr {font_name} 1 Tf", *labels, "ET"])

    def _label(self, group: list[Item]) -> str:
        lines = _lines.split(group)
        runs = [run for line in lines for run in self._line(line)]
        if all(_lines.text_angle(line) % 90 == 0 for line in lines):
            return "\n".join(operators for _, operators in runs)
        # Poppler takes each slanted letter for a line of its own, unless a /Span gives the whole
        # text. PDFium heeds only the innermost such text, and so still knows each word's place.
        words = "\n".join(_spelled_out("/NonStruct", *run) for run in runs)
        return _spelled_out("/Span", printable(label(group)), words)

    def _line(self, line: list[Item]) -> Iterator[tuple[str, str]]:
        """Yield each text with the operators that stretch it to its length on one baseline.

        Viewers break a word wherever its baseline changes, so a curved word is set straight.
        """
        ahead = cmath.rect(1, -math.radians(_lines.text_angle(line)))
        points = [point / ahead for point in _lines.path(line, ASCENT / 1000)]
        level, size = fmean(point.imag for point in points), max(_lines.height(line), 1)
        for text, start, end in _runs(line, ahead):
            across = ahead * max(end - start, 0.1) / (len(text) * WIDTH / 1000)
            matrix = across, -1j * ahead * size, complex(start, level) * ahead
            numbers = " ".join(f"{part.real:.4f} {part.imag:.4f}" for part in matrix)
            yield text, f"{numbers} Tm <{''.join(map(self._codes.__getitem__, text))}> Tj"


def _spelled_out(tag: str, text: str, operators: str) -> str:
    return f"{tag} <</ActualText <FEFF{text.encode('utf-16-be').hex()}> >> BDC {operators} EMC"


def _runs(line: list[Item], ahead: complex) -> Iterator[tuple[str, float, float]]:
    """Yield each word and each space with where it starts and ends along the line.

    PDFium sorts successive runs that start at one height from left to right. So a line that
    is upside down is a single run, and a space at its foot parts a column from the next one.
    """
    runs = [line] if cmath.isclose(ahead, -1) else [[item] for item in line]
    starts, ends = ([(_lines.path(run, 0.5)[i] / ahead).real for run in runs] for i in (0, -1))
    for run, start, end, following in zip(runs, starts, ends, [*starts[1:], math.inf], strict=True):
        end = min(end, following - _MIN_SPACE * _lines.height(line))
        yield " ".join(printable(item.text) for item in run), start, end
        if following < math.inf:
            yield " ", end, following
    if line[0].vertical:
        yield " ", end, end + 1


def _font(document: pikepdf.Pdf, codes: dict[str, str]) -> pikepdf.Object:
    program = files(__package__).joinpath("glyphless.ttf").read_bytes()
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name(f"/{FONT_NAME}"),
        FontFile2=document.make_stream(program, Length1=len(program)),
        FontBBox=[0, DESCENT, WIDTH, ASCENT],
        Flags=5,  # fixed pitch, and not limited to Latin letters
        Ascent=ASCENT,
        Descent=DESCENT,
        CapHeight=ASCENT,
        ItalicAngle=0,
        StemV=80,
    )
    glyphs = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=descriptor.FontName,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        CIDToGIDMap=document.make_stream(b"\0\1" * (len(codes) + 1)),
        FontDescriptor=document.make_indirect(descriptor),
        DW=WIDTH,
    )
    entries = [f"<{code}> <{c.encode('utf-16-be').hex()}>" for c, code in codes.items()]
    blocks = (entries[i : i + _CMAP_BLOCK] for i in range(0, len(entries), _CMAP_BLOCK))
    table = "\n".join(f"{len(block)} beginbfchar {' '.join(block)} endbfchar" for block in blocks)
    font = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=descriptor.FontName,
        Encoding=Name("/Identity-H"),
        DescendantFonts=[document.make_indirect(glyphs)],
        ToUnicode=document.make_stream(_CMAP.format(table).encode()),
    )
    return document.make_indirect(font)


def remove_invisible(document: pikepdf.Pdf, page: pikepdf.Page) -> None:
    """Remove the text of an earlier OCR, which a search would find beside the new text."""
    if (content := _without_invisible(page)) is not None:
        page.Contents = document.make_stream(content)
    waiting: list[Any] = [page.obj]
    seen = set()
    while waiting:
        for form in waiting.pop().get("/Resources", {}).get("/XObject", {}).values():
            is_form = isinstance(form, pikepdf.Stream) and form.get("/Subtype") == "/Form"
            if is_form and form.objgen not in seen:
                seen.add(form.objgen)
                waiting.append(form)
                if (content := _without_invisible(form)) is not None:
                    form.write(content)


def _without_invisible(owner: pikepdf.Page | pikepdf.Object) -> bytes | None:
    """Return the content without its wholly invisible text objects, or None if it has none."""
    instructions = pikepdf.parse_content_stream(owner)
    modes, dropped = [0], set[int]()
    shown: dict[int, int] = {}  # the mode of each instruction that shows text in this object
    for index, instruction in enumerate(instructions):
        match str(instruction.operator):
            case "q":
                modes.append(modes[-1])
            case "Q":
                modes = modes[:-1] or modes
            case "Tr":
                modes[-1] = int(next(iter(instruction.operands), 0))
            case "ET":
                dropped.update(shown if set(shown.values()) == {_INVISIBLE} else ())
                shown = {}
            case operator if operator in _SHOWING:
                shown[index] = modes[-1]
    kept = [instruction for index, instruction in enumerate(instructions) if index not in dropped]
    return pikepdf.unparse_content_stream(kept) if dropped else None
