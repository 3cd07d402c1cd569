"""How well it reads: real data beside the peers, and generated data for what that lacks."""

from collections.abc import Callable

import numpy as np
from bench import KERASOCR, RESULT, SEED, Bench, beside, generated, head, read, row, run

from kerasocr import Reader, images
from kerasocr.data_gen.handwriting import form_text
from kerasocr.data_gen.handwriting.alphabet import KANJI
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.rng import Rng
from kerasocr.evaluation.metrics import score
from kerasocr.labels import read_labels
from kerasocr.pipelines.crop import read_crop

# Each set's labels, model, kind for the scorer, and PP-OCR's modes.
CROPS = [
    ("maps/words/labels.tsv", "maps", "words", ("crops", "unpadded")),
    ("handwriting/lines/labels.tsv", "handwriting", "lines", ("crops", "unpadded")),
    ("handwriting/one_writer/labels.tsv", "handwriting", "lines", ("crops",)),
    ("handwriting/new_writers/lines/labels.tsv", "handwriting", "lines", ("crops",)),
]
SCENES = [
    ("maps/places/labels.json", "maps", "places", ("tiles",)),
    ("handwriting/new_writers/pages/lines.json", "handwriting", "pages", ("pages",)),
    ("maps/tiles/words.json", "maps", "tiles", ("tiles",)),
    ("handwriting/pages/lines.json", "handwriting", "pages", ("pages",)),
]


def real_sets(bench: Bench) -> None:
    head("set", "engine", "time", "scores")
    for name, model, kind, modes in CROPS + SCENES:
        labels = bench.data / name
        files = images.find([labels.parent])
        ours = read(model, 1, *["--crops"] * name.endswith(".tsv"), *files)
        row(name, "kerasocr", ours, bench.score(kind, labels))
        fast = read(model, 1, "--fast", *["--crops"] * name.endswith(".tsv"), *files)
        row("", "kerasocr --fast", fast, bench.score(kind, labels))
        for mode in modes:
            if theirs := bench.ppocr(mode, 1, files):
                row("", f"PP-OCR, {mode}", beside(theirs, ours), bench.score(kind, labels))
        if theirs := bench.tesseract("tiles" if kind == "places" else kind, files):
            row("", "Tesseract", beside(theirs, ours), bench.score(kind, labels))


def precision(bench: Bench) -> None:
    """int8 against float, and how far confidence can be trusted."""
    from kerasocr.models.loading import float_recogniser

    head("set", "in float", "confidence of 0.9 or more", "right")
    for name, model, _, _ in CROPS:
        reader = Reader(model)
        unit, in_float = reader.bundle.unit, float_recogniser(reader.bundle)
        crops = [(label.text, images.load(label.image)) for label in read_labels(bench.data / name)]
        scores = score([(text, read_crop(in_float, image).text) for text, image in crops], unit)
        sure = [
            (text, item.text)
            for text, image in crops
            for item in reader.read(image, crop=True).items
            if item.confidence >= 0.9
        ]
        row(name, scores, len(sure), f"{score(sure, unit)['accuracy']:.1%}")


def scenes(_: Bench) -> None:
    for kind, model in (("map-sheets", "maps"), ("handwriting-pages", "handwriting")):
        run(*KERASOCR, "eval", generated(kind, 100) / "words.json", "--model", model, once=True)
        names, *_, total = RESULT.read_text().splitlines()
        print(kind, names, total, sep="\n")


def form_fields(_: Bench) -> None:
    lines = HandwrittenLines()
    readers = [Reader("handwriting", greedy=greedy) for greedy in (True, False)]
    kinds: dict[str, Callable[[Rng], str]] = {
        "Phone numbers": form_text.phone_number,
        "Codes": form_text.code,
        "Names": lines.text.fields.name,
        "Random kanji": lambda random: "".join(random.choices(KANJI[:2965], k=4)),
    }
    head("LER on 1,000 of", "greedy", "beam search")
    for name, kind in kinds.items():
        random = Rng(np.random.default_rng(SEED))
        crops = [lines.render(random, kind(random)) for _ in range(1000)]
        pairs = (
            [(c.text, reader.read(c.image, crop=True).text) for c in crops] for reader in readers
        )
        row(name, *(f"{score(read, 'line')['ler']:.1%}" for read in pairs))
