"""Label unlabelled map scans with the words that several scales of the search agree on.

The result is MapText JSON, and is model-labelled. Doubtful text is marked illegible, so that
training leaves it out of the loss.

Usage: label_sheets.py MODEL OUTPUT.json SCAN...
"""

import json
import math
import os
import sys
from dataclasses import replace
from pathlib import Path

from kerasocr import Item, Reader, images

SURE = 0.85


def thorough_reader(model: str) -> Reader:
    """A reader that searches again everywhere, whatever that costs, and keeps doubtful words."""
    reader = Reader(model)
    sheet = reader.bundle.sheet
    search = replace(sheet.search, sure_confidence=1, free_pixels=math.inf, survey_pixels=1 << 40)
    sheet = replace(sheet, search=search, min_confidence=0, min_linked_confidence=0)
    reader.bundle = replace(reader.bundle, sheet=replace(sheet, min_piece_confidence=0.005))
    return reader


def word(item: Item) -> dict[str, object]:
    sure = item.confidence >= SURE and len(item.text) > 1  # a lone letter may be a symbol
    return {"vertices": item.polygon, "text": item.text, "illegible": not sure, "truncated": False}


if __name__ == "__main__":
    model, output = thorough_reader(sys.argv[1]), Path(sys.argv[2])
    records = [
        {
            "image": os.path.relpath(scan, output.parent),
            "groups": [list(map(word, group)) for group in model.read(scan).groups],
        }
        for scan in images.find(sys.argv[3:])
    ]
    output.write_text(json.dumps(records, ensure_ascii=False), "utf-8")
