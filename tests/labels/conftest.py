import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def swatch(tmp_path):
    """Save an image of one grey, by which a test knows it again."""

    def save(name, grey=0, size=(30, 10)):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, grey).save(path)
        return path

    return save


@pytest.fixture
def stamp():
    """Paint a box whose quarters get lighter in reading order, and give its four corners."""

    def stamp(image, left, top, width, height, turns=0):
        quarters = np.kron([[0, 60], [120, 180]], np.ones((height // 2, width // 2)))
        quarters = np.rot90(quarters, turns)  # anticlockwise
        bottom, right = np.add((top, left), quarters.shape).tolist()
        image[top:bottom, left:right] = quarters
        corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
        return corners[-turns:] + corners[:-turns]

    return stamp


@pytest.fixture
def is_upright():
    def is_upright(crop):
        rows, columns = (np.array([0.35, 0.65]) * side for side in crop.shape)
        return crop[np.ix_(rows.astype(int), columns.astype(int))].tolist() == [[0, 60], [120, 180]]

    return is_upright
