"""Making the blank pages of a form from its scans, which may be filled in."""

from collections.abc import Iterable

import cv2
import numpy as np

from kerasocr.forms.align import Blank, NoMatch, Overlay, match, scaled
from kerasocr.forms.ink import darkness, grown, printed
from kerasocr.preprocess import Grey

MAX_COPIES = 12  # of one page; more add nothing
_SAME_PAGE = 0.45  # the share of the first copy's ink, handwriting included, that another must show
_LEVEL = 0.3  # degrees; a page that is turned less is left as it is


def blank_pages(scans: Iterable[Grey]) -> list[tuple[Grey, int]]:
    """Return each different page among the scans, with the number of its copies.

    From several copies, only the ink that they share is kept.
    """
    pages: dict[Blank, tuple[Grey, list[Overlay]]] = {}
    for scan in scans:
        try:
            overlay = match(list(pages), scan, _SAME_PAGE)
        except NoMatch:
            level = levelled(scan)
            pages[Blank(level)] = level, []
        else:
            copies = pages[overlay.blank][1]
            copies += [overlay][: MAX_COPIES - len(copies) - 1]
    return [
        (_shared_ink(first, copies, image.shape) if copies else image, 1 + len(copies))
        for first, (image, copies) in pages.items()
    ]


def _shared_ink(first: Blank, copies: list[Overlay], shape: tuple[int, ...]) -> Grey:
    inks = np.array([darkness(first.image), *(copy.ink for copy in copies)])
    lacking = np.sum([grown(ink, 1) < 40 for ink in inks], axis=0)
    lacking -= np.sum([copy.visible == 0 for copy in copies], axis=0)
    shared = lacking <= (len(inks) > 5)  # one poor copy among many must not erase the print
    # Answers cross each other by chance, whereas print is a whole stroke in at least one copy.
    bar = np.ones((1, max(shared.shape) // 20 | 1), np.uint8)
    across, down = (
        cv2.morphologyEx(shared.view(np.uint8), cv2.MORPH_OPEN, k) for k in (bar, bar.T)
    )
    whole, off_rules = across | down, grown(across | down, 1) == 0
    for ink in inks:
        _, labels = cv2.connectedComponents(((ink > 40) & off_rules).view(np.uint8))
        share = np.bincount(labels.ravel(), shared.ravel()) / np.bincount(labels.ravel())
        whole |= (share > 0.85)[labels] & (labels > 0)
    ink = np.sort(inks, axis=0)[(len(inks) - 1) // 2] * (shared & grown(whole, 2))
    return cv2.resize(np.invert(ink), shape[::-1], interpolation=cv2.INTER_AREA)


def levelled(scan: Grey) -> Grey:
    """Turn a scan by up to five degrees, so that its rules and lines of print are level."""
    ys, xs = np.nonzero(printed(darkness(scaled(scan, 1000 / max(scan.shape))))[0])

    def sharpness(degrees: float) -> float:
        rows = ys - xs * np.tan(np.radians(degrees))
        return float(np.square(np.bincount((rows + 100.5).astype(int))).sum())

    degrees = max(sorted(np.arange(-50, 51) / 10, key=abs), key=sharpness)
    if abs(degrees) < _LEVEL:
        return scan
    matrix = cv2.getRotationMatrix2D((scan.shape[1] / 2, len(scan) / 2), degrees, 1)
    return cv2.warpAffine(
        scan, matrix, scan.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    )
