import pytest

from kerasocr.metrics import character_accuracy, score
from kerasocr.text import Alphabet, normalise


def test_normalise_folds_width_but_keeps_what_the_page_shows():
    assert normalise(" ＡＢ１　ｶﾞｽ か\u3099 ①㈱½ 﨑 ") == "AB1 ガス が ①㈱½ 﨑"


def test_alphabet_keeps_class_zero_for_the_blank():
    alphabet = Alphabet("ab")
    assert alphabet.encode("ba") == [2, 1]
    assert alphabet.decode([0, 2, 0, 1]) == "ba"


def test_character_accuracy_is_the_map_papers():
    assert character_accuracy("hello", "hilo") == 0.4


def test_word_scores_fold_case_and_punctuation_except_for_exact():
    scores = score([("St.", "st"), ("Köln", "Köln"), ("Lake", "Lane"), ("Bay", "")], "word")
    assert scores == pytest.approx(
        {"accuracy": 0.5, "exact": 0.25, "characters": 2.75 / 4, "ler": 4 / 13, "ser": 0.5}
    )


def test_line_scores_unify_stops_and_ignore_spaces():
    assert score([("はい、 そう。", "はい,そう.")], "line")["ler"] == 0
