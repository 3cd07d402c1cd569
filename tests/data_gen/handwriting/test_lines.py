from dataclasses import replace

import numpy as np
import pytest

from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.styles import PAPER
from kerasocr.data_gen.rng import Rng


@pytest.mark.parametrize("text", "1.。_")
def test_the_tightest_margin_leaves_a_lone_stroke_or_dot_in_its_crop(text):
    lines, random = (
        HandwrittenLines(style=replace(PAPER, margin=(-0.05, -0.05))),
        Rng(np.random.default_rng(0)),
    )
    assert max(lines.render(random, text).image.min() for _ in range(200)) < 200
