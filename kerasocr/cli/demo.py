"""Generate a map sheet and a handwritten page, read them, and write a viewer of the results."""

import argparse
from itertools import cycle, islice
from pathlib import Path

from kerasocr.utils.native_logs import without_native_messages

_SIZE = 1024
_SEED = 1
_LETTER = (
    "先日は古い地図を見せていただき、ありがとうございました。川の流れも町の名前も今とは違っていて、"
    "時間を忘れて見入ってしまいました。来月の15日に、図書館で小さな展示会を開く予定です。"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        default=Path("demo.html"),
        help="default: demo.html",
    )


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    import numpy as np

    from kerasocr import Reader, formats
    from kerasocr.data_gen.handwriting.pages import WHOLE_PAGE, HandwrittenPages
    from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets
    from kerasocr.data_gen.samples import SceneGenerator

    letter = cycle(_LETTER)
    generators: dict[str, SceneGenerator] = {
        "maps": MapSheets(size=_SIZE, style=WHOLE_SHEET),
        "handwriting": HandwrittenPages(
            size=_SIZE, style=WHOLE_PAGE, text=lambda _, length: "".join(islice(letter, length))
        ),
    }
    pages = []
    for model, generator in generators.items():
        with without_native_messages():
            reader = Reader(model)
        page = reader.read(generator(np.random.default_rng(_SEED)).image)
        pages.append(replace(page, image=f"generated {model}"))
        print(
            f"{model}: read {len(page.items)} {page.unit}s, such as",
            *page.text.split("\n")[:4],
            sep="\n  ",
        )
    formats.save(pages, args.output, "html")
    print(f"Open {args.output} in a browser.")
    return 0
