import math

import numpy as np
import pytest

from kerasocr.lm import interpolate, kneser_ney


def texts(seed, letters, count):
    rng = np.random.default_rng(seed)
    odds = rng.dirichlet(np.ones(len(letters)))
    return ["".join(rng.choice(list(letters), rng.integers(1, 9), p=odds)) for _ in range(count)]


def after(ngram, history):
    state = ngram.start
    for character in history:
        _, state = ngram.step(state, character)
    return state


@pytest.mark.parametrize("seed", range(4))
def test_a_mixture_is_a_distribution_and_interpolates_what_either_model_lists(seed):
    general_texts, own_texts = texts(seed, "abcde", 400), texts(seed + 9, "cdefя", 30)
    general, own = kneser_ney.train(general_texts, 3), kneser_ney.train(own_texts, 4)
    mixed = interpolate.mix(general, own, 0.3)

    for text in (*general_texts[:20], *own_texts, "яaя"):
        state = after(mixed, text)
        total = sum(math.exp(mixed.step(state, c)[0]) for c in mixed.characters + "?")
        assert total + math.exp(mixed.end(state)) == pytest.approx(1, abs=0.04)
    for *history, last in (text for text in own_texts + general_texts if set(text) <= set("cde")):
        p, q, both = (
            math.exp(model.step(after(model, history), last)[0]) for model in (general, own, mixed)
        )
        if len(history) < 2:  # longer ones may be listed only by their ends
            assert both == pytest.approx(0.7 * p + 0.3 * q, rel=0.06)
    assert sum(map(mixed.score, own_texts)) > sum(map(general.score, own_texts))
