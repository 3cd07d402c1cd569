"""Linking words into labels, from their geometry, their lettering and their text.

Words are first linked into lines, and lines are then linked to the lines below them.
"""

import cmath
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from kerasocr.config.sheet import LinkSettings, LinkTerms
from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import chains, close_pairs, join, near_pairs, step_between
from kerasocr.pipelines.sheet.regression import log_odds, logit
from kerasocr.pipelines.sheet.terms import CLOSING, JOINING, OPENING, STREETS
from kerasocr.text import fold

_KEY = re.compile(r"([A-Za-z]|\d{1,3})[.)]")


class Word(NamedTuple):
    band: Band
    text: str


class Pair(NamedTuple):
    """Two words or lines, by index, of which the second may follow the first."""

    first: int
    second: int
    terms: LinkTerms


# Log-odds to add to a link between two words, given by index, from any other source.
Evidence = Callable[[int, int], float]


def link_words(
    words: Sequence[Word], settings: LinkSettings, evidence: Evidence = lambda i, j: 0.0
) -> list[list[int]]:
    """The indices of the words of each label, in reading order."""
    keys, beside = _legend_keys(words, settings), list(pairs_beside(words, settings))
    listed = keys | {j for i, j, terms in beside if i in keys and not terms.skips}
    pairs = (pair for pair in beside if pair.first not in keys)
    lines = best_chains(len(words), pairs, settings.beside, settings, evidence)
    pairs = (
        pair
        for pair in pairs_below(words, lines, settings)
        if lines[pair.first][-1] not in keys and lines[pair.second][0] not in listed
    )
    labels = best_chains(
        len(lines),
        pairs,
        settings.below,
        settings,
        lambda i, j: evidence(lines[i][-1], lines[j][0]),
    )
    return [[word for i in label for word in lines[i]] for label in labels]


def best_chains(
    count: int,
    pairs: Iterable[Pair],
    weights: LinkTerms,
    settings: LinkSettings,
    evidence: Evidence = lambda i, j: 0.0,
) -> list[list[int]]:
    """Chain `count` words or lines by their likely links, taking the most likely first."""
    least, links = logit(settings.min_probability), []
    hopeless = least - settings.detector[0] - settings.gazetteer
    for i, j, terms in pairs:
        if (odds := log_odds(weights, terms)) > hopeless and (
            odds := odds + evidence(i, j)
        ) > least:
            links.append((-odds, i, j))
    return chains(count, links)


def _legend_keys(words: Sequence[Word], settings: LinkSettings) -> set[int]:
    """The letters or numbers, such as "A." and "B.", that stand in a column before a list."""
    keys = [i for i, word in enumerate(words) if _KEY.fullmatch(word.text)]
    bands = [words[i].band for i in keys]
    middles, (across, down) = [band.middle for band in bands], settings.legend_step
    links = []
    for i, j in close_pairs(middles, middles, [down * band.height for band in bands]):
        step = (middles[j] - middles[i]) / bands[i].height
        if step.imag > 0 and abs(step.real) < across and words[keys[i]].text != words[keys[j]].text:
            links.append((step.imag, i, j))
    columns = chains(len(keys), links)
    return {keys[i] for column in columns if len(column) >= settings.legend_keys for i in column}


def pairs_beside(words: Sequence[Word], settings: LinkSettings) -> Iterator[Pair]:
    """The pairs of words that stand in one line."""
    bands = [word.band for word in words]
    ends, starts = [band.points[-1] for band in bands], [band.points[0] for band in bands]
    steps = {}
    for i, j in close_pairs(ends, starts, [settings.reach * band.height for band in bands]):
        step = step_between(bands[i], bands[j])
        slack = settings.drift[0] + settings.drift[1] * step.real
        if (
            step.real > -settings.overlap
            and abs(step.imag) < slack
            and _may_link(bands[i], bands[j], settings)
        ):
            steps[i, j] = max(0, step.real), abs(step.imag) / slack
    words, clearance = _with_saints(words, steps, settings), _Clearance(words, settings)
    followed, preceded = set(), set()
    for (i, j), (gap, misalignment) in sorted(steps.items(), key=lambda entry: entry[1]):
        spacing = max(1, min(_pitch(words[k]) / bands[k].height for k in (i, j)))
        skips = i in followed or j in preceded
        yield Pair(
            i,
            j,
            _terms(
                words[i],
                words[j],
                math.log1p(gap / spacing),
                clearance.of(i, j, {i, j}),
                misalignment,
                skips=skips,
            ),
        )
        if misalignment < settings.in_the_way:
            followed.add(i)
            preceded.add(j)


def pairs_below(
    words: Sequence[Word], lines: Sequence[list[int]], settings: LinkSettings
) -> Iterator[Pair]:
    """The pairs of lines of which the second stands below the first."""
    bands = [join([words[i].band for i in line]) for line in lines]
    middles, clearance = [band.middle for band in bands], _Clearance(words, settings)
    reaches = [band.length / 2 + 2 * settings.line_pitch[1] * band.height for band in bands]
    for i, j in close_pairs(middles, middles, reaches):
        upper, lower = bands[i], bands[j]
        height = (upper.height + lower.height) / 2
        step = (lower.middle - upper.middle) / (upper.direction * height)
        overlaps = abs(step.real) < (upper.length + lower.length) / (2 * height)
        pitched = settings.line_pitch[0] < step.imag < settings.line_pitch[1]
        if overlaps and pitched and _may_link(upper, lower, settings):
            overhang = (upper.length - lower.length) / (2 * height)
            indent = min(abs(step.real + side * overhang) for side in (-1, 0, 1))
            ends = words[lines[i][-1]], words[lines[j][0]]
            offsets = math.log1p(abs(step.real)), math.log1p(indent)
            clear = clearance.of(lines[i][-1], lines[j][0], {*lines[i], *lines[j]})
            yield Pair(i, j, _terms(*ends, step.imag, clear, *offsets))


def _with_saints(
    words: Sequence[Word], steps: dict[tuple[int, int], tuple[float, float]], settings: LinkSettings
) -> list[Word]:
    """Write "Ste" for each "St." that a word follows closely, since that is not a street."""
    saints = {
        i
        for (i, _), (gap, _) in steps.items()
        if gap < settings.space and fold(words[i].text, "word") == "st"
    }
    return [
        w._replace(text=w.text[:2] + "eE"[w.text.isupper()]) if i in saints else w
        for i, w in enumerate(words)
    ]


class _Clearance:
    """Tells how far two words stand from any other name. On a bare sheet, labels spread wider."""

    def __init__(self, words: Sequence[Word], settings: LinkSettings) -> None:
        self._reach = settings.reach
        names = [i for i, w in enumerate(words) if len(w.text) > 2 and w.text[0].isalpha()]
        self._near: list[list[tuple[float, int]]] = [[] for _ in words]
        middles = [word.band.middle for word in words]
        reaches = [self._reach * word.band.height for word in words]
        for i, n in near_pairs(middles, [middles[j] for j in names], reaches):
            j = names[n]
            self._near[i].append((abs(middles[i] - middles[j]) / words[i].band.height, j))
        for near in self._near:
            near.sort()

    def of(self, first: int, second: int, own: set[int]) -> float:
        """The logarithm of the distance, in heights, to the nearest name that is not in `own`."""
        nearest = (
            next((distance for distance, j in self._near[i] if j not in own), self._reach)
            for i in (first, second)
        )
        return math.log1p(min(nearest))


def _may_link(first: Band, second: Band, settings: LinkSettings) -> bool:
    similar = 1 / settings.size_ratio < first.height / second.height < settings.size_ratio
    return similar and _turn(first, second) < settings.max_turn


def _turn(first: Band, second: Band) -> float:
    return abs(cmath.phase(second.headings[0] * first.headings[-1].conjugate()))


def _pitch(word: Word) -> float:
    return word.band.length / (len(word.text) + 0.5)


def _terms(
    first: Word,
    second: Word,
    gap: float,
    clearance: float,
    misalignment: float,
    indent: float = 0,
    skips: bool = False,
) -> LinkTerms:
    before, after = texts = first.text, second.text
    left, right = fold(before, "word"), fold(after, "word")
    joined = left in JOINING or before.endswith(("-", "&"))
    expects_more = joined or left in OPENING
    continues = right in JOINING or right in CLOSING or (after[:1].islower() and len(right) > 1)
    strung = (
        joined
        or right in JOINING
        or (left in STREETS and left in OPENING)
        or (right in STREETS and right in CLOSING)
    )
    cases = {text.isupper() for text in texts if sum(map(str.isalpha, text)) > 1}
    return LinkTerms(
        bias=1,
        gap=gap,
        misalignment=misalignment,
        indent=indent,
        turn=_turn(first.band, second.band),
        size=abs(math.log(first.band.height / second.band.height)),
        pitch=abs(math.log(_pitch(first) / _pitch(second))),
        other_case=len(cases) > 1,
        numbers=left.isdigit() + right.isdigit(),
        letters=sum(len(text) == 1 and text.isalpha() for text in texts),
        expects_more=expects_more,
        continues=continues,
        bound_gap=gap * (expects_more or continues),
        strung=strung,
        strung_gap=gap * strung,
        skips=skips,
        clearance=clearance,
        complete=left in CLOSING and not continues,
        fresh=right in OPENING and not joined,
    )
