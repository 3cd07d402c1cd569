"""Form templates: named regions of a page, and where they lie on one scan."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.forms.align import align
from kerasocr.preprocess import Grey
from kerasocr.utils.files import read_text

_SAME_SHAPE = 0.06  # the share by which a scan's aspect ratio may differ from the template's


@dataclass(frozen=True)
class Field:
    name: str
    box: tuple[float, ...]  # left, top, width, height
    charset: str | None = None

    @property
    def corners(self) -> np.ndarray:
        left, top, width, height = self.box
        return np.array(
            [(left, top), (left + width, top), (left + width, top + height), (left, top + height)],
            np.float32,
        )


@dataclass(frozen=True)
class Template:
    fields: tuple[Field, ...]
    size: tuple[float, ...] | None = None  # the width and height that the boxes refer to
    blank: Grey | None = None  # a picture of the form, which scans are aligned with

    @classmethod
    def load(cls, path: str | Path) -> "Template":
        text = read_text(path)
        try:
            stored = json.loads(text)
            fields = tuple(
                Field(**row | {"box": tuple(map(float, row["box"]))}) for row in stored["fields"]
            )
            size = tuple(map(float, stored["size"])) if "size" in stored else None
            picture = Path(path).parent / stored["image"] if "image" in stored else None
        except (ValueError, KeyError, TypeError) as error:
            expected = '{"fields": [{"name": ..., "box": [left, top, width, height]}, ...]}'
            raise InputError(f"{path}: expected {expected} ({error})") from None
        blank = images.load(picture) if picture else None
        template = cls(fields, size if blank is None else blank.shape[::-1], blank)
        if problem := template._problem():
            raise InputError(f"{path}: {problem}")
        return template

    def _problem(self) -> str | None:
        if not self.fields or len({str(field.name) for field in self.fields}) < len(self.fields):
            return "needs at least one field, and a different name for each"
        if self.size and (len(self.size) != 2 or not min(self.size) > 0):
            return "size must be [width, height]"
        for field in self.fields:
            if len(field.box) != 4 or not (min(field.box[:2]) >= 0 and min(field.box[2:]) > 0):
                return f"the box of {field.name} must be [left, top, width, height]"
            if not isinstance(field.name, str) or not isinstance(field.charset or "", str):
                return f"the name and charset of {field.name} must be strings"
        return None

    def locate(self, scan: Grey) -> list[np.ndarray]:
        """The four corners of each field on a scan."""
        size = np.array(scan.shape[::-1], np.float32)
        if self.blank is not None:
            homography = align(self.blank, scan)
            return [cv2.perspectiveTransform(f.corners[None], homography)[0] for f in self.fields]
        scale = size / np.array(self.size or size, np.float32)
        if abs(scale[0] / scale[1] - 1) > _SAME_SHAPE:
            raise InputError("has not the shape of the template; is it turned or cropped?")
        located = [field.corners * scale for field in self.fields]
        for field, corners in zip(self.fields, located, strict=True):
            if (corners > size + 1).any():
                raise InputError(f"the field {field.name} lies outside the image")
        return located


def cut_out(scan: Grey, corners: np.ndarray) -> Grey:
    width, height = (max(1, round(float(np.linalg.norm(corners[i] - corners[0])))) for i in (1, 3))
    upright = cv2.getPerspectiveTransform(corners, Field("", (0, 0, width, height)).corners)
    return cv2.warpPerspective(scan, upright, (width, height), borderMode=cv2.BORDER_REPLICATE)
