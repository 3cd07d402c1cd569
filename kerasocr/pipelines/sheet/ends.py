"""Checking the ends of words, since a detector often stops short of a first or last letter."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import starmap
from typing import NamedTuple

from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.inference.recogniser import Reading
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet.words import read_words


class _Check(NamedTuple):
    word: Candidate
    back: bool  # whether to read before its start
    on: bool  # whether to read beyond its end


def check_ends(context: ReadContext, words: list[Candidate]) -> list[Candidate]:
    """Read words further out: capitals at both ends, and before a small first letter.

    The result either confirms a word, or rivals it with a longer one. An end at which another word
    stands is left alone. So is the end of a word in small letters, where a town's symbol often
    stands and would be read as one more.
    """
    reach = context.sheet.search.end_reach
    doubted = [
        (i, at_end)
        for i, text in enumerate(word.reading.text for word in words)
        for at_end in (False, True)
        if len(text) >= context.sheet.long_word
        and (text.isupper() or (text[0].islower() and not at_end))
    ]

    def beyond(i: int, at_end: bool) -> Band:
        band = words[i].band
        start = band.length if at_end else -reach * band.height
        return band.part(start, start + reach * band.height, 2)

    others = [word.band for word in words if len(word.reading.text) > 1]
    taken = {doubted[n] for n, _ in overlapping_pairs(list(starmap(beyond, doubted)), others)}
    free = set(doubted) - taken
    checks = [
        _Check(words[i], (i, False) in free, (i, True) in free)
        for i in sorted({i for i, _ in free}, key=lambda i: (words[i].reading.confidence, i))
    ]
    results = context.while_it_pays(partial(_read_further, context), checks, _is_longer)
    return [word for _, word in results if word]


def _is_longer(check: _Check, word: Candidate | None) -> bool:
    return word is not None and word.reading.text != check.word.reading.text


def _read_further(context: ReadContext, checks: list[_Check]) -> Iterator[Candidate | None]:
    """For each check, yield its word confirmed, a longer word, or nothing."""

    def read(checks: Iterable[_Check]) -> list[Candidate]:
        return read_words(context, ((_extended(context, c), c.word.score) for c in checks))

    for check, longer in zip(checks, read(checks), strict=True):
        word = check.word
        before, found, after = longer.reading.text.partition(word.reading.text)
        gained = before[-1:].isalnum(), after[:1].isalnum()
        if not found:
            yield None
        elif not any(gained):
            yield word.with_confidence(min(word.reading.confidence, longer.reading.confidence))
        else:
            if gained != (check.back, check.on):
                (longer,) = read([_Check(word, *gained)])
            yield longer if _is_whole(context, word.reading, longer.reading) else None


def _extended(context: ReadContext, check: _Check) -> Band:
    band = check.word.band
    reach = context.sheet.search.end_reach * band.height
    return band.part(-reach * check.back, band.length + reach * check.on)


def _is_whole(context: ReadContext, part: Reading, longer: Reading) -> bool:
    """Whether the longer reading is one word that gained plain letters, and not a town's symbol."""
    text, confidences = longer.text, longer.character_confidences
    start = text.find(part.text)
    gained = [*confidences[:start], *confidences[start + len(part.text) :]]
    well_cased = text.isupper() or not any(map(str.isupper, text[1:]))
    plain = min(gained, default=0) > context.sheet.search.end_confidence
    return start >= 0 and " " not in text and well_cased and plain
