import itertools

import numpy as np
import pytest

from kerasocr.training.comparison import Comparison, count_errors


@pytest.mark.parametrize("seed", range(8))
def test_the_p_value_is_that_of_trying_every_sign(seed):
    before, after = np.random.default_rng(seed).integers(4, size=(2, 9))
    gains = before - after
    sums = np.array(list(itertools.product((1, -1), repeat=len(gains)))) @ gains
    assert Comparison(before, after).p_value == pytest.approx((sums >= gains.sum()).mean())


def test_only_a_gain_beyond_chance_counts():
    def changed(better, worse):
        return Comparison([1] * better + [0] * worse + [1, 0], [0] * better + [1] * worse + [1, 0])

    assert [changed(*n).is_better for n in [(0, 0), (4, 0), (5, 0), (30, 22), (30, 15)]] == [
        *(False, False, True, False, True)
    ]


def test_words_count_whole_and_lines_by_characters():
    assert [count_errors("Île", read, "word") for read in ("Île", "Ile", "Lake")] == [0, 1, 1]
    assert count_errors("東京都", "車京", "line") == 2
