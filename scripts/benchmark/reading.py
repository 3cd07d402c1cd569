"""The time and memory of reading, from one crop to 400 megapixels."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from bench import SEED, Bench, beside, call, generated, head, read, row

from kerasocr import Reader, images
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.maps.words import MapWords

_PPOCR_MODES = {"words": "crops", "lines": "crops", "tiles": "tiles", "pages": "pages"}


def inputs(bench: Bench) -> None:
    """The peers, which would take many minutes, sit out the largest input of each kind."""
    head("input", "command", "`--fast`", "two threads", "Python", "PP-OCRv6 small", "Tesseract")
    for name, model, kind, counts in (
        ("map-words", "maps", "words", (1, 500, 10_000)),
        ("handwriting", "handwriting", "lines", (1, 100, 1000)),
        ("handwriting-pages", "handwriting", "pages", (1, 20)),
        ("map-sheets", "maps", "tiles", (1, 10)),
    ):
        for count in counts:
            folder = generated(name, count) / "images"
            _compare(bench, f"{count:,} {name}", model, kind, folder, peers=count < counts[-1])
    large = generated("map-sheets", 1, size=3072) / "images"
    _compare(bench, "1 of 9 megapixels", "maps", "tiles", large, peers=False)


def _compare(bench: Bench, name: str, model: str, kind: str, source: Path, peers: bool) -> None:
    files, reader = images.find([source]), Reader(model, threads=1)
    crops = ["--crops"] * (kind in ("words", "lines"))
    one, two = (read(model, threads, *crops, source) for threads in (1, 2))
    fast = read(model, 1, "--fast", *crops, source)
    python = call(lambda: list(reader.read_crops(files) if crops else map(reader.read, files)))
    ppocr = bench.ppocr(_PPOCR_MODES[kind], 1, files) if peers else None
    tesseract = bench.tesseract(kind, files) if peers else None
    faster = f"{one.seconds / two.seconds:.2f}×"
    row(name, one, fast, faster, python, beside(ppocr, one), beside(tesseract, one))


def large_sheets(bench: Bench) -> None:
    sheet = bench.data / "maps/sheets/D0117-5755018.jpg"
    cv2.imwrite("large.jpg", np.tile(cv2.imread(str(sheet)), (2, 5, 1)))
    head("megapixels", "one thread", "two threads", "PP-OCRv6 small, two threads")
    theirs = bench.ppocr("tiles", 2, [sheet])
    for options in [], ["--fast"]:
        one, two = (read("maps", threads, *options, sheet) for threads in (1, 2))
        row(" ".join(["40", *options]), one, two, beside(theirs, two))
    row(400, "", read("maps", 2, "large.jpg"), "")


def memory(_: Bench) -> None:
    head("crops", "peak MB after each fifth")
    for model, count in (("maps", 100_000), ("handwriting", 10_000)):
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            row(f"{count:,} {model}", fresh.submit(_peaks, model, count).result())


def _peaks(model: str, count: int) -> list[int]:
    """Of a process that reads generated crops of varied sizes with one `Reader`."""
    reader, rng, peaks = Reader(model, threads=1), np.random.default_rng(SEED), []
    generator = MapWords() if model == "maps" else HandwrittenLines(max_length=30)
    for i in range(1, count + 1):
        across, down = rng.uniform(0.7, 3) * rng.uniform(0.8, 1.2, 2)
        reader.read(cv2.resize(generator(rng).image, None, fx=across, fy=down), crop=True)
        if i % (count // 5) == 0:
            peaks.append(round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6))
    return peaks
