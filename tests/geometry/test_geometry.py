import cv2
import numpy as np
import pytest
import shapely

from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import chains, close_pairs
from kerasocr.geometry.outlines import enclose
from kerasocr.geometry.reading_order import reading_order
from kerasocr.geometry.rectify import Margins, straighten


def band(start, stop, height=20):
    return Band(np.array([start, stop], complex), height)


def test_straightening_an_upright_band_is_a_plain_crop():
    image = np.random.default_rng(0).integers(0, 256, (100, 200), np.uint8)
    none = Margins(0, 0, 0)
    assert np.array_equal(
        straighten(image, band(20 + 46j, 120 + 46j, 32), none, 32), image[30:62, 20:120]
    )
    column = straighten(image, band(46 + 10j, 46 + 90j, 32), none, 32)
    assert np.array_equal(column, np.rot90(image[10:90, 30:62]))


def random_band(rng):
    """Anywhere about (300, 300), at any angle, and straight or bent by up to 100 degrees."""
    height, bend = (
        rng.uniform(10, 30),
        rng.choice([1e-4, rng.uniform(0.8, 1.75)]) * rng.choice([-1, 1]),
    )
    arc = np.exp(1j * bend * np.linspace(-0.5, 0.5, 12)) - 1
    centre = arc * rng.uniform(6, 12) * height / (1j * bend)
    return Band(300 + 300j + centre * np.exp(2j * np.pi * rng.random()), height)


@pytest.mark.parametrize("seed", range(30))
def test_a_band_comes_back_from_its_outline_in_any_vertex_order(seed):
    rng = np.random.default_rng(seed)
    drawn = random_band(rng)
    outline = np.roll(drawn.outline(), rng.integers(24), axis=0)[:: rng.choice([-1, 1])]
    found = enclose(outline.tolist(), drawn.direction)
    a, b = (shapely.Polygon(each.outline()) for each in (drawn, found))
    assert b.buffer(1).contains(a)
    assert a.area / b.area > 0.75
    assert abs(found.centre[0] - drawn.centre[0]) < 0.25 * drawn.height


@pytest.mark.parametrize("seed", range(10))
def test_a_straightened_band_shows_what_lies_along_it(seed):
    drawn = random_band(np.random.default_rng(seed))
    image = np.zeros((600, 600), np.uint8)
    start = drawn.part(0, drawn.length / 3)
    cv2.fillPoly(image, [start.outline(below=-0.5).round().astype(np.int32)], 255)
    rows, columns = np.nonzero((strip := straighten(image, drawn, Margins(0, 0, 0), 32)) > 127)
    assert (rows.mean(), columns.mean()) / np.array(strip.shape) == pytest.approx(
        (1 / 4, 1 / 6), abs=0.06
    )


@pytest.mark.parametrize("seed", range(10))
def test_reading_order_survives_shuffling_and_tilting(seed):
    rng = np.random.default_rng(seed)
    turn = np.exp(1j * rng.uniform(-0.3, 0.3)) * rng.choice([1, 1j])  # rows, or columns
    rows = rng.permutation(12)
    spans = [np.array([rng.uniform(0, 60), rng.uniform(120, 600)]) + 35j * row for row in rows]
    assert rows[reading_order([Band(span * turn, 20) for span in spans])].tolist() == [*range(12)]


def test_close_pairs_agree_with_brute_force():
    rng = np.random.default_rng(0)
    (ends, starts), reaches = rng.uniform(0, 100, (2, 600, 2)) @ (1, 1j), rng.uniform(0, 9, 600)
    near = np.abs(ends[:, None] - starts) <= reaches[:, None]
    np.fill_diagonal(near, False)
    assert sorted(close_pairs(ends, starts, reaches)) == list(map(tuple, np.argwhere(near)))


def test_chains_take_the_cheapest_links_and_close_no_loop():
    assert sorted(chains(4, [(1, 0, 1), (2, 0, 2), (3, 1, 2), (4, 2, 0)])) == [[0, 1, 2], [3]]


def test_facing_pages_are_read_in_turn_but_table_cells_by_row():
    def grid(length):
        return [band(x + 40j * row, x + length + 40j * row) for x in (0, 400) for row in range(5)]

    assert reading_order(grid(300)) == list(range(10))
    assert reading_order(grid(80)) == [0, 5, 1, 6, 2, 7, 3, 8, 4, 9]


@pytest.mark.parametrize("stop", [170 + 50j, 120 + 150j, 5 + 20j])
def test_a_straight_band_is_cut_as_a_curve_through_the_same_points_is(stop):
    image = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (200, 200), "u1"), (0, 0), 2)
    margins, straight = Margins(0.2, 0.3, 0), band(80 + 50j, stop)
    curve = straighten(image, straight.part(0, straight.length, 3), margins, 32)
    strip = cv2.resize(straighten(image, straight, margins, 32), curve.shape[::-1])
    assert cv2.absdiff(strip, curve).mean() < 0.3
