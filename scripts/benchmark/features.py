"""The time of all that is not plain reading: output formats, generators and the other commands."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from bench import KERASOCR, SEED, Bench, Cost, call, generated, head, row, run

from kerasocr import Reader, images
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.pages import WHOLE_PAGE, HandwrittenPages
from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.rng import Rng
from kerasocr.formats import FORMATS


def outputs(_: Bench) -> None:
    """The command converts a result that is already read; `Page.save` only writes."""
    pages = [
        Reader("maps").read(*images.find([generated("map-sheets", 1, size) / "images"]))
        for size in (1024, 3072)
    ]
    results = [f"{len(page.items)}.jsonl" for page in pages]
    for page, result in zip(pages, results, strict=True):
        page.save(result)
    names = [f"{len(page.items)} words" for page in pages]
    head("format", *(f"{way}, {name}" for way in ("command", "`save`") for name in names))
    for name, format in FORMATS.items():
        output = f"output{format.suffix}"
        address = "https://example.org/ocr" if "base_url" in format.options else None
        options = ["--format", name, "-o", output, *["--base-url", address] * bool(address)]
        commands = (run(*KERASOCR, "convert", result, *options) for result in results)
        saves = (call(partial(page.save, output, name, base_url=address)) for page in pages)
        row(f"`{name}`", *commands, *saves)


def generators(_: Bench) -> None:
    """On one core. The command also encodes and writes the images."""
    head("generator", "per second in Python", "command")
    for arguments, generator, count in (
        ("map-words", MapWords(), 2000),
        ("handwriting", HandwrittenLines(), 500),
        ("handwriting --max-length 30", HandwrittenLines(max_length=30), 500),
        ("map-sheets", MapSheets(size=1024, style=WHOLE_SHEET), 5),
        ("handwriting-pages", HandwrittenPages(size=1024, style=WHOLE_PAGE), 5),
    ):
        rngs = [np.random.default_rng(SEED)] * count
        rate = count / call(list, map(generator, rngs), once=True).seconds
        command = _writing("synth", *arguments.split(), "-n", count, "--workers", 0)
        row(f"`{arguments}`", f"{rate:,.0f}", f"{count:,}: {command}")


def commands(_: Bench) -> None:
    """What the base install does, with every core."""
    head("command", "input", "time")
    row("`--help`", "", run(*KERASOCR, "--help"))
    row("`demo`", "", run(*KERASOCR, "demo"))
    for count in 1, 20:
        forms = generated("forms", count)
        reading = "read", "--model=handwriting", "--fields", forms / "template.json"
        row("`read --fields`", f"{count} forms", run(*KERASOCR, *reading, forms / "images"))
    row("`template`", "30 fields", _writing("template", forms / "blank.png", name="form.json"))
    for count in 500, 10_000:
        words = generated("map-words", count)
        row("`eval`", f"{count:,} words", run(*KERASOCR, "eval", words / "labels.tsv"))
    _collection("10,000 words", "--crops", words / "images")
    _collection("10 sheets", generated("map-sheets", 10) / "images")
    text, random = HandwrittenLines().text, Rng(np.random.default_rng(SEED))
    lines = [text.prose(random, 20) for _ in range(40_000)]
    for part in lines[:4000], lines:
        size = Path("text.txt").write_text("\n".join(part), "utf-8")
        row("`lm`", f"{size:,} characters", _writing("lm", "text.txt"))


def _collection(name: str, *inputs: object) -> None:
    folder = name.replace(" ", "-")
    row("`read -o FILE`", name, _writing("read", *inputs, name="result.jsonl"))
    row("`read -o FOLDER`", name, run(*KERASOCR, "read", *inputs, "-o", folder, once=True))
    row("the same, up to date", name, run(*KERASOCR, "read", *inputs, "-o", folder))
    row("`search`", name, run(*KERASOCR, "search", folder, "river"))
    row("`convert` to CSV", name, _writing("convert", folder, name="words.csv"))


def training(bench: Bench) -> None:
    """What needs the extras, with every core. Two of the commands need the real data."""
    head("command", "input", "time")
    styled = "synth", "map-words", "-n2000", "--style=maps"
    row("`synth --style`", "2,000 words", _writing(*styled))
    for model in "maps", "handwriting":
        steps = "train", model, "--from", model, "--steps", 20
        row("`train --from`", f"{model}, 20 steps", _writing(*steps))
        for format in "savedmodel", "tflite", "onnx":
            row("`export`", f"{model}, {format}", _writing("export", model, "--format", format))
    if bench.folder:
        data = bench.folder / "training"
        strokes = data / "patterns/kanjicanvas"
        row("`patterns`", "2,357 characters", _writing("patterns", strokes, name="pack.npz"))
        style = "style", data / "maps/atlas_gallia.jpg", "--vgg19", data / "vgg19_blocks1-3.h5"
        row("`style`", "20 steps", _writing(*style, "--steps", 20))


def _writing(*arguments: object, name: str = "output") -> Cost:
    """One run of a command that needs a new name to write to."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        return run(*KERASOCR, *arguments, "-o", Path(folder, name), once=True)
