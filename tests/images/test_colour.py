import cv2
import numpy as np
from PIL import Image

from kerasocr.images.colour import with_colour


def test_lettering_as_bright_as_its_ground_is_read(maps, letter):
    red, green = (220, 60, 60), (40, 150, 70)
    ink = Image.eval(letter("Wellington"), lambda grey: (235 - grey) * 255 // 215)
    sheet = Image.new("RGB", (400, 200), green)
    sheet.paste(red, (80, 80), ink)
    assert np.ptp(sheet.convert("L")) <= 2
    assert maps.read(sheet).text == "Wellington"


def test_marks_that_show_in_grey_stay_as_they_are():
    rgb = np.full((700, 90, 3), (250, 240, 190), np.uint8)
    rgb[:, 20:22], rgb[:, 60:62] = (20, 20, 20), (170, 100, 40)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    np.testing.assert_array_equal(with_colour(rgb), grey)
