"""From detections to words: which way each reads, where it ends, and where it divides."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import tee

from kerasocr.geometry.bands import Band
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.detector_maps import Detection
from kerasocr.inference.recogniser import Reading, evidence
from kerasocr.pipelines.context import Candidate, ReadContext

# A capital inside a word starts a new one, except in names such as MacLeod and d'Entrecasteaux.
_NAME_PREFIX = re.compile(r"(?<![^\W\d])(Ma?c|Fitz|D[aeiu]|Des|Del|L[ae]|V[ao]n|Saint)$")
_WORD_BREAK = re.compile(
    r"""[ ]+
    | (?<=[a-z]{3})(?=[A-Z][a-z]{2})  # LakeCity
    | (?<=[A-Za-z]\.)(?=[A-Z][A-Za-z]{2}|\d)  # St.Paul, No.5
    | (?<=\b[A-Z]\.)(?=[A-Z][a-z])  # M.Ojo
    | (?<=[A-Za-z]{2}[.,])(?=[A-Z\d])
    | (?<=[A-Za-z]{3})(?=\d)  # Pier3
    """,
    re.VERBOSE,
)


def read_detections(context: ReadContext, detections: Iterable[Detection]) -> list[Candidate]:
    """The words of the detections. They may overlap, where one can be read in several ways.

    Each is first read to the right. If that leaves a doubt, it is read the other way too. Most
    sheets have no level word upside down, so for those words this goes on only while it pays.
    """
    settings = context.sheet.search
    words = read_words(context, ((_rightwards(each), each.score) for each in detections))

    def other_way(indices: list[int]) -> Iterator[Candidate]:
        turned = ((words[i].band.reversed(), words[i].score) for i in indices)
        for i, other in zip(indices, read_words(context, turned), strict=True):
            margin = settings.reversal_margin * (1 + words[i].band.direction.real)
            is_better = evidence(other.reading) > evidence(words[i].reading) + margin
            yield other if is_better else words[i]

    def pays(i: int, word: Candidate) -> bool:
        return word is not words[i] and bool(word.reading.text) and _is_settled(context, word)

    doubtful = [i for i, word in enumerate(words) if not _is_settled(context, word)]
    steep = [i for i in doubtful if words[i].band.direction.real <= settings.level]
    level = sorted(set(doubtful) - set(steep), key=lambda i: (-_unread(words[i]), i))
    better = dict(zip(steep, other_way(steep), strict=True))
    better.update(context.while_it_pays(other_way, level, pays))
    return _with_parts(context, [better.get(i, word) for i, word in enumerate(words)])


def read_words(context: ReadContext, found: Iterable[tuple[Band, float]]) -> list[Candidate]:
    """Read bands, each with its detector's score. The first are read while later ones are found."""
    to_read, to_keep = tee(found)
    readings = context.read_all((band for band, _ in to_read), Margins(*context.sheet.crop_margins))
    return [
        Candidate(band, reading, score)
        for reading, (band, score) in zip(readings, to_keep, strict=True)
    ]


def _rightwards(detection: Detection) -> Band:
    lean = detection.band.direction.real + detection.direction_confidence
    return detection.band if lean > 0 else detection.band.reversed()


def _is_settled(context: ReadContext, word: Candidate) -> bool:
    """Whether reading it the other way could not do better."""
    settings, band, text = context.sheet.search, word.band, word.reading.text
    if not text:  # the recogniser reads nothing upside down only if the word is long
        return band.length < settings.ambiguous_length * band.height
    unambiguous = len(text) > settings.ambiguous_length or band.direction.real > settings.level
    return unambiguous and word.reading.confidence > settings.direction_confidence


def _unread(word: Candidate) -> float:
    """About how many of its characters are not read, in so far as it is text at all."""
    return word.score * word.band.length / word.band.height - 2 * evidence(word.reading)


def _with_parts(context: ReadContext, words: list[Candidate]) -> list[Candidate]:
    """Part words that were found as one. Each part is also read by itself, as a rival."""
    whole, parts = [], []
    for word in words:
        if breaks := word_breaks(word.reading):
            parts += _split(context, word, breaks)
        else:
            whole.append(word)
    rivals = [] if context.fast else read_words(context, ((p.band, p.score) for p in parts))
    return whole + parts + rivals


def _split(context: ReadContext, word: Candidate, breaks: list[tuple[int, int]]) -> list[Candidate]:
    band = word.band
    margin = context.sheet.crop_margins[2] * band.height
    places = [place * (band.length + 2 * margin) - margin for place in word.reading.places]
    cuts = [(places[start - 1] + places[end]) / 2 for start, end in breaks]
    starts = [0, *(cut + margin / 2 for cut in cuts)]
    stops = [*(cut - margin / 2 for cut in cuts), band.length]
    firsts, lasts = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), None]
    parts = []
    for start, stop, first, last in zip(starts, stops, firsts, lasts, strict=True):
        if start < stop:
            part = band.part(start, stop)
            parts.append(Candidate(part, _excerpt(word.reading, slice(first, last)), word.score))
    return parts


def _excerpt(reading: Reading, span: slice) -> Reading:
    """Some characters of a reading. They bear its doubt in proportion to their own."""
    own = reading.character_confidences[span]
    doubts = [sum(1.01 - c for c in cs) for cs in (own, reading.character_confidences)]
    confidence = reading.confidence ** (doubts[0] / doubts[1])
    return Reading(reading.text[span], confidence, own, (), (), reading.vertical, ())


def word_breaks(reading: Reading) -> list[tuple[int, int]]:
    """The spans of the text that lie between words: by its spelling, or else by the network."""
    text = reading.text
    after_gaps = sorted({bisect(reading.places, place) for place in reading.possible_spaces})
    spans = [match.span() for match in _WORD_BREAK.finditer(text)] or [
        (i, i)
        for i in after_gaps
        # Before a small letter, a gap is more often a letter that has not printed.
        if 0 < i < len(text) and (text[i].isupper() or text[i].isdigit())
    ]
    return [(start, end) for start, end in spans if start < end or not _is_bound(text[:start])]


def _is_bound(text: str) -> bool:
    """Whether what follows this text belongs to the same word, even if it is a capital."""
    return text.endswith(("-", "'")) or bool(_NAME_PREFIX.search(text))
