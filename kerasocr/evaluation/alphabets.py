"""Checking that a model can read the script that the labels are written in."""

import logging
from collections import Counter
from collections.abc import Sequence

from kerasocr.errors import InputError
from kerasocr.text import Unit, fold


def check_alphabet(texts: Sequence[str], alphabet: str, unit: Unit, model: str) -> None:
    """Warn of labels with characters that the model lacks, and refuse if it lacks most of them."""
    known = {folded for character in alphabet for folded in fold(character, unit)}
    characters = Counter(c for text in texts for c in text if fold(c, unit))
    unknown = Counter({c: n for c, n in characters.items() if not known >= set(fold(c, unit))})
    if not unknown:
        return
    examples = " ".join(character for character, _ in unknown.most_common(5))
    if unknown.total() > characters.total() / 2:
        hint = ", such as --model handwriting for Japanese" if unit == "word" else ""
        raise InputError(
            f"most characters of the labels, such as {examples}, are not in the alphabet of the "
            f"model {model}; choose another model{hint}"
        )
    affected = sum(not unknown.keys().isdisjoint(text) for text in texts)
    logging.getLogger("kerasocr").warning(
        f"{affected:,} of {len(texts):,} labels count as misread, since they have characters that "
        f"are not in the alphabet of the model {model}, such as {examples}"
    )
