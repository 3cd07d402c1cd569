"""From one detection to its words: which way it reads, where it ends, and where it divides."""

import re
from bisect import bisect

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


def read_word(context: ReadContext, band: Band, score: float) -> Candidate:
    return Candidate(band, context.read(band, Margins(*context.sheet.crop_margins)), score)


def read_detection(context: ReadContext, detection: Detection) -> list[Candidate]:
    """The words of a detection. They may overlap, where it can be read in more than one way."""
    return split(context, _read_either_way(context, detection))


def _read_either_way(context: ReadContext, detection: Detection) -> Candidate:
    """Read to the right first. Unless that settles it, read the other way too."""
    settings, band = context.sheet.search, detection.band
    lean = band.direction.real + detection.direction_confidence
    word = read_word(context, band if lean > 0 else band.reversed(), detection.score)
    reading, rightwards = word.reading, word.band.direction.real
    unambiguous = len(reading.text) > settings.ambiguous_length or rightwards > settings.level
    if reading.text and reading.confidence > settings.direction_confidence and unambiguous:
        return word
    if not reading.text and band.length < settings.ambiguous_length * band.height:
        return word  # the recogniser reads nothing upside down only if the word is long
    other = read_word(context, word.band.reversed(), detection.score)
    margin = settings.reversal_margin * (1 + rightwards)
    return other if evidence(other.reading) > evidence(reading) + margin else word


def split(context: ReadContext, word: Candidate) -> list[Candidate]:
    """Part words that were found as one. Each part is also read by itself, as a rival."""
    band, breaks = word.band, word_breaks(word.reading)
    if not breaks:
        return [word]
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
            parts += [] if context.fast else [read_word(context, part, word.score)]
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
