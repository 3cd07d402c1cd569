"""A small black-and-white copy of a page, with its printed rules told from its writing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.config.page import PageSettings, RuleSettings
from kerasocr.geometry.bands import Band, to_xy
from kerasocr.geometry.neighbours import close_pairs
from kerasocr.geometry.reading_order import main_heading
from kerasocr.pipelines.page.lines import usual_height
from kerasocr.preprocess import Grey

_ONE_PIXEL_ROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Ink:
    """The masks are 255 where they hold, and have `scale` times the size of the page."""

    writing: Grey  # what is darker than the paper round it, without the rules
    rules: Grey  # long straight lines, and the sides of boxes
    walls: Grey  # those of the rules that run across the lines of writing
    combs: Grey  # those of the rules that frame a row of three or more equal boxes
    paper: Grey  # the grey level of the page without its marks
    scale: float
    height: float  # of the writing, in pixels of the masks

    @classmethod
    def of(cls, image: Grey, bands: Sequence[Band], page: PageSettings) -> "Ink":
        settings = page.rules
        height = usual_height(bands) if bands else page.default_height * max(image.shape)
        scale = min(1, page.best_height / height)
        size = [max(1, round(side * scale)) for side in image.shape[::-1]]
        small, height = cv2.resize(image, size, interpolation=cv2.INTER_AREA), height * scale
        side = 1 + 2 * max(1, round(settings.max_thickness * height / 2))
        paper = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
        darkness = cv2.subtract(paper, small)
        least = max(settings.min_darkness, settings.faint * _pen_darkness(darkness, settings))
        marks = cv2.threshold(darkness, least, 255, cv2.THRESH_BINARY)[1]

        heading = main_heading(bands)
        thick, (large, combs) = cv2.dilate(marks, _ONE_PIXEL_ROUND), _boxes(marks, height, settings)
        along, across = (
            _straight(thick, direction * settings.min_length * height)
            | _straight(thick & (large | combs), direction * settings.min_box[0] * height)
            for direction in (heading, 1j * heading)
        )
        rules = along | across
        return cls(marks & ~rules, rules, across, combs & rules, paper, scale, height)

    def scaled(self, band: Band) -> Band:
        """A band of the page, in pixels of the masks."""
        return Band(band.centre * self.scale, band.height * self.scale)


def _pen_darkness(darkness: Grey, settings: RuleSettings) -> float:
    """How dark the darker of the marks are."""
    marks = darkness[darkness > settings.min_darkness]
    return float(np.quantile(marks, 0.9)) if len(marks) else 0.0


def _straight(mask: Grey, stretch: complex) -> Grey:
    """The pixels that lie on a straight run with this direction and at least this length."""
    reach = np.rint(to_xy(np.array([stretch / 2]))[0]).astype(int)
    middle = np.abs(reach)
    kernel = np.zeros(2 * middle[::-1] + 1, np.uint8)
    cv2.line(kernel, (middle - reach).tolist(), (middle + reach).tolist(), 1)
    return cv2.morphologyEx(
        mask, cv2.MORPH_OPEN, kernel, borderType=cv2.BORDER_CONSTANT, borderValue=0
    )


def _boxes(marks: Grey, height: float, settings: RuleSettings) -> tuple[Grey, Grey]:
    """The outlines of boxes that are larger than a character, and of those that form a comb.

    A single box of a character's size could be the frame of a kanji, such as 国.
    """
    hulls, middles, sizes = [], [], []
    contours, hierarchy = cv2.findContours(marks, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for i, contour in enumerate(contours):
        if hierarchy[0, i, 3] >= 0:  # a hole
            middle, sides, _ = cv2.minAreaRect(contour)
            (short, long), hull = sorted(sides), cv2.convexHull(contour)
            is_roomy = short > settings.min_box[0] * height and long > settings.min_box[1] * height
            if is_roomy and cv2.contourArea(hull) > settings.box_fill * short * long:
                hulls.append(hull)
                middles.append(complex(*middle))
                sizes.append(np.array([short, long]))
    twins = Counter(
        i
        for i, j in close_pairs(middles, middles, [settings.comb_reach * size[0] for size in sizes])
        if np.allclose(sizes[i], sizes[j], rtol=settings.comb_tolerance)
    )
    large, combs = np.zeros_like(marks), np.zeros_like(marks)
    thickness = round(settings.max_thickness * height / 2) + 1
    for i, (hull, (_, long)) in enumerate(zip(hulls, sizes, strict=True)):
        if twins[i] >= 2 or long > settings.min_wall * height:
            cv2.polylines(combs if twins[i] >= 2 else large, [hull], True, 255, thickness)
    return large, combs
