"""The few classes of each frame that matter, and the paths through them.

A dense softmax would cost more than the rest of decoding. The matrix is only compared with its
row maxima, in its own type; everything after that works on the candidates that are left.
"""

import math
from itertools import groupby
from operator import itemgetter

import numpy as np

Candidates = list[tuple[str, float]]  # character ("" for the blank) and log-probability, best first
Lattice = dict[int, Candidates]  # by frame; a run of one certain class keeps its first frame only

_log_prob = itemgetter(1)


def build_lattice(
    logits: np.ndarray,
    scale: float,
    labels: np.ndarray,
    allowed: np.ndarray | None,
    margin: float,
    max_candidates: int,
) -> Lattice:
    """Keep the `allowed` classes that are within `margin` of the best such class of their frame.

    `logits` is (frames, classes), int8 or float, and `labels` holds each class's character.
    """
    peaks, frames, classes, scores = _near_peak(logits, scale, margin)
    log_totals = np.log(np.bincount(frames, np.exp(scores)))
    if allowed is not None:
        # Still normalised over every class, so a character that is forced stays improbable.
        allowed_peaks, frames, columns, scores = _near_peak(logits[:, allowed], scale, margin)
        log_totals += (peaks.astype(float) - allowed_peaks) * scale
        classes = allowed[columns]

    log_probs = scores - log_totals[frames]
    pairs = list(zip(labels[classes].tolist(), log_probs.tolist(), strict=True))

    lattice: Lattice = {}
    start, previous = 0, None
    for frame, count in enumerate(np.bincount(frames).tolist()):
        candidates = pairs[start : start + count]
        if count > 1:
            candidates.sort(key=_log_prob, reverse=True)
            del candidates[max_candidates:]
        if candidates != previous or candidates[0][1] < 0:
            lattice[frame] = candidates
        start, previous = start + count, candidates
    return lattice


def _near_peak(
    logits: np.ndarray, scale: float, margin: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's best logit, then the frame, class and relative logit of each class near it."""
    peaks = logits.max(axis=1)
    gaps = (peaks[:, None] - logits).ravel()
    limit = margin / scale
    if gaps.dtype == np.int8:  # a gap over 127 wraps round, and reads true as unsigned
        gaps, limit = gaps.view(np.uint8), int(min(limit, 255))
    (near,) = (gaps <= limit).nonzero()
    frames, classes = np.divmod(near, logits.shape[1])
    return peaks, frames, classes, gaps[near].astype(float) * -scale


def best_path(lattice: Lattice) -> str:
    """The greedy reading."""
    path = [candidates[0][0] for candidates in lattice.values()]
    return "".join([character for character, _ in groupby(path)])


def align(lattice: Lattice, text: str) -> tuple[float, tuple[float, ...], tuple[int, ...]]:
    """The CTC log-probability of a text in the lattice, and each character's peak and its frame.

    This is the forward algorithm over the states that a path can reach, usually one or two.
    """
    labels: list[str | None] = [""] * (2 * len(text) + 1)  # odd states are characters
    labels[1::2] = text
    last = len(labels) - 1
    labels += [None, None]

    # For each state, its log-probability and a linked list of its heaviest path's characters.
    paths: dict[int, tuple[float, tuple | None]] = {0: (0.0, None)}
    for frame, candidates in lattice.items():
        earlier, paths = paths, {}
        for state, (score, trail) in earlier.items():
            for character, log_prob in candidates:
                if character == labels[state]:
                    target = state
                elif character == labels[state + 1]:
                    target = state + 1
                elif character == labels[state + 2]:  # skips a blank; a repeat was caught above
                    target = state + 2
                else:
                    continue
                path = score + log_prob, (trail, target, frame, log_prob) if character else trail
                paths[target] = _merge(paths[target], path) if target in paths else path

    unreached = (-math.inf, None)
    score, trail = _merge(paths.get(last, unreached), paths.get(last - 1, unreached))
    peaks, frames = [-math.inf] * len(text), [0] * len(text)
    while trail:
        trail, state, frame, log_prob = trail
        if log_prob >= peaks[state // 2]:
            peaks[state // 2], frames[state // 2] = log_prob, frame
    return min(score, 0.0), tuple(map(math.exp, peaks)), tuple(frames)


def _merge(
    a: tuple[float, tuple | None], b: tuple[float, tuple | None]
) -> tuple[float, tuple | None]:
    """Add two paths' probabilities, and keep the trail of the heavier."""
    if a[0] < b[0]:
        a, b = b, a
    return a[0] + math.log1p(math.exp(b[0] - a[0])), a[1]
