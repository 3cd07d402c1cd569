"""Measures of recognition, over pairs of a label and a reading."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from kerasocr.text import Unit, fold, normalise

Pairs = Sequence[tuple[str, str]]


def character_accuracy(label: str, reading: str) -> float:
    """Return the share of the label's positions that hold the right character.

    This is the measure of the map paper.

    >>> character_accuracy("hello", "hilo")
    0.4
    """
    right = sum(a == b for a, b in zip(label, reading, strict=False))
    return right / len(label) if label else float(not reading)


def score(pairs: Pairs, unit: Unit) -> dict[str, float]:
    """Return the scores by name. `exact` counts case and punctuation, and the others use `fold`."""
    folded = [(fold(label, unit), fold(reading, unit)) for label, reading in pairs]
    wrong = sum(label != reading for label, reading in folded) / len(pairs)
    edits = sum(Levenshtein.distance(*pair) for pair in folded)
    return {
        "accuracy": 1 - wrong,
        "exact": sum(normalise(a) == normalise(b) for a, b in pairs) / len(pairs),
        "characters": sum(character_accuracy(*pair) for pair in folded) / len(pairs),
        "ler": edits / max(1, sum(len(label) for label, _ in folded)),
        "ser": wrong,
    }
