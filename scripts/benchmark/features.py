"""The time of all that is not plain reading: output formats, generators and the other commands."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from bench import KERASOCR, SEED, Bench, Cost, call, generated, head, read, row, run

from kerasocr import Reader, images
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.pages import WHOLE_PAGE, HandwrittenPages
from kerasocr.data_gen.maps.sheets import WHOLE_SHEET, MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.formats import FORMATS
from kerasocr.lm import kneser_ney
from kerasocr.utils.files import read_text


def outputs(bench: Bench) -> None:
    """The command reads and writes; `Page.save` only writes."""
    sheets = [*images.find([generated("map-sheets", 1) / "images"]), bench.sheet]
    pages = list(map(Reader("maps").read, sheets))
    names = [f"{len(page.items)} words" for page in pages]
    head("format", *(f"{way}, {name}" for way in ("command", "`save`") for name in names))
    for name, format in FORMATS.items():
        output = f"output{format.suffix}"
        address = "https://example.org/ocr" if "base_url" in format.options else None
        options = ["-o", output, *["--base-url", address] * bool(address)]
        commands = (run(*KERASOCR, "read", sheet, *options) for sheet in sheets)
        saves = (call(partial(page.save, output, base_url=address)) for page in pages)
        row(f"`{name}`", *commands, *saves)


def generators(_: Bench) -> None:
    """On one core. The command also encodes and writes the images."""
    head("generator", "Python, a second", "command", "at ten times that")
    for arguments, generator, count in (
        ("map-words", MapWords(), 2000),
        ("handwriting", HandwrittenLines(), 500),
        ("handwriting --max-length 30", HandwrittenLines(max_length=30), 500),
        ("map-sheets", MapSheets(size=1024, style=WHOLE_SHEET), 5),
        ("handwriting-pages", HandwrittenPages(size=1024, style=WHOLE_PAGE), 5),
    ):
        rngs = [np.random.default_rng(SEED)] * (2 * count)
        rate = len(rngs) / call(lambda: list(map(generator, rngs))).seconds  # noqa: B023
        small, large = (
            _writing("synth", *arguments.split(), "-n", n, "--workers", 0)
            for n in (count, 10 * count)
        )
        row(f"`{arguments}`", f"{rate:,.0f}", f"{count:,}: {small}", large)


def commands(bench: Bench) -> None:
    """With every core."""
    training = bench.data / "training"
    head("command", "input", "time", "Python")
    row("`--help`", "", run(*KERASOCR, "--help"), "")
    row("`demo`", "", run(*KERASOCR, "demo"), "")
    _forms()
    for count in (2000, 20_000):
        labels = generated("map-words", count) / "labels.tsv"
        row("`eval`", f"{count:,} words", run(*KERASOCR, "eval", labels), "")
    corpus = read_text(training / "corpus/kyoto_wiki.txt.gz").splitlines()
    for lines in (corpus[:10_000], corpus[:100_000]):
        size = Path("text.txt").write_text("\n".join(lines), "utf-8")
        python = call(kneser_ney.train, lines, 5, 8_000_000)
        row("`lm`", f"{size / 1e6:.1f}M characters", _writing("lm", "text.txt"), python)
    strokes = sorted(training.glob("patterns/kanjicanvas*"))
    row("`patterns`", "2,357 characters", _writing("patterns", *strokes, name="pack.npz"), "")
    style = "style", bench.sheet, "--vgg19", training / "vgg19_blocks1-3.h5", "--steps", 20
    row("`style`", "20 steps", _writing(*style), "")
    row(
        "`synth --style`",
        "2,000 words",
        _writing("synth", "map-words", "-n2000", "--style=maps"),
        "",
    )
    for model in ("maps", "handwriting"):
        row(
            "`train --from`",
            f"{model}, 20 steps",
            _writing("train", model, "--from", model, "--steps", 20),
            "",
        )
        for format in ("savedmodel", "tflite", "onnx"):
            row("`export`", f"{model}, {format}", _writing("export", model, "--format", format), "")


def _forms() -> None:
    boxes = [{"name": f"field {i}", "box": [100, 100 + 80 * i, 800, 70]} for i in range(10)]
    Path("form.json").write_text(json.dumps({"fields": boxes}))
    reader = Reader("handwriting", fields="form.json")
    for count in (6, 60):
        scans = images.find([generated("handwriting-pages", count) / "images"])
        command = read("handwriting", reader.threads, "--fields", "form.json", *scans)
        row(
            "`read --fields`",
            f"{count} forms of 10",
            command,
            call(list, map(reader.read, scans), once=True),
        )


def _writing(*arguments: object, name: str = "output") -> Cost:
    """One run of a command that needs a new name to write to."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        return run(*KERASOCR, *arguments, "-o", Path(folder, name), once=True)
