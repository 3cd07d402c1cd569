"""The two pictures of `kerasocr demo`: a map of the Isle of Wight, and a letter in Japanese.

The coast is a rough sketch. Points are complex numbers x + iy in pixels, unless they are named
as degrees of longitude and latitude.
"""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from kerasocr.data_gen.degrade import smooth_field
from kerasocr.data_gen.drawing import stroke
from kerasocr.data_gen.handwriting import pens
from kerasocr.data_gen.handwriting.hand import Hand, write
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.maps.faces import CAP, load_faces
from kerasocr.data_gen.maps.lettering import Lettering, LetteringRanges, typeset
from kerasocr.data_gen.packs import ASSETS
from kerasocr.data_gen.rng import Rng
from kerasocr.geometry.bands import to_xy
from kerasocr.images.pixels import Pixels
from kerasocr.preprocess import Grey

LETTER = (
    "こんにちは。",
    "先日は古い地図を見せていただき、",
    "ありがとうございました。",
    "川の流れも町の名前も今とは違っていて、",
    "時間を忘れて見入ってしまいました。",
    "来月の15日に、図書館で",
    "小さな展示会を開く予定です。",
    "ぜひお越しください。",
)


class Style(NamedTuple):
    face: str
    height: float  # of a capital, in pixels
    tracking: float = 0.04  # in capital heights


class Name(NamedTuple):
    text: str
    degrees: tuple[float, float]  # of its middle
    style: Style
    angle: float = 0  # degrees anticlockwise


_TITLE, _SEA = Style("OldStandard-Bold", 34, 0.15), Style("OldStandard-Italic", 22, 0.35)
_TOWN, _VILLAGE = Style("OldStandard-Bold", 17), Style("OldStandard-Regular", 15)
_COAST = Style("OldStandard-Italic", 15)
# Each town's position, its style, and the way in pixels from there to the middle of its name.
TOWNS = {
    "NEWPORT": ((-1.292, 50.700), _TOWN, 84 + 12j),
    "Cowes": ((-1.304, 50.758), _TOWN, -34 + 30j),
    "Ryde": ((-1.162, 50.728), _TOWN, 50 + 22j),
    "Yarmouth": ((-1.498, 50.703), _VILLAGE, 62 + 20j),
    "Freshwater": ((-1.522, 50.680), _VILLAGE, 70 + 8j),
    "Shalfleet": ((-1.416, 50.703), _VILLAGE, 48 - 20j),
    "Carisbrooke": ((-1.318, 50.688), _VILLAGE, -74 + 10j),
    "Brighstone": ((-1.394, 50.643), _VILLAGE, 30 - 24j),
    "Chale": ((-1.315, 50.600), _VILLAGE, 42 + 6j),
    "Godshill": ((-1.254, 50.634), _VILLAGE, -58 - 4j),
    "Ventnor": ((-1.208, 50.597), _VILLAGE, -56 - 16j),
    "Shanklin": ((-1.179, 50.631), _VILLAGE, -68 + 22j),
    "Sandown": ((-1.156, 50.657), _VILLAGE, -60 - 8j),
    "Brading": ((-1.144, 50.680), _VILLAGE, -56 - 8j),
    "Lymington": ((-1.543, 50.758), _TOWN, -52 - 24j),
    "Beaulieu": ((-1.452, 50.812), _VILLAGE, 58 + 0j),
    "Gosport": ((-1.130, 50.794), _TOWN, -34 - 26j),
}
NAMES = (
    Name("ISLE OF WIGHT", (-1.505, 50.562), _TITLE),
    Name("THE SOLENT", (-1.425, 50.745), _SEA, 20),
    Name("SPITHEAD", (-1.150, 50.755), _SEA, -17),
    Name("ENGLISH CHANNEL", (-1.155, 50.552), _SEA),
    Name("HAMPSHIRE", (-1.575, 50.800), Style("OldStandard-Regular", 22, 0.35)),
    Name("The Needles", (-1.605, 50.650), _COAST),
    Name("Sandown Bay", (-1.115, 50.637), _COAST, 38),
    Name("Brighstone Bay", (-1.440, 50.622), _COAST, -33),
    Name("Foreland", (-1.043, 50.686), _COAST),
)
_ROADS = (
    "Freshwater Yarmouth Shalfleet NEWPORT Ryde Brading Sandown Shanklin Ventnor",
    "Cowes NEWPORT Godshill Shanklin",
    "NEWPORT Carisbrooke Chale Brighstone",
    "Lymington Beaulieu",
)
# Each shore as pairs of degrees west and degrees north. The mainland runs off the sheet.
_SHORES = (
    """1.590 50.662  1.568 50.673  1.548 50.686  1.535 50.701  1.498 50.708  1.470 50.712
    1.430 50.728  1.400 50.727  1.365 50.738  1.335 50.758  1.313 50.767  1.296 50.765
    1.289 50.725  1.284 50.725  1.286 50.764  1.272 50.766  1.250 50.752  1.212 50.737
    1.160 50.735  1.110 50.722  1.098 50.700  1.069 50.686  1.098 50.665  1.150 50.652
    1.171 50.628  1.175 50.603  1.208 50.591  1.260 50.581  1.298 50.575  1.325 50.592
    1.363 50.609  1.410 50.633  1.467 50.653  1.485 50.666  1.512 50.668  1.550 50.662""",
    """1.700 50.735  1.600 50.721  1.550 50.708  1.560 50.723  1.520 50.749  1.450 50.762
    1.390 50.773  1.345 50.785  1.307 50.818  1.380 50.880  1.700 50.880""",
    """1.330 50.880  1.290 50.838  1.240 50.817  1.200 50.798  1.140 50.774  1.114 50.789
    1.120 50.825  1.092 50.825  1.106 50.790  1.088 50.778  0.970 50.790  0.970 50.880""",
)
_SHEET, _CORNER, _SCALE = (1120, 1560), (-1.670, 50.835), (2320, 3660)  # pixels per degree
_FRAME = 28  # pixels of margin
_PAPER, _INK = (243, 234, 212), (48, 38, 32)
_WATER, _LAND, _ROAD = (196, 218, 216), (238, 226, 178), (176, 104, 66)


def map_sheet(random: Rng) -> Pixels:
    """Draw the map in RGB."""
    land, roads, ink = np.zeros((3, *_SHEET), np.uint8)
    for shore in _SHORES:
        points = _pixels(np.array(shore.split(), float).reshape(-1, 2) * (-1, 1))
        outline = _roughen(random, np.append(points, points[0]), 0.13)
        cv2.fillPoly(land, [to_xy(outline).astype(np.int32)], 255)
    for road in _ROADS:
        stops = _pixels([TOWNS[town][0] for town in road.split()])
        stroke(roads, to_xy(_roughen(random, stops, 0.08))[None], 255, 2)
    offshore = cv2.distanceTransform(~land, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    for distance, tone in ((1.5, 255), (6, 110), (12, 80), (20, 55), (31, 35)):  # water lines
        ink = np.maximum(ink, (tone * (1.2 - abs(offshore - distance)).clip(0, 1)).astype(np.uint8))
    names = _lettering(random)
    clear = cv2.GaussianBlur(cv2.dilate(names, np.ones((7, 7), np.uint8)), (0, 0), 1)
    ink, roads = cv2.subtract(ink, clear), cv2.subtract(roads, clear)
    for degrees, style, _ in TOWNS.values():
        centre = to_xy(_pixels(degrees))[0].astype(int).tolist()
        cv2.circle(ink, centre, 6 if style is _TOWN else 4, 255, cv2.FILLED, cv2.LINE_AA)
    layers = (~land, _WATER), (land, _LAND), (roads, _ROAD), (np.maximum(ink, names), _INK)
    return _printed(random, *layers, *_frame())


def letter(random: Rng, em: int = 52) -> Pixels:
    """Write the letter in RGB, on ruled paper and in one tidy hand."""
    lines, pitch, margin = HandwrittenLines(), 1.8 * em, 1.6 * em
    ranges = replace(lines.style.distortion, habits=None)
    hand = replace(Hand.choose(random, ranges), messiness=0.5, spacing=0.12, unevenness=0.03)
    paths = [write(random, text, lines.database, hand, ranges, vertical=False) for text in LETTER]
    starts = complex(margin, margin + em / 2) + 1j * pitch * np.arange(len(paths))
    points = np.concatenate([p.points * em + start for p, start in zip(paths, starts, strict=True)])
    shape = round(starts[-1].imag + em + margin), round(points.real.max() + margin)
    pen = pens.Pen(width=0.055, flatness=1, pressure=0.2, hardness=3, grain=0)
    down = np.concatenate([path.down for path in paths])
    ink = pens.draw(random, points.astype(np.complex64), down, pen, em, shape)
    rules = np.zeros(shape, np.uint8)
    rules[(starts.imag + 0.8 * em).astype(int), em:-em] = 130
    return _printed(random, (rules, _ROAD), (ink, (28, 36, 78)))


def _pixels(degrees: ArrayLike) -> np.ndarray:
    return ((np.reshape(degrees, (-1, 2)) - _CORNER) * _SCALE) @ (1, -1j)


def _roughen(random: Rng, points: np.ndarray, roughness: float) -> np.ndarray:
    """Bend each stretch of a line at its middle, again and again."""
    for _ in range(4):
        sways = np.array([random.uniform(-roughness, roughness) for _ in points[1:]])
        middles = points[:-1] + np.diff(points) * (0.5 + 1j * sways)
        points = np.insert(points, np.arange(1, len(points)), middles)
    return points


def _lettering(random: Rng) -> Grey:
    faces = {face.name: face for face in load_faces(ASSETS / "map_faces.npz")}
    labels = [(text, _pixels(at)[0] + way, style, 0.0) for text, (at, style, way) in TOWNS.items()]
    labels += [(text, _pixels(at)[0], style, angle) for text, at, style, angle in NAMES]
    ink = np.zeros(_SHEET, np.uint8)
    for text, middle, style, angle in labels:
        lettering = Lettering(faces[style.face].glyphs, style.tracking, 0, False, 1, 1)
        strip = typeset(random, text, lettering, LetteringRanges(superior_chance=0))
        scale = style.height / CAP
        strip = cv2.resize(strip, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        turn = cmath.rect(1, -math.radians(angle))
        origin = middle - turn * complex(*strip.shape[::-1]) / 2
        matrix = to_xy(np.array([turn, 1j * turn, np.round(origin)])).T
        ink = np.maximum(ink, cv2.warpAffine(strip, matrix, _SHEET[::-1], flags=cv2.INTER_CUBIC))
    return ink


def _frame() -> tuple[tuple[Grey, tuple[int, int, int]], ...]:
    """Return the layers of the blank margin and of the double rule round the map."""
    margin, rules = np.full(_SHEET, 255, np.uint8), np.zeros(_SHEET, np.uint8)
    margin[_FRAME:-_FRAME, _FRAME:-_FRAME] = 0
    for inset, width in ((_FRAME, 1), (_FRAME - 8, 3)):
        cv2.rectangle(rules, (inset, inset), (_SHEET[1] - inset, _SHEET[0] - inset), 255, width)
    return (margin, _PAPER), (rules, _INK)


def _printed(random: Rng, *layers: tuple[Grey, tuple[int, int, int]]) -> Pixels:
    """Print each layer in its colour on slightly mottled paper."""
    shape = layers[0][0].shape
    sheet = np.full((*shape, 3), _PAPER, np.float32)
    for cover, colour in layers:
        sheet += cover[..., None] / np.float32(255) * (np.array(colour, np.float32) - sheet)
    return (sheet * (smooth_field(random, shape, 60, 252, 2)[..., None] / 255)).astype(np.uint8)
