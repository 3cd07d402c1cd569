"""Read images with one Tesseract process on one thread, and print JSON Lines as kerasocr does.

Usage: tesseract.py words|lines|tiles|pages IMAGE...
"""

import csv
import json
import os
import subprocess
import sys

# The language and the page segmentation mode. 7 is one line, 11 sparse text, and 6 one block.
SETTINGS = {"words": ("eng", 7), "lines": ("jpn", 7), "tiles": ("eng", 11), "pages": ("jpn", 6)}
_WORD = "5"  # the level of a row of its table


def main(kind: str, *files: str) -> None:
    language, mode = SETTINGS[kind]
    table = subprocess.check_output(
        ["tesseract", "stdin", "stdout", "-l", language, "--psm", str(mode), "tsv"],
        input="\n".join(files),
        text=True,
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
    )
    found: list[list[dict]] = [[] for _ in files]
    for word in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if word["level"] == _WORD:
            x, y, width, height = (int(word[name]) for name in ("left", "top", "width", "height"))
            box = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
            found[int(word["page_num"]) - 1].append({"text": word["text"], "polygon": box})
    for file, items in zip(files, found, strict=True):
        text = " ".join(item["text"] for item in items)
        print(json.dumps({"image": file, "text": text, "items": items}))


if __name__ == "__main__":
    main(*sys.argv[1:])
