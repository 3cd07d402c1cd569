"""An n-gram of what many labels have in common, which leaves out names and numbers.

Pruning an n-gram of all the text would not do: its alphabet, discounts and lower orders still
depend on what was pruned. Here only the counts of the kept n-grams enter the model.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from kerasocr.lm import storage
from kerasocr.lm.ngram import NGram
from kerasocr.lm.storage import END, MARKERS, START
from kerasocr.text import normalise

MIN_LABELS = 3  # different labels that must hold an n-gram for it to be kept
MIN_SHARE = 0.01  # of the labels, likewise: in a large set, one person is on many lines
_DISCOUNT = 0.75  # taken from each count, and given to the order below

Gram = tuple[str, ...]  # characters and markers


def train(labels: Iterable[str], order: int, general: NGram) -> NGram | None:
    """An n-gram of the labels' common text, or None if they have none.

    What the common text does not explain gets the character frequencies of `general`.
    """
    texts = [(MARKERS[START], *label, MARKERS[END]) for label in _different(labels)]
    counts = _common_counts(texts, order, max(MIN_LABELS, math.ceil(MIN_SHARE * len(texts))))
    if not (learnt := {gram[0] for gram in counts} - set(MARKERS)):
        return None
    counts[()] = sum(len(text) - 1 for text in texts)  # the start is never predicted
    return NGram(storage.pack(_estimate(counts, general, learnt)))


def _different(labels: Iterable[str]) -> list[str]:
    """Labels that differ only in numbers, case, spaces or punctuation count as one.

    >>> _different(["Ann Lee, 12", "ANN LEE 7", "Ann Leeds"])
    ['Ann Lee, 12', 'Ann Leeds']
    """
    different: dict[str, str] = {}
    for label in map(normalise, labels):
        letters = "".join(c for c in label.casefold() if c.isalpha() and not c.isnumeric())
        different.setdefault(letters, label)
    return list(different.values())


def _common_counts(texts: list[Gram], order: int, min_texts: int) -> dict[Gram, int]:
    """How often each n-gram occurs, if it is in enough texts and has no numeral of any script."""
    counts: dict[Gram, int] = {}

    def candidates(text: Gram, n: int) -> Iterator[Gram]:
        for gram in zip(*(text[i:] for i in range(n)), strict=False):
            if (n == 1 or gram[:-1] in counts) and not gram[-1].isnumeric():
                yield gram

    for n in range(1, order + 1):
        occurrences: Counter[Gram] = Counter()
        holders: Counter[Gram] = Counter()
        for text in texts:
            grams = list(candidates(text, n))
            occurrences.update(grams)
            holders.update(set(grams))
        counts |= {gram: occurrences[gram] for gram in holders if holders[gram] >= min_texts}
    return counts


def _estimate(counts: dict[Gram, int], general: NGram, learnt: set[str]) -> storage.Table:
    """Interpolated absolute discounting. The mass of all that was left out backs off."""
    characters = "".join(sorted({*general.characters, *learnt}))
    symbols = {token: i for i, token in enumerate([*MARKERS, *characters])}
    longer = (gram for gram in counts if len(gram) > 1)
    grams: list[Gram] = [(token,) for token in symbols]
    grams += sorted(longer, key=lambda gram: (len(gram), [symbols[token] for token in gram]))

    predicted = (gram for gram in grams if gram in counts and gram != (MARKERS[START],))
    own = {gram: (counts[gram] - _DISCOUNT) / counts[gram[:-1]] for gram in predicted}
    backoff = dict.fromkeys([(), *grams], 1.0)
    for gram, share in own.items():
        backoff[gram[:-1]] -= share

    probability: dict[Gram, float] = {}
    for gram in grams:
        if len(gram) > 1:
            lower = probability[gram[1:]]
        else:
            lower = math.exp(general.step(NGram.EMPTY, gram[0])[0])
        probability[gram] = own.get(gram, 0) + backoff[gram[:-1]] * lower

    rows = {gram: row for row, gram in enumerate([(), *grams], -1)}
    return storage.Table(
        characters,
        parent=np.array([rows[gram[:-1]] for gram in grams]),
        symbol=np.array([symbols[gram[-1]] for gram in grams]),
        log_prob=np.log([probability[gram] for gram in grams]),
        backoff=np.log([backoff[gram] for gram in grams]),
    )
