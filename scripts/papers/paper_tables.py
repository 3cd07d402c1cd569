"""Train the rows of a paper's table, score them on real data, and print the table as Markdown.

Bundles are kept in WORK, so a stopped run carries on. No row sees the real data before its score.
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from segmentation import SegmentingReader

from kerasocr import Reader, images
from kerasocr.bundle import Bundle
from kerasocr.cli import options
from kerasocr.data_gen.batches import CropBatches
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.styles import STYLES
from kerasocr.data_gen.maps.words import PLAIN, MapWords
from kerasocr.decoding import DecoderSettings, NGram
from kerasocr.decoding.scorer import Scorer
from kerasocr.evaluation import metrics
from kerasocr.labels import Label, read_labels
from kerasocr.lm import kneser_ney
from kerasocr.training.job import Job
from kerasocr.training.recipes import RECIPES, Recipe
from kerasocr.utils.files import read_text

Row = list[str]
Pairs = list[tuple[str, str]]  # labels and readings
LineReader = Callable[[list[Label], Path | None], Pairs]  # takes an n-gram, or None for none

WORDS_A_STEP, FINE_TUNING_WORDS = 128, 32_800
FINE_TUNING_RATE = 1e-3  # the paper's 5e-5 is for 60 to 80 epochs
LINES_A_STEP = 16
HANDWRITING_ROWS = {  # the recipe, its width and the distortion
    "segmentation": ("dcrn-os", 0.5, "full"),  # only the recipe's character CNN is used
    "dcrn-ofs": ("dcrn-ofs", 0.5, "full"),
    "dcrn-os": ("dcrn-os", 0.5, "full"),
    "dcrn": ("dcrn", 0.25, "full"),
    "dcrn-paper": ("dcrn", 0.25, "paper"),
    "dcrn-none": ("dcrn", 0.25, "none"),
}
SEGMENTATION_DECODER = DecoderSettings(lm_weight=0.4, length_bonus=2.0, end_weight=0)


def maps_table(args: argparse.Namespace) -> Iterator[Row]:
    labels = read_labels(args.data / "maps/words/labels.tsv")
    columns = {}
    for name, width in (("char23", 0.125), ("maps", 0.5)):
        for stage, bundle in _map_stages(args, name, RECIPES[name].narrowed(width)):
            columns[f"{name}, {stage}"] = _read(labels, bundle, greedy=True)
    yield ["sheet", "words", *columns]
    sheets = [label.image.parent.name for label in labels]
    for sheet in (*sorted(set(sheets)), "all"):
        chosen = [sheet in (own, "all") for own in sheets]
        scores = (
            metrics.score(list(itertools.compress(pairs, chosen)), "word")
            for pairs in columns.values()
        )
        cells = (f"{100 * s['accuracy']:.1f} / {100 * s['characters']:.1f}" for s in scores)
        yield [sheet, str(sum(chosen)), *cells]


def _map_stages(
    args: argparse.Namespace, name: str, recipe: Recipe
) -> Iterator[tuple[str, Bundle]]:
    plain = MapWords(args.fonts, args.text, style=PLAIN)
    batch = WORDS_A_STEP if name == "char23" else round(WORDS_A_STEP / _words_a_row(plain, recipe))
    yield (
        "plain",
        (start := _train(args, f"{name}-plain", recipe, plain, batch=batch, styled_share=0)),
    )

    words, distinct = options.make_map_words(args), FINE_TUNING_WORDS // WORDS_A_STEP
    shares = {"distractors": 0.0, "a quarter styled": 0.25, "styled": 1.0}
    for stage, share in shares.items():
        if share == 0.25 and name == "char23":
            continue  # this row only chooses the share for the maps recipe
        more = {"start": start, "styled_share": share, "distinct_batches": distinct, "seed": 1}
        more |= {"steps": args.epochs * distinct, "learning_rate": FINE_TUNING_RATE}
        yield (
            stage,
            _train(args, f"{name}-{share}-{args.epochs}", recipe, words, batch=batch, **more),
        )


def _words_a_row(words: MapWords, recipe: Recipe) -> float:
    batches = CropBatches(words, recipe.family.recogniser, 200, recipe.width)
    inside = batches(np.random.default_rng(0))[0][:, 0, :, 0] > 0
    return float((np.diff(inside.astype(int), prepend=0) == 1).sum(axis=1).mean())


def handwriting_table(args: argparse.Namespace) -> Iterator[Row]:
    sets = {
        name: read_labels(args.data / "handwriting" / name / "labels.tsv")
        for name in ("one_writer", "lines")
    }
    if not (trigram := args.work / "trigram.lm").exists():
        lines = (line for path in args.text for line in read_text(path).splitlines())
        kneser_ney.train(lines, order=3, max_bytes=8_000_000).save(trigram)
    yield ["row", *(f"{s}{how}" for s in sets for how in ("", ", trigram"))]
    for row in args.rows:
        name, width, distortion = HANDWRITING_ROWS[row]
        recipe = RECIPES[name].narrowed(width)
        config, style = recipe.family.recogniser, replace(STYLES[distortion], vertical_chance=0)
        generator = HandwrittenLines(
            args.fonts + args.patterns,
            args.text,
            config.alphabet,
            style,
            config.height,
            recipe.max_length,
        )
        read = (_segmenting if row == "segmentation" else _end_to_end)(args, row, recipe, generator)
        scores = (
            metrics.score(read(labels, ngram), "line")
            for labels in sets.values()
            for ngram in (None, trigram)
        )
        yield [row, *(f"{100 * s['ler']:.1f} / {100 * s['ser']:.1f}" for s in scores)]


def _end_to_end(args: argparse.Namespace, name: str, recipe: Recipe, generator: Any) -> LineReader:
    bundle = _train(args, name, recipe, generator, batch=LINES_A_STEP)
    return lambda labels, ngram: _read(labels, bundle, greedy=not ngram, ngram=ngram)


def _segmenting(args: argparse.Namespace, name: str, recipe: Recipe, generator: Any) -> LineReader:
    """Train the character CNN alone for the whole budget. Its checkpoint is what is kept."""
    from keras import ops

    from kerasocr.models.dcrn import build_character_cnn
    from kerasocr.training.fit import LoaderOptions, default_optimizer, fit
    from kerasocr.training.phases import character_phase

    job = Job(recipe, generator, args.work / f"{name}-{args.steps}", steps=args.steps, base=False)
    config = replace(recipe.family.recogniser, width=recipe.family.recogniser.height)
    phase = character_phase(job, config, build_character_cnn, LINES_A_STEP, share=1)
    fit(phase, LoaderOptions(workers=args.workers), default_optimizer(job.rate), job.rate)

    def classify(crops: np.ndarray) -> np.ndarray:
        return np.asarray(ops.log_softmax(phase.model(crops[..., None])[:, 0]))

    def read(labels: list[Label], ngram: Path | None) -> Pairs:
        scorer = Scorer(SEGMENTATION_DECODER, NGram.load(ngram) if ngram else None, None)
        reader = SegmentingReader(classify, config, scorer)
        return [(label.text, reader.read(images.load(label.image))) for label in labels]

    return read


def _train(
    args: argparse.Namespace, name: str, recipe: Recipe, generator: Any, **more: Any
) -> Bundle:
    from kerasocr.training.trainer import train

    if not (output := args.work / f"{name}-{args.steps}").exists():
        shared = {"base": False, "steps": args.steps, "workers": args.workers, "style": args.style}
        train(Job(recipe, generator, output, **shared | more))
    return Bundle.open(output)


def _read(labels: list[Label], bundle: Bundle, **decoding: Any) -> Pairs:
    reader = Reader(bundle.path, threads=1, **decoding)
    return [(label.text, reader.read(label.image, crop=True).text) for label in labels]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("maps", "handwriting"))
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("work", metavar="WORK", type=Path)
    parser.add_argument("--steps", type=int, default=1500, help="of each row, or of pre-training")
    parser.add_argument("--epochs", type=int, default=2, help="maps: of fine-tuning")
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=HANDWRITING_ROWS,
        default=list(HANDWRITING_ROWS),
        help="handwriting: the rows to print (default: all)",
    )
    options.add_generator_options(parser)
    arguments = parser.parse_args()
    options.import_keras()
    table = (maps_table if arguments.table == "maps" else handwriting_table)(arguments)
    header = next(table)
    for row in itertools.chain([header, ["---"] * len(header)], table):
        print("|", " | ".join(row), "|", flush=True)
