"""Print the text that a preset's n-gram is trained on."""

import argparse
import lzma
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from kerasocr.data_gen.handwriting.alphabet import ALPHABET
from kerasocr.data_gen.handwriting.form_text import FormFields
from kerasocr.data_gen.handwriting.text import JapaneseText, tidy
from kerasocr.data_gen.maps.text import MapText
from kerasocr.data_gen.rng import Rng
from kerasocr.utils.files import read_text

MAX_CORPUS = 6_000_000  # characters; a larger corpus is sampled, so that its subject does not rule
WORDS_PER_LIST = 600_000  # on top of one of each, shared by the square root of their frequency
PARTICLES = ("", "", *"のののをにはがとでもな、")
_UNWRITABLE = re.compile(f"[^{re.escape(ALPHABET)}]+")


def maps(random: Rng, paths: list[Path], scale: float) -> Iterator[str]:
    """The generator's own text, so that numbers, capitals and stops have their due share."""
    text = MapText(paths)
    return (text(random) for _ in range(round(2_500_000 * scale)))


def handwriting(random: Rng, paths: list[Path], scale: float) -> Iterator[str]:
    """Prose, with dictionary words, form fields and symbols for what prose lacks."""
    for path in paths:
        texts = _words(random, path, scale) if ".tsv" in path.suffixes else _prose(random, path)
        for text in texts:
            yield from _UNWRITABLE.split(tidy(text))
    fields, mixed = FormFields(), JapaneseText(paths[:1], ALPHABET)
    yield from (fields(random) for _ in range(round(300_000 * scale)))
    yield from (mixed.prose_with_insert(random, 12) for _ in range(round(120_000 * scale)))


def _lines(path: Path) -> list[str]:
    text = lzma.decompress(path.read_bytes()).decode() if path.suffix == ".xz" else read_text(path)
    return text.splitlines()


def _prose(random: Rng, path: Path) -> Iterable[str]:
    lines = _lines(path)
    share = MAX_CORPUS / sum(map(len, lines))
    return (line for line in lines if random.chance(share))


def _words(random: Rng, path: Path, scale: float) -> Iterator[str]:
    """The words of a table of words and frequencies, each between two particles."""
    words, frequencies = zip(*(line.split("\t") for line in _lines(path)), strict=True)
    odds = np.sqrt(np.array(frequencies, float))
    counts = 1 + random.numpy.multinomial(round(WORDS_PER_LIST * scale), odds / odds.sum())
    for word, count in zip(words, counts.tolist(), strict=True):
        for _ in range(count):
            yield random.choice(PARTICLES) + word + random.choice(PARTICLES)


if __name__ == "__main__":
    sources = {"maps": maps, "handwriting": handwriting}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", choices=sources)
    parser.add_argument("paths", type=Path, nargs="+", help="corpora, word lists or WORDS.tsv.xz")
    parser.add_argument("--scale", type=float, default=1, help="of the amount of generated text")
    args = parser.parse_args()
    for line in sources[args.preset](Rng(np.random.default_rng(0)), args.paths, args.scale):
        print(line)
