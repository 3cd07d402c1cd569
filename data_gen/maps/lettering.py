"""Setting a word in type, as engravers and draughtsmen did."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from kerasocr.data_gen.degrade import blur, levels
from kerasocr.data_gen.maps.faces import CAP, Face, Glyph
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.errors import InputError
from kerasocr.preprocess import Grey

STRIP = 64  # rows of a typeset word
BASELINE = 46  # its row
MARGIN = 6  # blank columns at each end

# Letters that stand raised: the end of an ordinal or of a short abbreviation, and the c of Mc.
_SUPERIOR = re.compile(r"\d+(st|nd|rd|th)\.?$|[A-Z][a-z]?([a-zA-Z])\.$|[SFMP](t)$|M([cC])[A-Z]")
_DESCENDERS = "gjpqy"
_RECUT = "1." + _DESCENDERS  # these have special forms even in plain type
_OUTLINE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class LetteringRanges:
    """The range of lettering. Lengths are in capital heights."""

    tracking: Range = (-0.05, 0.14)
    wide_chance: float = 0.1  # doubled for capitals
    wide_tracking: Range = (0.15, 2.6)
    jitter: Range = (-0.025, 0.04)  # of each letter's place; none below zero
    hand_cut_chance: float = 0.25  # each letter has its own size and width
    engraved_figures_chance: float = 0.35
    old_style_chance: float = 0.12  # of figures that rise and hang as small letters do
    small_capitals_chance: float = 0.08
    superior_chance: float = 0.4
    short_descender_chance: float = 0.3
    spread_chance: float = 0.7
    spread: Range = (0.5, 1.7)  # sigma in pixels
    threshold: Range = (0.13, 0.56)  # low is bold
    outline_chance: float = 0.025


@dataclass(frozen=True)
class Lettering:
    """The style of one label."""

    glyphs: Mapping[str, Glyph]
    tracking: float
    jitter: float
    hand_cut: bool
    small_capitals: float  # their size; 1 for none
    descender: float  # share of its length that is kept


class FontSampler:
    """Chooses among the faces that have every letter of a text."""

    def __init__(
        self, faces: Sequence[Face], figures: Sequence[Face], engraver: LetteringRanges
    ) -> None:
        self._faces, self._figures = faces, figures
        self._cumulative = list(itertools.accumulate(face.weight for face in faces))
        self._engraver = engraver

    def covers(self, text: str) -> bool:
        return any(face.covers(text) for face in self._faces)

    def choose(self, random: Rng, text: str) -> Lettering:
        face = random.choice_cumulative(self._faces, self._cumulative)
        if not face.covers(text):
            if not (able := [other for other in self._faces if other.covers(text)]):
                raise InputError(f"no font has every character of {text!r}; add one with --fonts")
            face = random.choice(able)
        style, capitals = self._engraver, text.isupper()
        wide = random.chance(style.wide_chance * (1 + capitals)) and not text[0].isdigit()
        small = capitals and random.chance(style.small_capitals_chance)
        engraved = not text.isalpha() and random.chance(style.engraved_figures_chance)
        glyphs = face.glyphs | random.choice(self._figures).glyphs if engraved else face.glyphs
        if text.isdigit() and random.chance(style.old_style_chance):
            glyphs = glyphs | {figure: _old_style(figure, glyphs[figure]) for figure in set(text)}
        return Lettering(
            glyphs,
            tracking=random.log_uniform(style.wide_tracking)
            if wide
            else random.uniform_in(style.tracking),
            jitter=max(0, random.uniform_in(style.jitter)),
            hand_cut=random.chance(style.hand_cut_chance),
            small_capitals=random.uniform(0.65, 0.85) if small else 1,
            descender=random.uniform(0.2, 0.8)
            if random.chance(style.short_descender_chance)
            else 1,
        )


def typeset(random: Rng, text: str, lettering: Lettering, engraver: LetteringRanges) -> Grey:
    """The word's ink on a strip of STRIP rows, with MARGIN blank columns at each end."""
    raised = range(0)
    if (match := _SUPERIOR.match(text)) and random.chance(engraver.superior_chance):
        raised = range(*match.span(match.lastindex or 0))
    plain = not (raised or lettering.hand_cut or lettering.small_capitals < 1)
    placed, pen, shake = [], 0.0, 2 * CAP * lettering.jitter
    for i, character in enumerate(text):
        if character == " ":
            pen += CAP * (
                random.uniform(0.1 if text[i + 1].isupper() > text.isupper() else 0.3, 0.8)
                + 1.5 * max(0, lettering.tracking)
            )
            continue
        as_cast = plain and character not in _RECUT
        glyph = (
            lettering.glyphs[character]
            if as_cast
            else _cut(random, text, i, lettering, i in raised)
        )
        if character == "." and i - 1 in raised and random.chance(0.6):
            pen -= CAP * (0.3 + lettering.tracking)  # the stop stands under the raised letter
        x, y = round(pen) + glyph.left, BASELINE + glyph.top
        if shake:
            x, y = (
                x + round(random.triangular_noise(shake)),
                y + round(random.triangular_noise(shake)),
            )
        placed.append((glyph.ink[max(0, -y) : STRIP - y], x, max(0, y)))
        before_stop = lettering.tracking > 0.2 and text[i + 1 : i + 2] in (".", ",")
        pen += glyph.advance + CAP * (0.2 if before_stop else lettering.tracking)

    left = min(x for _, x, _ in placed) - MARGIN
    right = max(x + ink.shape[1] for ink, x, _ in placed) + MARGIN
    strip = np.zeros((STRIP, right - left), np.uint8)
    inked = 0  # the columns that already hold a letter
    for ink, x, y in placed:
        window = strip[y : y + ink.shape[0], x - left : x - left + ink.shape[1]]
        window[:] = ink if x - left >= inked else np.maximum(window, ink)
        inked = max(inked, x - left + ink.shape[1])
    return strip


def _cut(random: Rng, text: str, i: int, lettering: Lettering, raised: bool) -> Glyph:
    """The glyph for text[i], in the form that its place calls for."""
    character, glyphs = text[i], lettering.glyphs
    glyph = glyphs[character]
    among_digits = text[i - 1 : i].isdigit() or text[i + 1 : i + 2].isdigit()
    if character == "1" and among_digits and "I" in glyphs and random.chance(0.08):
        glyph = glyphs["I"]  # an engraved 1 often has no flag
    if character == "." and text[i + 1 : i + 2].isdigit() and random.chance(0.6):
        room = round(CAP * random.uniform(0, 0.2))  # a raised point often stands well clear
        rise = round(CAP * random.uniform(0.3, 0.5))
        return Glyph(glyph.ink, glyph.left + room, glyph.top - rise, glyph.advance + 2 * room)
    if raised:
        glyph = _scale(glyph, 0.65, 0.65)
        return glyph._replace(top=glyph.top - round(0.45 * CAP))
    if lettering.descender < 1 and character in _DESCENDERS and len(glyph.ink) + glyph.top > 3:
        body, tail = glyph.ink[: -glyph.top], glyph.ink[-glyph.top :]
        rows = max(2, round(len(tail) * lettering.descender))
        glyph = glyph._replace(ink=np.vstack([body, cv2.resize(tail, (tail.shape[1], rows))]))
    size = lettering.small_capitals if i else 1
    if lettering.hand_cut:
        return _scale(
            glyph,
            size * (1 + random.triangular_noise(0.25)),
            size * (1 + random.triangular_noise(0.12)),
        )
    return glyph if size == 1 else _scale(glyph, size, size)


def _old_style(figure: str, glyph: Glyph) -> Glyph:
    if figure in "012":
        return _scale(glyph, 0.9, 0.68)
    return glyph if figure in "68" else glyph._replace(top=glyph.top + round(0.3 * CAP))


def _scale(glyph: Glyph, x: float, y: float) -> Glyph:
    height, width = glyph.ink.shape
    ink = cv2.resize(glyph.ink, (max(1, round(width * x)), max(1, round(height * y))))
    return Glyph(ink, round(glyph.left * x), round(glyph.top * y), round(glyph.advance * x))


def print_ink(random: Rng, ink: Grey, engraver: LetteringRanges) -> Grey:
    """Let ink spread or starve. Unequal spread makes fat faces and slabs of ordinary type."""
    if random.chance(engraver.outline_chance):
        outer = cv2.dilate(ink, _OUTLINE, iterations=random.randint(1, 2))
        return cv2.addWeighted(outer, 1, ink, -random.uniform(0.6, 1), 0)
    if not random.chance(engraver.spread_chance):
        return ink
    soft = blur(ink, random.uniform_in(engraver.spread), 0.8 * random.uniform_in(engraver.spread))
    threshold = random.uniform_in(engraver.threshold) * cv2.minMaxLoc(soft)[1]
    gain = min(random.uniform(1.3, 4), 140 / max(threshold, 1))  # hairlines fade but stay
    return levels(soft, gain, min(0, 128 - gain * threshold))
