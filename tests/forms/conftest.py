import json

import cv2
import numpy as np
import pytest
from PIL import Image

from kerasocr import Reader

CAPTIONS = ["Application for membership", "Your name", "Telephone number", "Remarks, if any"]


def paste(page, ink, left, top):
    """Write on a page, in place."""
    window = page[top : top + ink.shape[0], left : left + ink.shape[1]]
    np.minimum(window, ink, out=window)


@pytest.fixture
def paper(tmp_path, letter):
    """A form with a frame beside each caption but the first. Its rows are 150 pixels apart."""

    class Paper:
        put = staticmethod(paste)

        def blank(self, name="blank.png", captions=CAPTIONS):
            page = np.full((700, 1000), 235, np.uint8)
            for i, caption in enumerate(captions):
                paste(page, np.array(letter(caption)), 40, 40 + 150 * i)
                if i:
                    cv2.rectangle(page, self.box(i), 30, 2)
            Image.fromarray(page).save(tmp_path / name)
            return page

        def box(self, row):
            return [320, 20 + 150 * row, 640, 90]

        def template(self, *fields, name="form", **keys):
            """Fields get a name and the frame of their row, unless they have their own."""
            rows = [{"name": f"f{i}", "box": self.box(i)} | f for i, f in enumerate(fields, 1)]
            (path := tmp_path / f"{name}.json").write_text(json.dumps({"fields": rows} | keys))
            return path

        def read(self, scan, *fields, **keys):
            return Reader("handwriting", fields=self.template(*fields, **keys)).read(scan).items

    return Paper()
