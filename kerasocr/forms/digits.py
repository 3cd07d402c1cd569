"""A small classifier of single handwritten digits, for digits that stand apart or in cells.

The line recogniser knows thousands of characters and leans on context, which a number lacks. This
network gives a second opinion on each digit. `scripts/assets/train_digits.py` trains it.
"""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from kerasocr.decoding.lattice import Candidates, Lattice
from kerasocr.forms.decode import certain, joined
from kerasocr.forms.lines import glyphs, marks, trimmed
from kerasocr.inference.backends import Backend, open_network
from kerasocr.preprocess import Grey

MODEL = Path(__file__).parent / "assets" / "digits.tflite"
SIDE, _BODY = 28, 22  # pixels of the network's input, and of a digit's longer side within it
OTHER = 10  # the class of a character that is not a digit
_SMALLEST, _MAYBE_TWO, _SURELY_TWO = 0.45, 0.85, 1.5  # a digit's height or width, in line heights
_DIRT, _UNLIKELY = 0.2, -3.0  # the size of a speck, and the score of ignoring a larger mark
_FLAT = 10  # the width of a dash, in its own heights
_RAISED_POINT = -2.0  # the score of a point well above the baseline, against that of dirt
_PLAIN = -0.15  # the log-probability of a digit that leaves little doubt
_SLANTS = (-0.15, 0.2)  # at which a less plain digit is looked at again


def centred(ink: Grey) -> Grey:
    """Scale one character to the network's input. In both images, 0 is paper."""
    square = np.zeros((SIDE, SIDE), np.uint8)
    if not ink.any():
        return square
    height, width = (ink := trimmed(ink)).shape
    size = [max(1, round(side * _BODY / max(width, height))) for side in (width, height)]
    method = cv2.INTER_AREA if max(width, height) > _BODY else cv2.INTER_LINEAR
    body = cv2.resize(ink, size, interpolation=method)
    x, y = (SIDE - size[0]) // 2, (SIDE - size[1]) // 2
    square[y : y + size[1], x : x + size[0]] = body
    return cv2.convertScaleAbs(square, alpha=255 / max(1, int(square.max())))


def digit_lattice(piece: Sequence[Grey], seen: Collection[str], written: str) -> Lattice | None:
    """Return a frame per character of a line, or of its cells, if the characters stand apart.

    A mark that is not a digit may be any other character that the recogniser has `seen`. If it
    has read more characters than the line parts into, as `written`, then some of them touch.
    """
    in_cells = len(piece) > 1
    placed = piece if in_cells else glyphs(trimmed(piece[0]))
    parts = [trimmed(part) for part in placed]
    if len(parts) == 1 and parts[0].shape[1] > _FLAT * len(parts[0]):  # a dash for "none"
        return certain("-")
    height = max(map(len, parts), default=0)
    others = sorted(character for character in seen if character and not character.isdecimal())
    signs = {*".,-", *(character for character in others if not character.isalpha())}
    frames: list[Candidates] = []
    digits = 0
    for i, part in enumerate(parts):
        if len(part) < _SMALLEST * height:  # a point, a comma, a hyphen or dirt
            is_dirt = max(part.shape) < _DIRT * height
            chances = dict.fromkeys(signs, 0.0) | {"": 0.0 if is_dirt else _UNLIKELY}
            if not in_cells and i and _is_raised(placed[i], placed[i - 1]):
                chances |= dict.fromkeys(".,", chances[""] + _RAISED_POINT)
            frames.append([*chances.items(), *((str(digit), _UNLIKELY) for digit in range(10))])
            continue
        found = [classify(part)] if in_cells else _one_or_two(part, height)
        if not found:
            return None
        digits += len(found)
        for scores in found:
            frames.append([(str(digit), scores[digit]) for digit in range(10)])
            chances = dict.fromkeys(others, scores[OTHER])
            if "/" in written and not in_cells:  # the classifier takes a slash for a 1
                chances["/"] = max(scores[1], scores[OTHER])
            frames[-1] += chances.items()
    touching = sum(not character.isalpha() for character in written) > len(frames)
    if not in_cells and (touching or sum(map(str.isdecimal, written)) > digits):
        return None
    return joined({0: sorted(frame, key=lambda c: (-c[1], c[0]))} for frame in frames) or None


def _is_raised(mark: Grey, before: Grey) -> bool:
    """Whether a mark ends above the lowest third of the character before it."""
    own, other = (np.flatnonzero(marks(ink).any(1)) for ink in (mark, before))
    return bool(own[-1] < other[-1] - np.ptp(other) / 3)


def _one_or_two(ink: Grey, height: int) -> list[np.ndarray]:
    """The scores of one character, or of two digits that touch. Nothing if that is unclear."""
    whole, width = classify(ink), ink.shape[1]
    is_plain = whole[:OTHER].max() > _PLAIN
    if width < (_SURELY_TWO if is_plain else _MAYBE_TWO) * height:
        return [whole]
    cuts = (round(share * width) for share in (0.35, 0.43, 0.5, 0.57, 0.65))
    pairs = ((ink[:, :cut], ink[:, cut:]) for cut in cuts)
    halves = max(pairs, key=lambda pair: sum(_scores(half)[:OTHER].max() for half in pair))
    best = [classify(half) for half in halves]
    is_plain = min(scores[:OTHER].max() for scores in best) > _PLAIN
    if is_plain and width < 2 * height:
        return best
    return [whole] if width < _SURELY_TWO * height else []


def classify(ink: Grey) -> np.ndarray:
    """Return the log-probabilities of the ten digits and of `OTHER`."""
    scores = _scores(ink)
    if scores.max() > _PLAIN:
        return scores
    padded = np.pad(ink, [(0, 0), (len(ink) // 3,) * 2])
    shears = (np.array([(1, slant, -slant * len(ink) / 2), (0, 1, 0)]) for slant in _SLANTS)
    scores += sum(_scores(cv2.warpAffine(padded, shear, padded.shape[::-1])) for shear in shears)
    scores /= 1 + len(_SLANTS)
    return scores - np.logaddexp.reduce(scores)


def _scores(ink: Grey) -> np.ndarray:
    output = _network()(centred(ink))
    logits = output.scale * output.values.astype(float)
    return logits - np.logaddexp.reduce(logits)


@cache
def _network() -> Backend:
    return open_network(MODEL, "digits")
