"""Reading the writing in one field: its lines, the cells of its comb, or the parts of its date."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import cast

import numpy as np

from kerasocr.decoding.lattice import Lattice, best_path, build_lattice
from kerasocr.forms.captions import Word, read_word, word_boxes
from kerasocr.forms.cells import Span, find_cells, find_rules
from kerasocr.forms.constraint import Constraint
from kerasocr.forms.decode import (
    Look,
    Ranking,
    allowing_split_characters,
    certain,
    is_plain,
    joined,
)
from kerasocr.forms.digits import digit_lattice
from kerasocr.forms.ink import Patch, Writing, darkness, find_writing, grown, runs
from kerasocr.forms.kinds import ERAS
from kerasocr.forms.lines import (
    as_crop,
    find_stops,
    side_by_side,
    split_at,
    split_lines,
    trimmed,
)
from kerasocr.forms.template import Field
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import Grey, prepare
from kerasocr.results import Item

Piece = str | list[Grey]  # printed text, or a line of writing as one image or as its cells

_LOOKS = ((0.125, 1.0), (0.06, 0.8))  # the margin and the stretch of a line
_NUMBER_LOOKS = ((0.125, 1.15), (0.24, 1.5))  # narrow digits need more frames
_MARGIN, _MAX_CANDIDATES = 10.0, 12  # per frame; wide, since a constraint may need an unlikely one
_CLEAR = -0.05  # the score of a first look that needs no second
_BESIDE_DIGITS = 0.35  # the weight of all the recogniser's looks, where the classifier's is 1
_STRAY_STOP = -2.5  # the score of a comma or stop too few or too many
_LONGEST_LIST = 1.4  # line heights per entry of a list that is read in parts
_SEPARATORS = {"date": ("年", "月", "日"), "phone": ("(", ")", "-"), "postal_code": ("-",)}


class TextField:
    """Reads one field of a template from any number of scans.

    `find` returns the lines of an image, and `separator` stands between them.
    """

    def __init__(
        self,
        field: Field,
        recogniser: Recogniser,
        find: Callable[[Grey], list[Item]],
        separator: str,
    ) -> None:
        self._field, self._recogniser = field, recogniser
        self._find, self._separator = find, separator
        self._constraint = Constraint(field, recogniser.decoder.charset)
        self._labels = np.array(["", *recogniser.config.alphabet], dtype=object)
        for character, replacement in self._constraint.replacements.items():
            if (index := recogniser.config.alphabet.find(character)) >= 0:
                self._labels[1 + index] = replacement
        self._separators: list[Word] | None = None

    def read(self, patch: Patch, writing: Writing, blank: Grey | None) -> Ranking:
        """`blank` is the ink of the same patch on the blank form."""
        pieces = self._pieces(patch, writing, blank)
        numeric = self._constraint.is_numeric
        first, second = _NUMBER_LOOKS if numeric else _LOOKS
        by_view = [[self._lattice(piece, patch, *first) for piece in pieces]]
        by_digit = _by_digit(pieces, by_view[0]) if numeric else None
        if not (self._recogniser.fast or self._is_settled(joined(by_view[0]), by_digit)):
            by_view.append([self._lattice(piece, patch, *second) for piece in pieces])
        if not numeric and (apart := self._between_stops(pieces, patch)):
            by_view.append(apart)
        weight, looks = 1 / len(by_view), []
        if by_digit:
            weight, looks = weight * _BESIDE_DIGITS, [Look(by_digit)]
        looks += [Look(joined(lattices), weight) for lattices in by_view]
        scorer = None if self._recogniser.decoder.greedy else self._recogniser.decoder.scorer
        # Numbers have no limit, since their hyphens and commas are often written between the cells.
        room = sum(map(len, pieces)) if _has_cells(pieces) and not numeric else None
        return Ranking(looks, self._constraint, scorer, _punctuation_prior(pieces, numeric), room)

    def _is_settled(self, lattice: Lattice, by_digit: Lattice | None) -> bool:
        """Whether the first look leaves little doubt, or the digit classifier bears it out."""
        text = best_path(lattice)
        is_confirmed = by_digit and best_path(by_digit) == text and self._constraint.fits(text)
        return bool(is_confirmed) or is_plain(lattice, self._constraint, _CLEAR)

    def _pieces(self, patch: Patch, writing: Writing, blank: Grey | None) -> list[Piece]:
        if self._separators is None:
            self._separators = [] if blank is None else self._read_separators(patch, blank)
        cells = find_cells(patch, self._field.cells)
        if cells and not (self._separators and self._field.kind == "date"):
            return self._in_cells(writing, cells, patch.line_height)
        pieces: list[Piece] = []
        if self._separators:
            edges = [word.box[0] + word.box[2] / 2 for word in self._separators]
            texts = [word.text for word in self._separators]
            for part, text in zip(split_at(writing.ink, edges), [*texts, ""], strict=True):
                pieces += [[trimmed(part)], text] if part.size else [text]
            return pieces
        height, width = patch.ink[patch.box].shape
        may_be_column = self._recogniser.config.columns and height > 1.5 * width
        for line in split_lines(writing, self._find, may_be_column):
            pieces += [self._separator, [line]]
        return pieces[1:]

    def _in_cells(self, writing: Writing, cells: Sequence[Span], room: float) -> list[Piece]:
        parts = split_at(writing.ink, [(a[1] + b[0]) / 2 for a, b in pairwise(cells)])
        words = runs([part.size and max(trimmed(part).shape) > 0.12 * room for part in parts])
        if self._field.kind == "postal_code" and words.tolist() == [[0, len(cells)]] == [[0, 7]]:
            return [parts[:3], "-", parts[3:]]
        # An empty cell is a space. Within a number it does not fit, as a digit may have been lost.
        space = " " * (self._constraint.is_numeric or " " not in self._constraint.replacements)
        pieces: list[Piece] = []
        for start, end in words:
            pieces += [space, parts[start:end]]
        return pieces[1:] or [[trimmed(writing.ink)]]

    def _read_separators(self, patch: Patch, blank: Grey) -> list[Word]:
        """The printed characters that are part of the answer, such as 年, 月 and 日."""
        if not (wanted := _SEPARATORS.get(self._field.kind)):
            return []
        mask = np.zeros_like(patch.print)
        mask[patch.box] = (patch.print & (1 - grown(find_rules(blank, patch.box), 1)))[patch.box]
        ink = blank * grown(mask, 1)
        words = [read_word(ink, box, self._recogniser) for box in word_boxes(mask)]
        words = [w._replace(text=self._constraint.replacements.get(w.text, w.text)) for w in words]
        found = [word for word in words if word.text in wanted]
        if self._field.kind == "date":
            found = list({word.text: word for word in found}.values())
            eras = [word for word in words if word.text in ERAS and len(word.text) > 1]
            found += eras if len(eras) == 1 else []
        return sorted(found, key=lambda word: word.box[0])

    def _between_stops(self, pieces: list[Piece], patch: Patch) -> list[Lattice]:
        """A look at a short list such as ア,ウ, one part at a time, since CTC skips its commas."""
        if len(pieces) > 1 or len(pieces[0]) > 1:
            return []
        line = side_by_side(cast(list[Grey], pieces[0]))
        edges = [0, *chain.from_iterable(find_stops(line)[0]), line.shape[1]]
        parts = [line[:, start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        if len(parts) < 2 or line.shape[1] > _LONGEST_LIST * len(line) * len(parts):
            return []
        signs = dict.fromkeys(self._constraint.replacements.get(c, c) for c in "、,。.")
        stop = {0: [*((sign, 0.0) for sign in signs), ("", -4.0)]}
        lattices = []
        for part in parts:
            is_empty = part.max(initial=0) < 0.5 * line.max()
            lattices += [stop, {} if is_empty else self._lattice([part], patch, *_LOOKS[0])]
        return lattices[1:]

    def _lattice(self, piece: Piece, patch: Patch, margin: float, stretch: float) -> Lattice:
        if isinstance(piece, str):
            return certain(piece)
        crop = as_crop(side_by_side(piece), patch.line_height, margin, stretch)
        logits = self._recogniser.network(prepare(crop, self._recogniser.config))
        lattice = build_lattice(
            logits.values, logits.scale, self._labels, None, _MARGIN, _MAX_CANDIDATES
        )
        return allowing_split_characters(lattice) if self._constraint.is_prose else lattice


def _by_digit(pieces: Sequence[Piece], lattices: Sequence[Lattice]) -> Lattice | None:
    """The digit classifier's look. A piece that it cannot part keeps the recogniser's lattice."""
    frames = chain.from_iterable(lattice.values() for lattice in lattices)
    seen = {character for frame in frames for character, score in frame if score > -6}
    found = [
        None if isinstance(piece, str) else digit_lattice(piece, seen, best_path(lattice))
        for piece, lattice in zip(pieces, lattices, strict=True)
    ]
    merged = (own or other for own, other in zip(found, lattices, strict=True))
    return joined(merged) if any(found) else None


def _has_cells(pieces: Sequence[Piece]) -> bool:
    return any(isinstance(piece, list) and len(piece) > 1 for piece in pieces)


def _punctuation_prior(pieces: Sequence[Piece], numeric: bool) -> Callable[[str], float]:
    """Score a text by whether it has as many commas and stops as the ink, which CTC often skips."""
    stops = [find_stops(side_by_side(piece)) for piece in pieces if not isinstance(piece, str)]
    least, most = sum(len(plain) for plain, _ in stops), sum(count for _, count in stops)
    if numeric or _has_cells(pieces):
        least = 0  # the digits' own look counts their points, and a comb has cells for them

    def prior(text: str) -> float:
        count = sum(map(text.count, ",.、。・"))
        return _STRAY_STOP * max(0, least - count, count - most)

    return prior


def patch_without_blank(image: Grey, box: tuple[slice, slice], line_height: float) -> Patch:
    """Make a patch for a template that has no image, taking its rules for all of its print."""
    ink = darkness(image, max(16, round(line_height / 2)))
    return Patch(ink, find_rules(ink, box), box, line_height, slack=1)


def field_crop(image: Grey) -> Grey:
    """Return a field without its rules and empty space, as a single line of it is read."""
    box = slice(0, len(image)), slice(0, image.shape[1])
    writing = find_writing(patch_without_blank(image, box, min(image.shape)))
    return as_crop(trimmed(writing.ink), min(image.shape)) if writing.mask.any() else image
