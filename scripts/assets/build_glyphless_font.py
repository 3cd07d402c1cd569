"""Write the font of the searchable PDF's invisible text: one glyph that has a size but no ink.

python scripts/assets/build_glyphless_font.py kerasocr/formats/glyphless.ttf
"""

import sys

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from kerasocr.formats._pdf_text import ASCENT, DESCENT, FONT_NAME, WIDTH


def main(path: str) -> None:
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))  # a diagonal has no area, but viewers highlight its box
    pen.lineTo((WIDTH, ASCENT))
    pen.closePath()
    glyphs = dict.fromkeys((".notdef", "blank"), pen.glyph())
    font = FontBuilder(1000, isTTF=True)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(" "): "blank"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (WIDTH, 0)))
    font.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    font.setupNameTable({"familyName": FONT_NAME, "styleName": "Regular", "psName": FONT_NAME})
    font.setupOS2(usWinAscent=ASCENT, usWinDescent=-DESCENT, fsType=0)
    font.setupPost()
    font.save(path)


if __name__ == "__main__":
    main(sys.argv[1])
