"""A scan with a template laid over it, from which the patches of fields are cut."""

from typing import Protocol

import cv2
import numpy as np

from kerasocr.errors import InputError
from kerasocr.forms.align import Overlay
from kerasocr.forms.ink import Patch, darkness
from kerasocr.forms.template import Box, Template, corners
from kerasocr.forms.text_field import patch_without_blank
from kerasocr.preprocess import Grey

Window = tuple[slice, slice]

_SAME_SHAPE = 0.06  # the share by which a scan's aspect ratio may differ from the template's
_TALLEST_LINE = 0.07  # of a page's longer side; a higher field has room for several lines
_MISSING_PRINT = 0.5  # a field is hidden if this share of the print round it is missing


class Sheet(Protocol):
    """Boxes are in the template's pixels, and `margin` is in line heights."""

    def outline(self, box: Box) -> np.ndarray:
        """Return the four corners of a box on the scan."""

    def patch(self, box: Box, margin: float) -> Patch:
        """Return a box and its surroundings."""

    def blank(self, box: Box, margin: float) -> Grey | None:
        """Return the ink of the same patch on the blank form, if there is one."""

    def shown(self, box: Box) -> float:
        """Return the share of a box that the scan can be trusted to show."""

    def scaled(self, box: Box) -> Box:
        """Return a box in the pixels from which patches are cut."""


class AlignedSheet:
    """A scan that was aligned with the picture of its blank form."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay, self._blank = overlay, overlay.blank
        self._ink = cv2.subtract(overlay.ink, self._blank.shading)

    def outline(self, box: Box) -> np.ndarray:
        points = corners(self.scaled(box))[None]
        return cv2.perspectiveTransform(points, self._overlay.homography)[0]

    def patch(self, box: Box, margin: float) -> Patch:
        window, inner, line_height = _window(self.scaled(box), margin, self._ink.shape)
        return Patch(self._ink[window], self._blank.print[window], inner, line_height, slack=2)

    def blank(self, box: Box, margin: float) -> Grey:
        window, _, line_height = _window(self.scaled(box), margin, self._ink.shape)
        return darkness(self._blank.image[window], round(line_height))

    def shown(self, box: Box) -> float:
        overlay = self._overlay
        window, inner, line_height = _window(self.scaled(box), 0.25, self._ink.shape)
        expected = cv2.countNonZero(self._blank.print[window])
        if cv2.countNonZero(overlay.missing[window]) > _MISSING_PRINT * max(expected, line_height):
            return 0.5
        return float(overlay.visible[window][inner].mean())

    def scaled(self, box: Box) -> Box:
        return self._blank.scaled(box)


class PlainSheet:
    """A scan that is taken to lie as its template does, because the template has no image."""

    def __init__(self, template: Template, scan: Grey) -> None:
        self._scan, size = scan, np.array(scan.shape[::-1], float)
        self._scale = size / (template.size or size)
        if abs(self._scale[0] / self._scale[1] - 1) > _SAME_SHAPE:
            raise InputError("has not the shape of the template; is it turned or cropped?")
        for field in template.fields:
            if (self.outline(field.box) > size + 1).any():
                raise InputError(f"the field {field.name} lies outside the image")

    def outline(self, box: Box) -> np.ndarray:
        return corners(self.scaled(box))

    def patch(self, box: Box, margin: float) -> Patch:
        window, inner, line_height = _window(self.scaled(box), margin, self._scan.shape)
        return patch_without_blank(self._scan[window], inner, line_height)

    def blank(self, box: Box, margin: float) -> None:
        return None

    def shown(self, box: Box) -> float:
        return 1.0

    def scaled(self, box: Box) -> Box:
        return tuple(np.multiply(box, np.tile(self._scale, 2)).tolist())


def _window(box: Box, margin: float, shape: tuple[int, ...]) -> tuple[Window, Window, float]:
    """The box with its margin, the box within that, and the height of a line in the box."""
    line_height = min(*box[2:], max(80, _TALLEST_LINE * max(shape)))
    outer, inner = [], []
    for start, length, limit in (box[1], box[3], shape[0]), (box[0], box[2], shape[1]):
        first = min(round(start), limit - 1)
        last = max(first + 1, min(round(start + length), limit))
        before = min(first, round(margin * line_height))
        outer.append(slice(first - before, last + round(margin * line_height)))
        inner.append(slice(before, before + last - first))
    return (outer[0], outer[1]), (inner[0], inner[1]), line_height
