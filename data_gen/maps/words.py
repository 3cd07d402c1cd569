"""The map word generator."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from kerasocr import images
from kerasocr.data_gen.degrade import ScanRanges, levels, scan, shade, smooth_field
from kerasocr.data_gen.fonts import find_fonts
from kerasocr.data_gen.maps import terrain
from kerasocr.data_gen.maps.faces import CAP, Face, load_faces
from kerasocr.data_gen.maps.lettering import (
    BASELINE,
    FontSampler,
    LetteringRanges,
    print_ink,
    typeset,
)
from kerasocr.data_gen.maps.text import ALPHABET, MapText
from kerasocr.data_gen.packs import ASSETS
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.data_gen.samples import Crop
from kerasocr.preprocess import Grey
from kerasocr.text import normalise
from kerasocr.utils.files import read_text

Box = tuple[int, int, int, int]  # left, top, width, height

_MESH = 10  # pixels between the points of a warp
_TERRAIN_TILES, _TERRAIN_SIZE = 160, 448
_OWN_FONT_SHARE = 0.3
_DARKEST_BACKGROUND = 38  # mean ink; text would drown in a darker one


@dataclass(frozen=True)
class WordStyle:
    """The range of map words. Lengths are in capital heights, and angles in radians."""

    engraver: LetteringRanges = field(default_factory=LetteringRanges)
    scanner: ScanRanges = field(
        default_factory=lambda: ScanRanges(gamma=(0.7, 1.4), jpeg_chance=0.35)
    )
    blank_chance: float = 0.035
    upside_down_chance: float = 0.025  # such a word has no text, which settles direction on sheets
    stretch: Range = (0.68, 1.45)
    slant_chance: float = 0.25
    slant: Range = (-0.15, 0.55)
    tilt: float = 0.22  # rise from the middle to an end
    arc_chance: float = 0.09
    arc: Range = (0.2, 1.8)  # sag of the middle
    wobble_chance: float = 0.35
    wobble: Range = (0.02, 0.045)
    margin: Range = (-0.02, 0.3)
    loose_chance: float = 0.15  # more for one or two characters
    loose_margin: Range = (0.1, 0.55)
    clipped_descender_chance: float = 0.35
    terrain_chance: float = 0.75
    terrain_tone: Range = (0.35, 1.1)
    halo_chance: float = 0.25  # terrain stops short of the letters
    neighbour_chance: float = 0.2
    street_chance: float = 0.08  # doubled for capitals
    town_chance: float = 0.1
    ring_chance: float = 0.15  # of a short number
    background_chance: float = 0.3
    wear_chance: float = 0.4
    scale: Range = (0.22, 1.0)  # of a capital of 30 pixels
    listed_share: float = 0  # of the texts that are taken straight from the user's word lists


# Words with none of a map's distractors, as the map paper's network first learnt them.
PLAIN = WordStyle(
    terrain_chance=0,
    neighbour_chance=0,
    street_chance=0,
    town_chance=0,
    ring_chance=0,
    background_chance=0,
)

# Clear scans of closely cropped words. A small network learns little from the hardest words.
LEGIBLE = WordStyle(
    LetteringRanges(wide_chance=0.05, outline_chance=0.005),
    ScanRanges(
        blur=(0.5, 1.2),
        gamma=(0.7, 1.3),
        noise=(0.004, 0.05),
        jpeg_quality=(25, 80),
        bilevel_chance=0,
        negative_chance=0,
    ),
    blank_chance=0.005,
    upside_down_chance=0,
    slant_chance=0.15,
    tilt=0.12,
    arc_chance=0.04,
    margin=(-0.02, 0.25),
    loose_chance=0.06,
    terrain_chance=0.55,
    terrain_tone=(0.3, 0.95),
    neighbour_chance=0.12,
    street_chance=0.04,
    wear_chance=0.2,
    scale=(0.35, 1.0),
    listed_share=0.3,
)


class MapWords:
    """Generates crops of single map words.

    >>> crop = MapWords()(np.random.default_rng(0))
    >>> crop.image.dtype, crop.image.ndim
    (dtype('uint8'), 2)

    `fonts` and `word_lists` add to the shipped ones; together they can bring a new script.
    `backgrounds` are scans without text, which some words are printed over.
    """

    def __init__(
        self,
        fonts: Sequence[Path] = (),
        word_lists: Sequence[Path] = (),
        backgrounds: Sequence[Path] = (),
        alphabet: str = ALPHABET,
        style: WordStyle | None = None,
    ) -> None:
        self.style = style or WordStyle()
        faces = load_faces(ASSETS / "map_faces.npz") + load_faces(ASSETS / "map_hands.npz")
        own = list(find_fonts(fonts))
        own_weight = sum(face.weight for face in faces) * _OWN_FONT_SHARE / (1 - _OWN_FONT_SHARE)
        listed = "".join(normalise(read_text(path)) for path in word_lists if own)
        letters = {letter for letter in set(listed + listed.swapcase()) if letter.isalpha()}
        wanted = alphabet + "".join(sorted(letters - set(alphabet)))
        own_faces = [Face.from_font(path, wanted, own_weight / len(own)) for path in own]
        self.text = MapText(
            word_lists,
            alphabet,
            lambda t: any(f.covers(t) for f in own_faces),
            self.style.listed_share,
        )
        self.font_sampler = FontSampler(
            faces + own_faces, load_faces(ASSETS / "map_figures.npz"), self.style.engraver
        )
        self.backgrounds = [_ink_of(images.load(path)) for path in images.find(backgrounds)]

    def __call__(self, rng: np.random.Generator) -> Crop:
        random, style = Rng(rng), self.style
        text = self.text(random)
        strip = typeset(random, text, self.font_sampler.choose(random, text), style.engraver)
        word = self._bend_and_crop(random, *self._furnish(random, strip, text))
        word = self._wear(random, print_ink(random, word, style.engraver))
        if random.chance(style.blank_chance):
            text, word = "", np.zeros_like(word)
        elif sum(map(str.isalpha, text)) > 3 and random.chance(style.upside_down_chance):
            text, word = "", cv2.rotate(word, cv2.ROTATE_180)
        ink = self._overprint(random, word, self._surroundings(random, word.shape, text))
        return Crop(scan(random, ink, random.uniform_in(style.scale), style.scanner), text)

    def _furnish(self, random: Rng, strip: Grey, text: str) -> tuple[Grey, Box]:
        """Add what bends with the word: its street or its town. Also gives the word's box."""
        style, (left, top, width, height) = self.style, cv2.boundingRect(strip)
        street = random.chance(style.street_chance * (1 + text.isupper()))
        town = len(text) > 1 and random.chance(style.town_chance)
        if not (street or town):
            return strip, (left, top, width, height)
        strip = cv2.copyMakeBorder(strip, 0, 0, CAP, CAP, cv2.BORDER_CONSTANT)
        left += CAP
        if street:
            thickness = random.randint(2, 10)
            for edge, side in ((top, -1), (BASELINE, 1)):
                row = round(edge + side * (thickness / 2 + random.uniform(-1, 7)))
                cv2.line(strip, (0, row), (strip.shape[1], row), 255, thickness)
        if town:
            out, shown = CAP * random.uniform(0.15, 0.5), round(CAP * random.uniform(0, 0.7))
            before = random.chance(0.5)
            at = (
                left - out if before else left + width + out,
                BASELINE - CAP * random.uniform(0, 0.9),
            )
            ring = np.zeros_like(strip)
            terrain.town(random, ring, at, 0.85 * CAP)
            strip, left, width = cv2.max(strip, ring), left - before * shown, width + shown
        return strip, (left, top, width, height)

    def _bend_and_crop(self, random: Rng, strip: Grey, box: Box) -> Grey:
        """Stretch, slant, tilt, arch and wobble the word in one warp, into a box round it."""
        style, (left, top, width, height) = self.style, box
        if top + height > BASELINE + 2 > top + 8 and random.chance(style.clipped_descender_chance):
            height = BASELINE + 2 - top
        if height < 0.6 * CAP:  # a lone stop or dash
            top, height = BASELINE - CAP, CAP
        stretch = random.log_uniform(style.stretch)
        slant = random.uniform_in(style.slant) if random.chance(style.slant_chance) else 0
        half = width * stretch / 2 + abs(slant) * height / 3
        tilt = random.triangular_noise(min(style.tilt * CAP, 0.2 * half))
        sag = 0.0
        if random.chance(style.arc_chance):
            sag = random.choice((-1, 1)) * min(CAP * random.log_uniform(style.arc), 0.5 * half)

        margin = (
            style.loose_margin
            if random.chance(style.loose_chance * (2.5 if width < 2 * CAP else 1))
            else style.margin
        )
        x0, x1 = -half - CAP * random.uniform_in(margin), half + CAP * random.uniform_in(margin)
        y0 = min(sag, 0) - abs(tilt) - height / 2 - 0.8 * CAP * random.uniform_in(margin)
        y1 = max(sag, 0) + abs(tilt) + height / 2 + 0.8 * CAP * random.uniform_in(margin)
        size = max(8, round(x1 - x0)), max(8, round(y1 - y0))
        if not sag and not random.chance(style.wobble_chance):  # an affine map, at half the cost
            slope, lean = tilt / half, tilt / half + slant
            drop = y0 - slope * x0
            across = 1 - lean * slope, lean, x0 + lean * drop + stretch * (left + width / 2)
            view = np.array(
                [[term / stretch for term in across], (-slope, 1, drop + top + height / 2)]
            )
            return cv2.warpAffine(strip, view, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)

        x, y = _mesh_axis(x0, size[0])[None, :], _mesh_axis(y0, size[1])[:, None]
        y = y - x * (x * (sag / half**2) + tilt / half)
        x = x + y * (x * (2 * sag / half**2) + (tilt / half + slant))  # letters stand on the arc
        mesh = cv2.merge([x / stretch + (left + width / 2), y + (top + height / 2)])
        mesh += CAP * random.uniform_in(style.wobble) * random.normals(*mesh.shape)
        full = cv2.resize(mesh, None, fx=_MESH, fy=_MESH)
        window = full[_MESH // 2 : _MESH // 2 + size[1], _MESH // 2 : _MESH // 2 + size[0]]
        return cv2.remap(strip, window, None, cv2.INTER_LINEAR)

    def _wear(self, random: Rng, word: Grey) -> Grey:
        if not random.chance(self.style.wear_chance):
            return word
        return shade(word, smooth_field(random, word.shape, random.log_uniform((2, 16)), 215, 55))

    def ground(self, random: Rng, shape: tuple[int, ...], zoom: float = 1) -> Grey:
        """The ink of the terrain round a word, shrunk `zoom` times."""
        style = self.style
        if random.chance(style.terrain_chance):
            ink = patch(
                random, random.choice(self._terrain), shape, zoom * random.log_uniform((0.7, 1.4))
            )
            ink = cv2.convertScaleAbs(ink, alpha=random.uniform_in(style.terrain_tone))
        else:
            ink = np.zeros(shape, np.uint8)
        if self.backgrounds and random.chance(style.background_chance):
            real = patch(
                random, random.choice(self.backgrounds), shape, zoom * random.uniform(0.35, 0.9)
            )
            ink = cv2.addWeighted(ink, random.random(), real, random.uniform(0.3, 1.1), 0)
        return ink

    def bare(self) -> "MapWords":
        """The same words, dark on light and without terrain: the text layer of style transfer."""
        bare, scanner = copy.copy(self), replace(self.style.scanner, negative_chance=0)
        bare.style = replace(self.style, scanner=scanner, terrain_chance=0)
        bare.backgrounds, bare._neighbours = [], self._neighbours
        return bare

    def _surroundings(self, random: Rng, shape: tuple[int, ...], text: str) -> Grey:
        style, (height, width), ink = self.style, shape, self.ground(random, shape)
        if random.chance(style.neighbour_chance):
            self._add_neighbour(random, ink)
        if text.isdigit() and len(text) < 4 and random.chance(style.ring_chance):
            half = (
                max(width, 0.8 * height) * random.uniform(0.5, 0.68),
                height * random.uniform(0.55, 0.75),
            )
            terrain.ring_number(random, ink, (width / 2, height / 2), half)
        return ink

    def _add_neighbour(self, random: Rng, ink: Grey) -> None:
        """Let a sliver of another word in at one edge."""
        other = random.choice(self._neighbours)
        (height, width), (rows, columns) = ink.shape, other.shape
        depth, side = random.uniform(1, 6) + 0.3 * max(0, height - 1.7 * CAP), random.random()
        if side < 0.6:
            x, y = (
                random.uniform(-columns / 2, width / 2),
                depth - rows if side < 0.3 else height - depth,
            )
        else:
            x, y = (
                4 - columns if side < 0.8 else width - 4,
                (height - rows) / 2 + random.triangular_noise(CAP),
            )
        shift = np.array([(1, 0, x), (0, 1, y)], np.float32)
        cv2.max(ink, cv2.warpAffine(other, shift, (width, height)), ink)

    def _overprint(self, random: Rng, word: Grey, surroundings: Grey) -> Grey:
        if not cv2.hasNonZero(surroundings):
            return word
        if random.chance(self.style.halo_chance):
            size = random.randint(3, 9)
            surroundings = cv2.subtract(
                surroundings, cv2.dilate(word, np.ones((size, size), np.uint8))
            )
        return cv2.add(word, shade(surroundings, np.invert(word)))

    # Drawing terrain or a second word for each crop would cost more than all the other steps.
    @cached_property
    def _terrain(self) -> list[Grey]:
        random, shape = Rng(np.random.default_rng(0)), (_TERRAIN_SIZE, _TERRAIN_SIZE)
        return [
            terrain.draw_terrain(random, shape, CAP, random.randint(4, 14))
            for _ in range(_TERRAIN_TILES)
        ]

    @cached_property
    def _neighbours(self) -> list[Grey]:
        random, words = Rng(np.random.default_rng(0)), []
        for text in (self.text(random) for _ in range(1000)):
            strip = typeset(
                random, text, self.font_sampler.choose(random, text), self.style.engraver
            )
            x, y, width, height = cv2.boundingRect(strip)
            words.append(strip[y : y + height, x : x + width])
        return words


def patch(random: Rng, sheet: Grey, shape: tuple[int, ...], step: float) -> Grey:
    """A patch from anywhere on a sheet, at any angle, `step` of its pixels to one."""
    angle = random.uniform(0, math.tau) if random.chance(0.6) else random.randrange(4) * math.pi / 2
    cos, sin = step * math.cos(angle), step * math.sin(angle)
    x, y = random.uniform(0.2, 0.8) * sheet.shape[1], random.uniform(0.2, 0.8) * sheet.shape[0]
    x, y = x - (cos * shape[1] - sin * shape[0]) / 2, y - (sin * shape[1] + cos * shape[0]) / 2
    view = np.array([(cos, -sin, x), (sin, cos, y)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(sheet, view, shape[::-1], flags=flags, borderMode=cv2.BORDER_REFLECT)


def _ink_of(sheet: Grey) -> Grey:
    paper = max(1.0, float(np.percentile(sheet[::8, ::8], 80)))
    ink = levels(sheet, -255 / paper, 255)
    return levels(ink, min(1, _DARKEST_BACKGROUND / max(1, ink.mean())))


def _mesh_axis(start: float, pixels: int) -> np.ndarray:
    return np.arange(pixels // _MESH + 2, dtype=np.float32) * _MESH + start
