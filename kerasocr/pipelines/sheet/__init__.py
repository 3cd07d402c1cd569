"""Reading a map sheet: find words at two scales, read and mend them, and link them into labels."""

import re
from bisect import bisect
from functools import partial

import cv2
import numpy as np

from kerasocr.geometry.bands import Band, bridge
from kerasocr.geometry.neighbours import alike, chains, close_pairs, step_between
from kerasocr.geometry.rectify import Margins
from kerasocr.inference.detector_maps import Detection, DetectorMaps
from kerasocr.inference.recogniser import Reading, evidence
from kerasocr.pipelines.context import Candidate, ReadContext
from kerasocr.pipelines.orientation import Found
from kerasocr.pipelines.sheet.merge import WORD_MARGINS, merge_spaced, merge_touching

# Each scale of the image, and the capital heights in pixels that are taken from it.
_LEVELS = {1.0: (5, 60), 0.25: (42, 300)}
_OUTLINE = Margins(above=0.18, below=0.22, beyond=0.12)

_SURE_DIRECTION = 0.75
_MIN_SCORE = 0.68  # of the detector
_MIN_MERIT = 0.1  # a letter
_MIN_LINK = 0.45
_CENTRED, _CENTRED_BONUS = 0.2, 0.4  # heights; the lines of a label are often centred
_ONE_CORE = 0.3  # heights; words this close were found as one, so the maps show no link
# The least confidence, times the detector's score, for a word of one, two and three letters.
# The shorter a reading, the more often it is a symbol.
_MIN_BELIEF = (0.65, 0.45, 0.3)

_WORD_BREAK = re.compile(
    r"""[ ]+
    | (?<=[a-z]{3})(?<!aint)(?=[A-Z][a-z]{2})  # LakeCity, but not MacLeod
    | (?<=[A-Za-z]\.)(?=[A-Z][A-Za-z]{2}|\d)  # St.Paul, No.5
    | (?<=[A-Za-z]{2}[.,])(?=[A-Z\d])
    | (?<=[A-Za-z]{3})(?=\d)  # Pier3
    """,
    re.VERBOSE,
)


def read_sheet(context: ReadContext) -> Found:
    levels = [context.detector.predict(context.image, scale, context.map) for scale in _LEVELS]
    regions = (
        region
        for maps, (lowest, highest) in zip(levels, _LEVELS.values(), strict=True)
        for region in maps.regions()
        if lowest <= region.band.height <= highest and region.score > _MIN_SCORE
    )
    candidates = _without_repeats(list(context.each(partial(_read_region, context), regions)))
    candidates = merge_spaced(context, merge_touching(context, candidates))
    candidates = list(filter(_may_be_text, context.each(partial(_split, context), candidates)))
    labels = [label for label in _link(candidates, levels) if any(map(_is_text, label))]
    labels.sort(key=lambda label: label[0].band.middle.imag)
    return Found(
        [
            context.item(candidate, _OUTLINE, i)
            for i, label in enumerate(labels)
            for candidate in label
        ]
    )


def _read_region(context: ReadContext, region: Detection) -> list[Candidate]:
    """Read the other way too, unless the detector is sure that the word runs to the right."""
    band = region.band
    if region.direction_confidence < _SURE_DIRECTION and band.direction.real < -0.3:
        band = band.reversed()
    reading = context.read(band, WORD_MARGINS)
    doubtful = region.direction_confidence < _SURE_DIRECTION or band.direction.real < 0.3
    missed = not reading.text and region.score > 0.85 and band.length > 2.5 * band.height
    if missed or (doubtful and (not reading.text or reading.confidence < 0.95)):
        other = context.read(band.reversed(), WORD_MARGINS)
        if evidence(other) > evidence(reading) + 0.4 * (1 + band.direction.real):
            band, reading = band.reversed(), other
    return [Candidate(band, reading, region.score)] if reading.text else []


def _split(context: ReadContext, candidate: Candidate) -> list[Candidate]:
    """Part words that were found as one."""
    band, breaks = candidate.band, _breaks(candidate.reading)
    if not breaks:
        return [candidate]
    margin = WORD_MARGINS.beyond * band.height
    places = [place * (band.length + 2 * margin) - margin for place in candidate.reading.places]
    cuts = [(places[start - 1] + places[end]) / 2 for start, end in breaks]
    starts = [0, *(cut + margin / 2 for cut in cuts)]
    stops = [*(cut - margin / 2 for cut in cuts), band.length]
    parts = [band.part(a, b) for a, b in zip(starts, stops, strict=True) if a < b]
    return [Candidate(part, context.read(part, WORD_MARGINS), candidate.score) for part in parts]


def _breaks(reading: Reading) -> list[tuple[int, int]]:
    """The spans of the text that lie between words: by its spelling, or else by the network."""
    text = reading.text
    after_gaps = sorted({bisect(reading.places, place) for place in reading.possible_spaces})
    return [match.span() for match in _WORD_BREAK.finditer(text)] or [
        (i, i)
        for i in after_gaps
        # Before a small letter, it is more often a letter that has not printed.
        if 0 < i < len(text) and text[i - 1] != "-" and (text[i].isupper() or text[i].isdigit())
    ]


def _without_repeats(candidates: list[Candidate]) -> list[Candidate]:
    """Where both scales saw one word, keep it whole or in its pieces, whichever reads better."""
    bands = [candidate.band for candidate in candidates]
    middles, reaches = [b.middle for b in bands], [(b.length + b.height) / 2 for b in bands]
    covered: dict[int, set[int]] = {}
    for i, j in close_pairs(middles, middles, reaches):
        if 0.5 < bands[i].height / bands[j].height < 2 and _covers(bands[i], bands[j]):
            covered.setdefault(i, set()).add(j)
    beaten: set[int] = set()
    for i in sorted(covered, key=lambda i: -bands[i].length):
        if i not in beaten and (pieces := covered[i] - beaten):
            whole = evidence(candidates[i].reading) > sum(
                evidence(candidates[j].reading) for j in pieces
            )
            beaten |= pieces if whole else {i}
    return [candidate for i, candidate in enumerate(candidates) if i not in beaten]


def _covers(first: Band, second: Band) -> bool:
    outline = first.outline().astype(np.float32)
    probes = second.part(0.25 * second.length, 0.75 * second.length).centre.tolist()
    return all(cv2.pointPolygonTest(outline, (p.real, p.imag), False) >= 0 for p in probes)


def _letters(candidate: Candidate) -> int:
    return sum(character.isalnum() or character == "&" for character in candidate.reading.text)


def _may_be_text(candidate: Candidate) -> bool:
    return _letters(candidate) > 0 and evidence(candidate.reading) > 0


def _is_text(candidate: Candidate) -> bool:
    """Whether a word is believable by itself. One such word vouches for the rest of its label."""
    letters = _letters(candidate)
    if letters > len(_MIN_BELIEF):  # a long word with one doubtful letter is still worth having
        return evidence(candidate.reading) > _MIN_MERIT * letters
    return candidate.reading.confidence * candidate.score > _MIN_BELIEF[letters - 1]


def _link(candidates: list[Candidate], levels: list[DetectorMaps]) -> list[list[Candidate]]:
    bands = [candidate.band for candidate in candidates]
    ends, starts = [band.centre[-1] for band in bands], [band.centre[0] for band in bands]
    middles = [band.middle for band in bands]
    beside = close_pairs(ends, starts, [5 * band.height for band in bands])
    below = close_pairs(middles, middles, [3 * band.height for band in bands])
    links = [
        (-strength, i, j)
        for i, j in {*beside, *below}
        if (strength := _link_strength(bands[i], bands[j], levels)) > _MIN_LINK
    ]
    return [[candidates[i] for i in chain] for chain in chains(len(candidates), links)]


def _link_strength(first: Band, second: Band, levels: list[DetectorMaps]) -> float:
    """The detector's say, if the second word is in line with the first or just below it."""
    if not alike(first, second, 1.25):
        return 0
    start, stop = bridge(first, second)
    link = partial(levels[first.height > _LEVELS[1.0][1]].link, start, stop)
    if start == first.middle:
        step = (stop - start) / (first.direction * first.height)
        slack = 1.5 + abs(first.length - second.length) / (2 * first.height)
        placed = 0.8 < step.imag < 2.4 and abs(step.real) < slack
        return placed and link() + _CENTRED_BONUS * (abs(step.real) < _CENTRED)
    if abs(step := step_between(first, second)) < _ONE_CORE:
        return 1
    return abs(step.imag) < 0.2 + 0.1 * step.real and link()
