import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest

from kerasocr.decoding import Decoder, DecoderSettings, Lexicon, NGram, resolve_charset
from kerasocr.errors import InputError
from kerasocr.lm.kneser_ney import train
from kerasocr.text import Alphabet

ABC = Alphabet("abc")
WIDE = Alphabet("abcdefghijklmnopqrstuvwxyzLO01 ,.東京束都に")
DEFAULT = DecoderSettings()
EXACT = DecoderSettings(beam_width=10_000, beam_margin=300, candidate_margin=300, certainty=2)


def spell(*positions):
    """Logits with a blank frame after each position: a character, or probabilities by character."""
    rows = []
    for position in positions:
        for frame in ({position: 1} if isinstance(position, str) else position, {"": 1}):
            rows.append([frame.get(character, 1e-12) for character in ["", *WIDE.characters]])
    return np.log(rows, dtype=np.float32)


def read(logits, settings=DEFAULT, **options):
    return Decoder(WIDE, settings, **options).decode(logits)[0]


def brute_force(logits):
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    texts = defaultdict(float)
    for path in product(range(ABC.classes), repeat=len(logits)):
        text = ABC.decode(label for label, _ in groupby(path))
        texts[text] += math.prod(probabilities[t, label] for t, label in enumerate(path))
    return texts


def random_logits(seed, frames=5):
    return np.random.default_rng(seed).normal(0, 2, (frames, ABC.classes))


@pytest.mark.parametrize("seed", range(6))
def test_every_reading_matches_brute_force(seed):
    logits = random_logits(seed)
    expected = brute_force(logits)
    hypotheses = Decoder(ABC, EXACT).decode(logits, n_best=1000)
    assert [h.text for h in hypotheses] == sorted(expected, key=expected.get, reverse=True)
    for h in hypotheses:
        assert math.exp(h.ctc_log_prob) == pytest.approx(expected[h.text])
        assert h.posterior == pytest.approx(expected[h.text])
        assert len(h.frames) == len(h.character_confidences) == len(h.text)
        assert list(h.frames) == sorted(set(h.frames))


@pytest.mark.parametrize("end_weight", [0, 0.3, 1])
def test_combined_scores_match_brute_force(end_weight):
    ngram = train(["abba", "cab", "aab", "abc"], 3)
    settings = replace(EXACT, lm_weight=0.8, length_bonus=0.7, lm_floor=-2.5, end_weight=end_weight)

    def log_prior(text):
        total, with_bos, without_bos = 0, ngram.start, NGram.EMPTY
        for character in text:
            a, with_bos = ngram.step(with_bos, character)
            b, without_bos = ngram.step(without_bos, character)
            total += 0.8 * max(end_weight * a + (1 - end_weight) * b, -2.5) + 0.7
        total += 0.8 * end_weight * max(ngram.end(with_bos), -2.5) if text else 0
        return total + settings.lexicon_bonus * (text == "abca")

    logits = random_logits(7)
    scores = {text: p * math.exp(log_prior(text)) for text, p in brute_force(logits).items()}
    hypotheses = Decoder(ABC, settings, ngram, Lexicon(["ABCA"])).decode(logits, n_best=1000)
    shares = {text: score / sum(scores.values()) for text, score in scores.items()}
    assert {h.text: h.posterior for h in hypotheses} == pytest.approx(shares)


@pytest.mark.parametrize("seed", range(20))
def test_pruned_int8_decoding_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    logits = rng.integers(-128, 128, (3, ABC.classes), dtype=np.int8)[[0, 0, 1, 2, 2]]
    expected = brute_force(logits * 0.15)
    best = Decoder(ABC, DEFAULT).decode(logits, scale=0.15)[0]
    assert best.text == max(expected, key=expected.get)
    assert math.exp(best.ctc_log_prob) == pytest.approx(expected[best.text], abs=2e-3)


def test_greedy_takes_the_best_path_and_search_the_best_text():
    logits = np.log([[0.6, 0.4, 1e-9, 1e-9]] * 2)
    greedy = Decoder(ABC, DEFAULT, greedy=True).decode(logits)[0]
    assert (greedy.text, greedy.posterior) == ("", pytest.approx(0.36))
    assert Decoder(ABC, DEFAULT).decode(logits)[0].text == "a"


def test_double_letters_frames_and_confidences():
    best = read(spell("l", "l", {"a": 0.7, "o": 0.3}).repeat([3, 2, 1, 1, 1, 1], axis=0))
    assert (best.text, best.frames) == ("lla", (0, 5, 7))
    assert best.character_confidences == pytest.approx((1, 1, 0.7))


@pytest.mark.parametrize("frames", [0, 9])
def test_blank_crops_give_no_text(frames):
    logits = spell(*[{"": 0.999, "a": 0.001}] * 5)[:frames]
    assert read(logits, EXACT, ngram=train(["a"] * 99, 3), lexicon=Lexicon(["a"])).text == ""


def test_a_long_flat_output_neither_underflows_nor_explodes():
    best = read(np.zeros((400, WIDE.classes), np.int8), replace(DEFAULT, max_candidates=4))
    assert -math.inf < best.ctc_log_prob < -750
    assert 0 < best.posterior <= 1


def test_the_ngram_settles_close_calls_but_has_no_veto():
    ngram = train(["lake"] * 500 + ["oak"], 4)
    assert read(spell("l", {"o": 0.6, "a": 0.4}, *"ke"), ngram=ngram).text == "lake"
    rare = spell(*"la", {"0": 0.98, "k": 0.02}, "e")
    assert read(rare, replace(DEFAULT, lm_floor=-30), ngram=ngram).text == "lake"
    assert read(rare, replace(DEFAULT, lm_floor=-3), ngram=ngram).text == "la0e"


def test_a_charset_forces_characters_without_feigning_confidence():
    best = read(spell("1", {"O": 0.999, "0": 0.001}), charset="digits")
    assert best.text == "10"
    assert best.character_confidences == pytest.approx((1, 0.001), rel=1e-3)
    assert math.exp(best.ctc_log_prob) == pytest.approx(0.001, rel=1e-3)


def test_a_charset_reaches_classes_far_below_the_peak():
    logits = np.array([[-128, 127, -100, -120]], np.int8)
    best = Decoder(ABC, DEFAULT, charset="bc").decode(logits, scale=0.5)[0]
    assert (best.text, best.ctc_log_prob) == ("b", pytest.approx(-113.5))


def test_charset_names_and_literals():
    assert set("ァヴンー") <= set(resolve_charset("katakana"))
    assert set("ぁをん") <= set(resolve_charset("hiragana"))
    assert resolve_charset("１2ｶﾞ ") == "12ガ "
    with pytest.raises(InputError, match="katakana"):
        Decoder(ABC, DEFAULT, charset="katakana")


@pytest.mark.parametrize(
    "spec", ["0-9", "1-9", "０－９", "Ａ-Ｚ", "あ-ん", "ア-ン", "ｱ-ﾝ", "ァ-ヶ"]
)
def test_a_range_is_not_taken_for_three_characters(spec):
    with pytest.raises(InputError, match="ranges are not understood"):
        resolve_charset(spec)


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        (["L", {"o": 0.7, "a": 0.3}, *"ke,"], "Lake,"),
        ([*"big .s", {"o": 0.7, "a": 0.3}, *"lt"], "big .salt"),
        (["L", {"o": 0.99, "a": 0.01}, *"ke"], "Loke"),  # the network is sure
        (["L", {"o": 0.6, "a": 0.4}, *"k"], "Lok"),  # only the start of an entry
        (["L", {"o": 0.6, "a": 0.4}, *"kes"], "Lokes"),
        ([*"fl", {"o": 0.6, "a": 0.4}, *"ke"], "floke"),
        (["に", {"束": 0.7, "東": 0.3}, *"京都に"], "に東京都に"),
    ],
)
def test_the_lexicon_changes_close_calls_only(positions, expected):
    lexicon = Lexicon(["Great SALT (lake)", "東京", "東京都庁"])
    assert read(spell(*positions), lexicon=lexicon).text == expected


def test_the_lexicon_keeps_its_prefixes_in_a_narrow_beam():
    logits = spell(*({"x": 0.55, letter: 0.45} for letter in "lake"))
    assert read(logits, replace(DEFAULT, beam_width=1), lexicon=Lexicon(["lake"])).text == "lake"


def test_lexicon_files(tmp_path):
    path = tmp_path / "names.txt"
    path.write_text("St. John's\r\nＳtraße\n", encoding="utf-8")
    lexicon = Lexicon.load(path)
    assert [word in lexicon for word in ("st", "JOHN'S", "STRASSE", "john")] == [1, 1, 1, 0]
    path.write_text("\n--\n")
    with pytest.raises(InputError, match="no words"):
        Lexicon.load(path)


def test_results_do_not_depend_on_threads_or_n_best():
    decoder = Decoder(ABC, DEFAULT, train(["abba", "cab"], 3))
    crops = [random_logits(seed, 8) * 3 for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(decoder.decode, crops))
    assert threaded == [decoder.decode(crop, n_best=3)[:1] for crop in crops]
