"""A small black-and-white copy of a page, with its printed rules told from its writing."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.config.page import PageSettings, RuleSettings
from kerasocr.geometry.bands import Band, to_xy
from kerasocr.geometry.reading_order import main_heading
from kerasocr.pipelines.page.lines import usual_height
from kerasocr.preprocess import Grey

_ONE_PIXEL_ROUND = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Ink:
    """The masks are 255 where they hold, and have `scale` times the size of the page."""

    writing: Grey  # what is darker than the paper round it, without rules and the sides of boxes
    walls: Grey  # the rules and sides that run across the lines of writing
    paper: Grey  # the grey level of the page without its marks
    scale: float
    height: float  # of the writing, in pixels of the masks
    heading: complex  # of the writing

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
        thick, boxes = cv2.dilate(marks, _ONE_PIXEL_ROUND), _box_outlines(marks, height, settings)
        along, across = (
            _straight(thick, direction * settings.min_length * height)
            | _straight(thick & boxes, direction * settings.min_box_width * height)
            for direction in (heading, 1j * heading)
        )
        return cls(marks & ~(along | across), across, paper, scale, height, heading)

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


def _box_outlines(marks: Grey, height: float, settings: RuleSettings) -> Grey:
    """The surroundings of each rectangular hole that is large enough to hold a character."""
    outlines = np.zeros_like(marks)
    contours, hierarchy = cv2.findContours(marks, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for i, contour in enumerate(contours):
        if hierarchy[0, i, 3] < 0:  # not a hole
            continue
        short, long = sorted(cv2.minAreaRect(contour)[1])
        if short > settings.min_box_width * height and long > settings.min_wall * height:
            hull = cv2.convexHull(contour)
            if cv2.contourArea(hull) > settings.box_fill * short * long:
                cv2.polylines(
                    outlines, [hull], True, 255, round(settings.max_thickness * height / 2) + 1
                )
    return outlines
