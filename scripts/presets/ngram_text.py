"""Print the text that a preset's n-gram is trained on.

Usage: ngram_text.py maps WORD_LIST... | ngram_text.py handwriting CORPUS...
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kerasocr.data_gen.handwriting.alphabet import ALPHABET
from kerasocr.data_gen.handwriting.form_text import FormFields
from kerasocr.data_gen.handwriting.text import JapaneseText, tidy
from kerasocr.data_gen.maps.text import MapText
from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Rng
from kerasocr.utils.files import read_text


def maps(random: Rng, paths: list[Path]) -> Iterator[str]:
    """The generator's own text, so that numbers, capitals and stops have their due share."""
    text = MapText(paths)
    return (text(random) for _ in range(2_500_000))


def handwriting(random: Rng, paths: list[Path]) -> Iterator[str]:
    """Prose, with form fields, symbols and a dictionary for what prose lacks."""
    for path in paths:
        yield from map(tidy, read_text(path).splitlines())
    fields, mixed = FormFields(), JapaneseText(paths, ALPHABET)
    yield from (fields(random) for _ in range(300_000))
    yield from (mixed.prose_with_insert(random, 16) for _ in range(200_000))
    (words,) = load_lines(ASSETS / "japanese_text.npz", "words")
    for rank, word in enumerate(words):
        for _ in range(min(30, 150_000 // (rank + 1))):  # Zipf's law
            yield random.choice(words[:3000])[-1] + word + random.choice("のをにはがとでも、")


if __name__ == "__main__":
    source = {"maps": maps, "handwriting": handwriting}[sys.argv[1]]
    for line in source(Rng(np.random.default_rng(0)), list(map(Path, sys.argv[2:]))):
        print(line)
