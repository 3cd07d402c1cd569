import pytest

from kerasocr.evaluation.metrics import character_accuracy, score


def test_character_accuracy_is_the_map_papers():
    assert character_accuracy("hello", "hilo") == 0.4


def test_word_scores_fold_case_and_punctuation_except_for_exact():
    scores = score([("St.", "st"), ("Köln", "Köln"), ("Lake", "Lane"), ("Bay", "")], "word")
    assert scores == pytest.approx(
        {"accuracy": 0.5, "exact": 0.25, "characters": 2.75 / 4, "ler": 4 / 13, "ser": 0.5}
    )


def test_line_scores_unify_stops_and_ignore_spaces():
    assert score([("はい、 そう。", "はい,そう.")], "line")["ler"] == 0
