"""Finding which bands lie near each other, and chaining them."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from kerasocr.geometry.bands import Band

_BLOCK = 256  # points whose neighbours are sought at once, which bounds the memory


def close_pairs(
    ends: Sequence[complex], starts: Sequence[complex], reaches: Sequence[float]
) -> Iterator[tuple[int, int]]:
    """The same as `near_pairs`, for the ends and starts of one list: i and j always differ."""
    return ((i, j) for i, j in near_pairs(ends, starts, reaches) if i != j)


def near_pairs(
    ends: Sequence[complex], starts: Sequence[complex], reaches: Sequence[float]
) -> Iterator[tuple[int, int]]:
    """Each (i, j) for which starts[j] lies within reaches[i] of ends[i]."""
    centres, points, reach = np.array(ends, complex), np.array(starts, complex), np.array(reaches)
    order = np.argsort(points.imag)
    points, rows = points[order], points.imag[order]
    firsts, lasts = (np.searchsorted(rows, centres.imag + side * reach) for side in (-1, 1))
    for block in range(0, len(centres), _BLOCK):
        first, last = firsts[block : block + _BLOCK], lasts[block : block + _BLOCK]
        # Pair each end with the points from `first` to `last`, whose rows are within its reach.
        counts = last - first
        own = np.repeat(np.arange(len(counts)), counts)
        other = np.arange(len(own)) + np.repeat(last - counts.cumsum(), counts)
        own += block
        near = np.abs(points[other] - centres[own]) <= reach[own]
        yield from zip(own[near].tolist(), order[other[near]].tolist(), strict=True)


def overlapping_pairs(inner: Sequence[Band], outer: Sequence[Band]) -> Iterator[tuple[int, int]]:
    """Each (i, j) where the middle of inner[i] lies on outer[j], and the two are of a like size."""
    middles = [band.middle for band in inner]
    reaches = [(band.length + band.height) / 2 for band in outer]
    for j, i in near_pairs([band.middle for band in outer], middles, reaches):
        band = outer[j]
        if (
            0.45 < inner[i].height / band.height < 2.2
            and band.distance(middles[i]) < band.height / 2
        ):
            yield i, j


def chains(count: int, links: Iterable[tuple[float, int, int]]) -> list[list[int]]:
    """Split range(count) into chains, taking links (cost, from, to) cheapest first."""
    by_first = {i: [i] for i in range(count)}
    by_last = dict(by_first)
    for _, i, j in sorted(links):
        if i in by_last and j in by_first and by_last[i] is not by_first[j]:
            chain = by_last.pop(i)
            chain += by_first.pop(j)
            by_last[chain[-1]] = chain
    return list(by_first.values())


def step_between(first: Band, second: Band) -> complex:
    """The step from the first band's end to the second's start, in heights.

    Its real part runs along the text, and its imaginary part downwards.
    """
    heading = first.headings[-1] + second.headings[0]
    step = (second.points[0] - first.points[-1]) * heading.conjugate()
    return step / ((abs(heading) + 1e-9) * (first.height + second.height) / 2)


def alike(first: Band, second: Band, ratio: float = 1.4) -> bool:
    """Whether two bands have about the same size and direction."""
    turn = (first.headings[-1] * second.headings[0].conjugate()).real
    return turn > 0.85 and 1 / ratio < first.height / second.height < ratio


def in_rows(
    bands: Sequence[Band], reach: float, ratio: float, follows: Callable[[int, int, complex], bool]
) -> list[list[int]]:
    """Chain bands that are alike, where one starts within `reach` heights of another's end.

    `follows` decides on each such pair, given their indices and the step between them.
    """
    ends, starts = [band.points[-1] for band in bands], [band.points[0] for band in bands]
    links = []
    for i, j in close_pairs(ends, starts, [reach * band.height for band in bands]):
        if alike(bands[i], bands[j], ratio):
            step = step_between(bands[i], bands[j])
            ahead = ((bands[j].middle - bands[i].middle) / bands[i].direction).real > 0
            if ahead and step.real > -0.6 and follows(i, j, step):
                links.append((abs(step), i, j))
    return chains(len(bands), links)


def join(bands: Sequence[Band]) -> Band:
    """One band that runs through several."""
    if len(bands) == 1:
        return bands[0]
    points = np.concatenate(
        [band.centre if band.length > 2 * band.height else [band.middle] for band in bands]
    )
    for end, band, side in ((0, bands[0], -1), (-1, bands[-1], 1)):
        if band.length <= 2 * band.height:  # a letter's own direction is too loose to follow
            outward = points[end] - points[end - side]
            tip = points[end] + outward / (abs(outward) + 1e-9) * band.length / 2
            points = np.insert(points, len(points) if end else 0, tip)
    places = np.concatenate([[0], np.cumsum(np.abs(np.diff(points)))])
    height = float(
        np.average([band.height for band in bands], weights=[band.length for band in bands])
    )
    count = min(16, 2 + int(places[-1] / height / 3))
    return Band(np.interp(np.linspace(0, places[-1], count), places, points), height)
