"""Checking the ends of words, since a detector often stops short of a first or last letter."""

from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet.words import read_word


def check_ends(context: ReadContext, words: list[Candidate]) -> list[Candidate]:
    """Read each word again, further out at each end where no other word stands.

    The result either confirms the word, or rivals it with a longer one.
    """
    reach = context.sheet.search.end_reach
    ends = [
        band.part(start, start + reach * band.height, 2)
        for band in (word.band for word in words)
        for start in (-reach * band.height, band.length)
    ]
    others = [word.band for word in words if len(word.reading.text) > 1]
    taken = {i for i, _ in overlapping_pairs(ends, others)}

    def check(i: int) -> list[Candidate]:
        return _read_further(context, words[i], 2 * i not in taken, 2 * i + 1 not in taken)

    return list(context.each(check, range(len(words))))


def _read_further(context: ReadContext, word: Candidate, back: bool, on: bool) -> list[Candidate]:
    def extended(back: bool, on: bool) -> Band:
        reach = context.sheet.search.end_reach * word.band.height
        return word.band.part(-reach * back, word.band.length + reach * on)

    longer = read_word(context, extended(back, on), word.score)
    before, found, after = longer.reading.text.partition(word.reading.text)
    gained = before[-1:].isalnum(), after[:1].isalnum()
    if not found:
        return []
    if not any(gained):
        return [word.with_confidence(min(word.reading.confidence, longer.reading.confidence))]
    if gained != (back, on):
        longer = read_word(context, extended(*gained), word.score)
    return [longer] if len(longer.reading.text.split()) == 1 else []
