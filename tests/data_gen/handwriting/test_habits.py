from dataclasses import replace

import numpy as np
import pytest

from kerasocr.data_gen.handwriting.habits import Habits
from kerasocr.data_gen.handwriting.hand import Hand, write
from kerasocr.data_gen.handwriting.styles import STYLES, HabitRanges
from kerasocr.data_gen.rng import Rng

EXACT = STYLES["none"].distortion
STEADY = HabitRanges(
    composing=(0, 0),
    quick_kana_chance=0,
    joined_kana_chance=0,
    run_on_chance=0,
    borrowed_radical_chance=0,
    radical_shift=0,
    radical_scale=0,
    side_shift=0,
)


def seeded(seed=0):
    return Rng(np.random.default_rng(seed))


@pytest.fixture
def path_of(lines):
    """The path of a text in KanjiVG's own shapes, changed only by the given habits."""

    def path_of(text, ranges=STEADY, **habits):
        database, random = lines.database, seeded()
        writers = {database.script(character): database.writers[0] for character in text}
        hand = replace(Hand.choose(random, EXACT), writers=writers, habits=Habits(ranges, **habits))
        return write(random, text, database, hand, EXACT, vertical=False)

    return path_of


@pytest.mark.parametrize(
    ("kanji", "parts"), [("間", "門日"), ("記", "言己"), ("近", "斤⻌"), ("村", "木寸")]
)
def test_a_kanji_has_the_parts_that_dictionaries_give(lines, kanji, parts):
    assert "".join(part.name for part in lines.database.radicals.parts(kanji)) == parts


def test_the_parts_of_a_kanji_add_up_to_its_strokes(lines):
    radicals, kanjivg = lines.database.radicals, lines.database.writers[0].patterns
    for kanji in [character for character in kanjivg if character in radicals][::20]:
        parts = [p.shape * (*p.size, 1) + (*p.middle, 0) for p in radicals.parts(kanji)]
        assert np.allclose(np.concatenate(parts), kanjivg[kanji][0], atol=0.01), kanji


def test_a_short_radical_reaches_every_kanji_that_has_it(lines):
    ranges = replace(STEADY, composing=(1, 1), short_radical_chance=1)
    for seed in range(5):
        habits, random = Habits(ranges, haste=1), seeded(seed)
        first, *others = (habits.form(random, lines.database, kanji) for kanji in "記計訓")
        assert first[:, 2].sum() < 10  # the strokes of 記 in full
        for other in others:  # every form of 言 has at least six points, stretched to its box
            assert np.corrcoef(first[:6, 0], other[:6, 0])[0, 1] == pytest.approx(1)


def test_only_a_kanji_with_two_sides_is_parted(path_of):
    def widening(kanji):
        parted, whole = (np.ptp(path_of(kanji, parting=gap).points.real) for gap in (0.3, 0))
        return parted - whole

    assert 0.3 <= widening("村") < 0.4  # the gap is scaled with the kanji
    assert widening("東") == pytest.approx(0, abs=1e-4)


def test_the_pen_stays_down_between_kana_and_not_between_kanji(path_of):
    def lifts(text, chance):
        down = path_of(text, replace(STEADY, joined_kana_chance=chance), haste=1).down > 0
        return (down[:-1] & ~down[1:]).sum()

    assert lifts("してして" * 3, 1) < lifts("してして" * 3, 0)
    assert lifts("一二一二", 1) == lifts("一二一二", 0)


def test_a_tremor_crosses_a_straight_stroke_again_and_again(path_of):
    steady, shaky = path_of("一").points, path_of("一", shake=0.02).points
    offsets = shaky.imag - np.interp(shaky.real, steady.real, steady.imag)
    assert 0.01 < np.abs(offsets).max() < 0.04
    assert (np.diff(np.sign(offsets)) != 0).sum() >= 3


def test_slight_punctuation_is_smaller_and_fainter(path_of):
    slight = {"punctuation_size": 0.5, "punctuation_pressure": 0.7}
    usual, stop = path_of("。"), path_of("。", **slight)
    assert np.ptp(stop.points.real) == pytest.approx(np.ptp(usual.points.real) / 2, rel=0.05)
    assert stop.down.max() == pytest.approx(0.7)
    assert np.array_equal(path_of("木", **slight).down, path_of("木").down)


def test_real_digits_come_from_many_hands_and_leave_a_test_set(lines):
    counts = {digit: len(forms) for digit, forms in lines.database.digits.patterns.items()}
    assert sorted(counts) == list("0123456789")
    assert all(200 < count <= 400 for count in counts.values())
