from kerasocr.text import Alphabet, normalise


def test_normalise_folds_width_but_keeps_what_the_page_shows():
    assert normalise(" ＡＢ１　ｶﾞｽ か\u3099 ①㈱½ 﨑 ") == "AB1 ガス が ①㈱½ 﨑"


def test_alphabet_keeps_class_zero_for_the_blank():
    alphabet = Alphabet("ab")
    assert alphabet.encode("ba") == [2, 1]
    assert alphabet.decode([0, 2, 0, 1]) == "ba"
