"""Draw a map and a handwritten letter, read them, and write a page that shows the results."""

import argparse
from pathlib import Path

from kerasocr.utils.native_logs import without_native_messages

_SEED = 1
_TITLE = "Demo: reading a map and a handwritten letter"
_INTRODUCTION = (
    "kerasocr drew a map of the Isle of Wight and wrote a letter. It then read both from the "
    "pictures alone.\n\n"
    "Real scans are harder than these. To try your own, run: kerasocr read scan.jpg -o scan.html"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default=Path("demo.html"),
        help="the page to write (default: demo.html)",
    )


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    import numpy as np

    from kerasocr import Reader, formats
    from kerasocr.data_gen import demo
    from kerasocr.data_gen.rng import Rng

    pages = []
    for name, model, draw in (
        ("Map of the Isle of Wight", "maps", demo.map_sheet),
        ("Letter in Japanese", "handwriting", demo.letter),
    ):
        with without_native_messages():
            reader = Reader(model)
        page = reader.read(draw(Rng(np.random.default_rng(_SEED))))
        pages.append(replace(page, image=name))
        heading = f"{name}: read {len(page.items)} {page.unit}s, such as"
        print(heading, *page.text.split("\n")[:4], sep="\n  ")
    formats.save(pages, args.output, "html", title=_TITLE, introduction=_INTRODUCTION)
    print(f"Open {args.output} in a browser.")
    return 0
