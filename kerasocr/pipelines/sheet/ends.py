"""Checking the ends of words, since a detector often stops short of a first or last letter."""

from functools import partial

from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import overlapping_pairs
from kerasocr.inference.recogniser import Reading
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.sheet.words import read_word

_Task = tuple[Candidate, bool, bool]  # a word, and whether to read beyond its start and its end


def check_ends(context: ReadContext, words: list[Candidate]) -> list[Candidate]:
    """Read words further out: capitals at both ends, and before a small first letter.

    The result either confirms a word, or rivals it with a longer one. An end at which another word
    stands is left alone. So is the end of a word in small letters, where a town's symbol often
    stands and would be read as one more.
    """
    reach = context.sheet.search.end_reach
    ends = [
        band.part(start, start + reach * band.height, 2)
        for band in (word.band for word in words)
        for start in (-reach * band.height, band.length)
    ]
    others = [word.band for word in words if len(word.reading.text) > 1]
    taken = {i for i, _ in overlapping_pairs(ends, others)}

    def is_open(i: int) -> bool:
        text, is_start = words[i // 2].reading.text, i % 2 == 0
        may_be_clipped = text.isupper() or (is_start and text[0].islower())
        return may_be_clipped and len(text) >= context.sheet.long_word and i not in taken

    checks = ((word, is_open(2 * i), is_open(2 * i + 1)) for i, word in enumerate(words))
    tasks = sorted((task for task in checks if any(task[1:])), key=_confidence)
    read_all = partial(context.each, lambda task: _read_further(context, *task))
    results = context.while_it_pays(read_all, tasks, _is_longer)
    return [word for _, found in results for word in found]


def _confidence(task: _Task) -> float:
    return task[0].reading.confidence


def _is_longer(task: _Task, found: list[Candidate]) -> bool:
    return any(word.reading.text != task[0].reading.text for word in found)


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
    return [longer] if _is_whole(context, word.reading, longer.reading) else []


def _is_whole(context: ReadContext, part: Reading, longer: Reading) -> bool:
    """Whether the longer reading is one word that gained plain letters, and not a town's symbol."""
    text, confidences = longer.text, longer.character_confidences
    start = text.find(part.text)
    gained = [*confidences[:start], *confidences[start + len(part.text) :]]
    well_cased = text.isupper() or not any(map(str.isupper, text[1:]))
    plain = min(gained, default=0) > context.sheet.search.end_confidence
    return start >= 0 and " " not in text and well_cased and plain
