"""Style images: crops of a map from which the text is erased."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.data_gen.degrade import levels
from kerasocr.data_gen.rng import random_square
from kerasocr.errors import InputError
from kerasocr.geometry.bands import Band
from kerasocr.inference.detector import Detector
from kerasocr.preprocess import MIN_CONTRAST, Grey

CROPS = 256  # in a style
SIDE = 96  # pixels of a crop

_LETTERING = 20  # pixels: the height of capitals in a recogniser's input
_WINDOW, _WINDOWS = 1024, 4  # a large map is sampled in windows of this side, this many times
_FAINTEST_CORE = -3.0  # a logit; a word left behind does more harm than a symbol erased
_TALLEST = 45  # pixels; taller "words" are mostly coasts and roads
_BARE = 20.0  # the sigma of a crop's grey levels; below it, it shows too little


def erase_text(detector: Detector, scan: Grey) -> tuple[Grey, list[Band]]:
    """Return the scan with its words painted out, and the bands in which they stood."""
    bands = [
        region.band
        for scale in (1.5, 0.7)
        for region in detector.predict(scan, scale, map).regions(_FAINTEST_CORE)
        if region.score > 0.15 and region.band.height < _TALLEST
    ]
    mask = np.zeros_like(scan)
    for band in bands:
        cv2.fillPoly(mask, [band.outline(0.15, 0.3, 0.3).astype(np.int32)], 255)
    return cv2.inpaint(scan, mask, 2, cv2.INPAINT_TELEA), bands


def style_crops(maps: Sequence[Path], count: int, rng: np.random.Generator) -> np.ndarray:
    """Cut about `count` random crops, evenly from the maps, at a recogniser's input scale.

    Those that are painted over least are preferred.
    """
    detector = Detector.of(Bundle.open("maps"))
    crops = []
    for path in maps:
        scan = images.load(path)
        if min(scan.shape) < 2 * SIDE:
            raise InputError(f"{path}: a map must be at least {2 * SIDE} pixels on each side")
        count_of_windows = min(_WINDOWS, max(1, scan.size // _WINDOW**2))
        windows = [
            _clean(detector, random_square(scan, _WINDOW, rng)) for _ in range(count_of_windows)
        ]
        wanted = max(1, count // len(maps))
        tried = (random_square(windows[i % len(windows)], SIDE, rng) for i in range(20 * wanted))
        inked = [crop for crop in tried if crop[..., 0].std() > _BARE]
        if not inked:
            raise InputError(f"{path}: shows nothing but text and bare paper")
        crops += sorted(inked[: 3 * wanted], key=lambda crop: crop[..., 1].sum())[:wanted]
    return np.stack(crops)[..., :1]


def _clean(detector: Detector, window: Grey) -> Grey:
    """Return the window without its text. A second channel marks what was painted over."""
    erased, bands = erase_text(detector, window)
    ink, paper = np.percentile(window, (0.5, 98))  # a recogniser sees full contrast, too
    gain = 255 / max(paper - ink, MIN_CONTRAST)
    erased = cv2.merge(
        [levels(erased, gain, 255 - gain * paper), cv2.compare(erased, window, cv2.CMP_NE)]
    )
    scale = _LETTERING / np.median([band.height for band in bands] or [_LETTERING])
    scale = float(np.clip(scale, 0.5, 2))
    return cv2.resize(erased, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
