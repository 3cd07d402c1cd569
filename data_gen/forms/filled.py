"""The form generator: fill in a blank form by hand, and then scan or fax it."""

import copy
import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from kerasocr import images
from kerasocr.data_gen.degrade import ScanRanges, scan
from kerasocr.data_gen.forms import marks
from kerasocr.data_gen.forms.answers import Answers
from kerasocr.data_gen.handwriting.form_text import FormFields
from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.styles import PAPER, Distortion
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.errors import InputError
from kerasocr.forms.align import scaled
from kerasocr.forms.cells import find_cells
from kerasocr.forms.ink import Patch, darkness, printed, runs
from kerasocr.forms.kinds import ERAS, MARKS
from kerasocr.forms.lines import trimmed
from kerasocr.forms.template import Box, Field, Template, corners
from kerasocr.preprocess import Grey

# People take more care over a form than in the worst of the hands that models are trained on.
_CAREFUL = Distortion(messiness=(0.3, 0.8), spacing=(0.05, 0.4), aspect=(0.8, 1.2), habits=None)
FORM_HAND = replace(PAPER, distortion=_CAREFUL, pen_width=(0.045, 0.08))
_SCANNER = ScanRanges(
    paper=(215, 255),
    contrast=(0.7, 1.0),
    shading=0.02,
    blur=(0.4, 0.9),
    gamma=(0.8, 1.2),
    noise=(0.003, 0.025),
    jpeg_quality=(40, 85),
    bilevel_chance=0,
    negative_chance=0,
)


@dataclass(frozen=True)
class FormRanges:
    empty_chance: float = 0.12
    checked_chance: float = 0.45
    struck_out_chance: float = 0.06  # of a box or an option being marked by mistake
    writing_height: Range = (0.5, 0.72)  # of a field's height
    tallest_line: float = 0.045  # of the page's longer side
    pen: Range = (0.0006, 0.0015)  # the width of a mark's line, over the page's longer side
    strokes: marks.MarkRanges = field(default_factory=marks.MarkRanges)
    skew: float = 4.0  # degrees, at most
    turned_chance: float = 0.2  # of a sheet lying sideways or upside down
    scale: Range = (0.6, 1.0)
    fax_chance: float = 0.3
    fax_lines: tuple[int, ...] = (1145, 2290)  # on a page, in standard and in fine mode
    scanner: ScanRanges = _SCANNER


class FilledForm(NamedTuple):
    image: Grey
    answers: dict[str, str]


class FilledForms:
    """Generates scans of one page of a template, filled in by `lines` in `FORM_HAND`."""

    def __init__(
        self, template: Template, lines: HandwrittenLines, ranges: FormRanges | None = None
    ) -> None:
        if template.image is None:
            raise InputError(f'the template {template.name} needs an "image" to be filled in')
        self._fields, self._ranges = template.fields, ranges or FormRanges()
        self._lines = copy.copy(lines)
        self._lines.style = FORM_HAND
        self._blank = darkness(images.load(template.image, template.image_page))
        self._print, self._words = printed(self._blank)[0], FormFields()

    def __call__(self, rng: np.random.Generator) -> FilledForm:
        random, ink = Rng(rng), np.zeros_like(self._blank)
        person = Answers(random, self._words, self._lines.text)
        pen = random.uniform_in(self._ranges.pen) * max(ink.shape)
        answers = {
            each.name: self._mark(random, ink, each, pen)
            if each.kind in MARKS
            else self._write(random, ink, each, person)
            for each in self._fields
        }
        for each in self._fields:
            if each.era and answers[each.name] and (era := answers.get(each.era, each.era)) in ERAS:
                answers[each.name] = era + answers[each.name]
        return FilledForm(self._scan(random, np.maximum(ink, self._blank)), answers)

    def _mark(self, random: Rng, ink: Grey, each: Field, pen: float) -> str:
        ranges, is_box = self._ranges, each.kind == "checkbox"
        options = {"true": each.box} if is_box else dict(each.options)
        draw = marks.draw_check if is_box else marks.draw_circle
        chosen = random.choice(list(options))
        if not random.chance(ranges.checked_chance if is_box else 1 - ranges.empty_chance):
            chosen = ""
        mistake = random.choice(list(options)) if random.chance(ranges.struck_out_chance) else ""
        for label in options.keys() & {chosen, mistake}:
            draw(random, ink, options[label], pen, ranges.strokes)
        if mistake and mistake != chosen:
            marks.draw_strike(random, ink, options[mistake], pen, ranges.strokes)
        return chosen or ("false" if is_box else "")

    def _write(self, random: Rng, ink: Grey, each: Field, person: Answers) -> str:
        left, top, width, height = map(round, each.box)
        box = slice(top, top + height), slice(left, left + width)
        cells = find_cells(Patch(self._blank, self._print, box, height, 0), each.cells)
        text = person.to(each, len(cells))
        is_taken = self._print[box][height // 5 : -height // 5].any(0)
        free = [span for span in (runs(~is_taken) + left).tolist() if np.ptp(span) > 0.3 * height]
        writable = all(character in self._lines.database for character in text)
        if not (text and writable and free) or random.chance(self._ranges.empty_chance):
            return ""
        if cells:
            parts = list(zip(text.replace("-", ""), cells, strict=False))
        elif each.kind == "date" and len(free) >= 3:  # before a printed 年, 月 and 日
            ends_free = free[-1][1] > left + width - 0.2 * height and len(free) > 3
            slots = (free[:-1] if ends_free else free)[-3:]
            parts = list(zip(re.findall(r"\d+", text), slots, strict=True))
        else:
            parts = [(text, max(free, key=np.ptp))]
        line = min(height, self._ranges.tallest_line * max(ink.shape))
        size = line * random.uniform_in(self._ranges.writing_height)
        for part, (start, end) in parts:
            writing = trimmed(np.invert(self._lines.render(random, part).image))
            _paste(random, ink, writing, (start, top, end - start, height), size)
        return text

    def _scan(self, random: Rng, ink: Grey) -> Grey:
        ranges = self._ranges
        ink = _turned(ink, random.triangular_noise(ranges.skew))
        if random.chance(ranges.fax_chance):
            height, width = ink.shape
            across = 1728 * width // min(ink.shape)
            down = random.choice(ranges.fax_lines) * height // max(ink.shape)
            dots = cv2.resize(ink, (across, down), interpolation=cv2.INTER_AREA)
            black = dots + 12 * random.normals(down, across) > random.uniform(60, 110)
            image = cv2.resize(np.where(black, 0, 255).astype(np.uint8), (width, height))
        else:
            image = scan(random, ink, random.uniform_in(ranges.scale), ranges.scanner)
        turns = random.randint(1, 3) if random.chance(ranges.turned_chance) else 0
        return np.ascontiguousarray(np.rot90(image, turns))


def _paste(random: Rng, ink: Grey, writing: Grey, room: Box, height: float) -> None:
    """Write somewhere within a box, as large as `height` or as the box allows."""
    writing = scaled(writing, min(height / len(writing), 0.85 * room[2] / writing.shape[1]))
    left = round(room[0] + (room[2] - writing.shape[1]) * random.uniform(0.15, 0.6))
    top = round(room[1] + (room[3] - len(writing)) * random.uniform(0.3, 0.7))
    window = ink[top : top + len(writing), left : left + writing.shape[1]]
    np.maximum(window, writing[: len(window), : window.shape[1]], out=window)


def _turned(ink: Grey, degrees: float) -> Grey:
    """Turn a page on a scanner that is large enough to show all of it."""
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
    outline = cv2.transform(corners((0, 0, *ink.shape[::-1]))[None], matrix)[0]
    matrix[:, 2] -= outline.min(0)
    return cv2.warpAffine(ink, matrix, np.ptp(outline, axis=0).astype(int).tolist())
