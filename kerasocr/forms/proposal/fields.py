"""Where a blank form leaves room for an answer, and the caption of each such place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import cv2
import numpy as np

from kerasocr.forms.ink import grown, runs
from kerasocr.forms.kinds import ERAS
from kerasocr.forms.proposal.layout import Layout, Rect, Region, Text, components
from kerasocr.forms.template import enclosing

# Lengths are in heights of printed text.
_ROOM = 3.0  # the narrowest gap between words in which one can write
_LINE = 2.2  # the height of writing on a line
_LONGEST_OPTION = 4.6
_OPPOSITES = {"有": "無", "男": "女", "要": "否", "可": "否"}  # small type is often misread alone


@dataclass
class Place:
    """A proposed field. Without a caption of its own, it takes that of a neighbouring cell."""

    box: Rect
    caption: str = ""
    kind: str | None = None
    options: dict[str, Rect] = field(default_factory=dict)
    cells: int | None = None
    era: str | None = None


def find_places(layout: Layout) -> list[Place]:
    places, combed = [], set()
    for comb in _combs(layout):
        places.append(Place(Rect(*enclosing(comb)), cells=len(comb)))
        combed.update(comb)
    for region in *layout.cells, layout.outside:
        if region.box in combed:
            continue
        own = [box for box in layout.check_boxes if _region_of(box, layout) is region]
        dates = list(_dates(region, layout))
        checks = [_check_box(box, own, region) for box in own]
        checks = [box for box in checks if not box.caption.startswith("座")]  # the 口 of 口座
        found = [*checks, *dates, *_brackets(region, layout)]
        if region is layout.outside:
            found += [p for p in _underlines(layout) if not any(p.box.holds(d.box) for d in dates)]
        elif not checks and not dates:
            choices = list(_choices(region, layout))
            room = all(choice.box.left - region.box.left > _ROOM * layout.em for choice in choices)
            after_comb = any(box.holds(_beside(region.box, -layout.em)) for box in combed)
            if not found and room and (region.words or not after_comb):
                found = _open_cell(region, layout)
            found += choices
        places += found
    return [place for place in places if not _is_caption(place, places, layout)]


def _region_of(box: Rect, layout: Layout) -> Region:
    return next((cell for cell in layout.cells if cell.box.holds(box)), layout.outside)


def _beside(box: Rect, step: float) -> Rect:
    """A point to the right of a box, or with a negative step to its left."""
    return Rect((box.right if step > 0 else box.left) + step, box.y, 0, 0)


def _combs(layout: Layout) -> list[list[Rect]]:
    """Rows of three or more small, empty cells of one size."""
    rows: list[list[Rect]] = []
    small = (c.box for c in layout.cells if not c.words and c.box.width < 1.4 * c.box.height)
    for box in sorted(small):
        for row in rows:
            last = row[-1]
            alike = np.allclose(box[2:], last[2:], rtol=0.25)
            if alike and last.is_level_with(box) and box.left - last.right < 0.6 * box.width:
                row.append(box)
                break
        else:
            rows.append([box])
    return [row for row in rows if len(row) > 2]


def _check_box(box: Rect, siblings: Sequence[Rect], region: Region) -> Place:
    later = [other.left for other in siblings if other.is_level_with(box) and other.x > box.right]
    end = min(later, default=region.box.right)
    words = [w for w in region.words if w.box.is_level_with(box) and box.x < w.box.x < end]
    return Place(box, re.sub(r"\(\)?$", "", "".join(word.text for word in words)), "checkbox")


def _before(box: Rect, region: Region) -> list[Text]:
    """The words to the left of a box and level with it, from left to right."""
    words = (word for word in region.words if word.box.is_level_with(box) and word.box.x < box.left)
    return sorted(words, key=lambda word: word.box.left)


def _dates(region: Region, layout: Layout) -> Iterator[Place]:
    """The printed 年, 月 and 日, with room before each."""
    em = layout.em
    for day in (word for word in region.words if word.text in ("日", "日生", "曰")):
        before = _before(day.box, region)
        if [word.text for word in before[-2:]] != ["年", "月"]:
            continue
        *earlier, year, month = before
        is_heading = earlier and earlier[-1].text == "生"
        if is_heading or min(month.box.left - year.box.right, day.box.left - month.box.right) < em:
            continue
        caption = earlier[-1] if earlier else Text("", Rect(*region.box[:2], 0, 0))
        era = next((name for name in ERAS if len(name) > 1 and caption.text.endswith(name)), None)
        left, half = caption.box.right + 2, _LINE * em / 2
        top, bottom = day.box.y - half, day.box.y + half
        if region is layout.outside:
            left = max(left, year.box.left - 6 * em)
        elif region.box.height < 2.5 * _LINE * em and region.words[0].box.is_level_with(day.box):
            top, bottom = region.box.top, region.box.bottom
        box = Rect.between(left, top, day.box.right + 3, bottom)
        name = "".join(word.text for word in earlier if left - word.box.right < 10 * em)
        yield Place(box, name.removesuffix(era or ""), "date", era=era)


def _brackets(region: Region, layout: Layout) -> Iterator[Place]:
    """Empty brackets, on one line or as high as several."""
    tall = [
        box for box in components(layout.letters[region.box.window]) if box.height > 2.5 * layout.em
    ]
    sides = [Text("", box.moved_into(region.box)) for box in tall if box.width < layout.em]
    for first, second in *pairwise(region.words), *pairwise(sides):
        gap, high = second.box.left - first.box.right, second.box.height > 2 * layout.em
        thin = second.box.width < (0.3 if high else 0.5) * second.box.height
        opens = first.text.endswith(("(", "「", "[")) or first in sides
        if first.box.is_level_with(second.box) and gap > _ROOM * layout.em and thin and opens:
            half = max(second.box.height, 1.6 * layout.em) / 2
            edges = first.box.right, second.box.y - half, second.box.left, second.box.y + half
            above = [word for word in region.words if word.box.bottom < first.box.top]
            before = above if high else _before(Rect.between(*edges), region)
            names = [name for word in before if (name := word.text.rstrip("(「["))]
            yield Place(Rect.between(*edges), "".join(names[-1:]))


def _underlines(layout: Layout) -> Iterator[Place]:
    em, rules = layout.em, layout.level_rules.copy()
    for cell in layout.cells:
        rules[Rect(*np.add(cell.box, (-8, -8, 16, 16))).window] = 0
    for rule in components(rules):
        above = Rect(rule.left, rule.top - _LINE * em, rule.width, _LINE * em - 2)
        if above.top < 0 or rule.height > 0.5 * em or layout.rules[above.window].any():
            continue
        spans = runs(~layout.letters[above.window][round(0.7 * em) :].any(0)) + rule.left
        left, right = max(spans.tolist(), key=np.ptp, default=(0, 0))
        if right - left > min(_ROOM * em, 0.9 * rule.width):
            box = Rect.between(left, above.top, right, rule.bottom)
            words = _before(box, layout.outside)
            on_line = [word for word in words if word.box.x > rule.left] or words[-1:]
            yield Place(box, "".join(word.text for word in on_line))


def _open_cell(cell: Region, layout: Layout) -> list[Place]:
    """A cell that is empty, or whose print leaves room beside or below it. Headings are centred."""
    box, em = cell.box, layout.em
    if not cell.words:
        return [Place(box)] if box.width > 1.5 * em else []
    words = Rect(*enclosing([word.box for word in cell.words]))
    if any(min(word.box[2:]) > 2.5 * em for word in cell.words):  # crossed out, or a picture
        return []
    before, after = words.left - box.left, box.right - words.right
    above, below = words.top - box.top, box.bottom - words.bottom
    taken = np.zeros(round(box.width), bool)
    for word in cell.words:
        taken[round(word.box.left - box.left) : round(word.box.right - box.left)] = True
    gap = max(np.ptp(runs(~taken), axis=1), default=0)
    beside = abs(before - after) > 1.5 * em and gap > _ROOM * em and words.width < 0.6 * box.width
    between = gap > max(_ROOM * em, 2 * before, 2 * after)
    first, last = cell.words[0].box, cell.words[-1].box
    sparse = taken.mean() < 0.6 and box.height > 3 * em > 2 * words.height and before < em
    diagonal = last.top - first.bottom > 1.5 * em and last.left > first.right
    if not (beside or between or sparse or diagonal or abs(below - above) > 1.2 * em):
        return []
    caption = cell.words[0].text if first.left - box.left < 2 * em else ""
    if last.top > box.y and box.right - last.right > 2 * _ROOM * em:  # it starts a second field
        split = max(box.y, last.top - 0.6 * em)
        return [
            Place(Rect.between(box.left, box.top, box.right, split), caption * (first != last)),
            Place(Rect.between(last.right, split, box.right, box.bottom), cell.words[-1].text),
        ]
    return [Place(box, caption)]


def _choices(cell: Region, layout: Layout) -> Iterator[Place]:
    """Short words with dots between them, such as 有・無, or a row of numbers."""
    em, letters = layout.em, layout.letters[cell.box.window].copy()
    dots = []
    for box in components(letters):
        if 0.08 * em < min(box[2:]) and max(box[2:]) < min(0.32 * em, 1.5 * min(box[2:])):
            around = Rect(box.left - 0.15 * em, box.top - 0.35 * em, box.width + 0.3 * em, 0.9 * em)
            if letters[around.window].sum() == letters[box.window].sum():
                dots.append(box)
                letters[box.window] = 0
    parts = cv2.morphologyEx(
        np.pad(letters, round(em)), cv2.MORPH_CLOSE, np.ones((3, round(0.45 * em) | 1), np.uint8)
    )[round(em) : -round(em), round(em) : -round(em)]
    labels = [box for box in components(grown(parts, 1)) if box.height > 0.5 * em]
    chosen: set[Rect] = set()
    for dot in dots:
        for axis in 0, 1:
            pair = _either_side(dot, labels, axis, em)
            if pair and max(box.width for box in pair) < _LONGEST_OPTION * em:
                chosen.update(pair)
                break
    if len(labels) > 2 * len(chosen):  # the dots stand in a sentence
        chosen.clear()
    boxes = (box.moved_into(cell.box) for box in chosen)
    options = [layout.read(box) for box in sorted(boxes, key=lambda b: (b.y // em, b.x))]
    options = _scale(cell) or _numbered(cell, em) or options
    if len(options) > 1:
        named: dict[str, Rect] = {}
        for number, (text, box) in enumerate(options, 1):
            label = text.replace(",", "").strip("()")
            label = label.upper() if len(label) == 1 else label
            if len(options) == 2 and len(label) == 1 and named:
                label = _OPPOSITES.get(options[0].text, label)
            named[label if label and label not in named else f"#{number}"] = box
        caption = "".join(word.text for word in _before(options[0].box, cell)[-1:])
        yield Place(Rect(*enclosing(named.values())), caption, "choice", named)


def _scale(cell: Region) -> list[Text]:
    """A row of numbers that count upwards. Their order corrects any that is misread."""
    narrow = [word for word in cell.words if word.box.width < 0.8 * word.box.height]
    for first in 1, 0:
        for start in range(len(narrow)):
            counted = [Text(str(n), word.box) for n, word in enumerate(narrow[start:], first)]
            agreed = sum(a == b for a, b in zip(counted, narrow[start:], strict=True))
            if agreed > max(2, len(counted) / 2):
                return counted
    return []


def _numbered(cell: Region, em: float) -> list[Text]:
    """The numbers of a list such as "1. Yes  2. No", which are what people circle."""
    found = {}
    for text, box in cell.words:
        if match := re.match(r"\((\d)\)|(\d)[.,。、](?!\d)", text):
            found[match[1] or match[2]] = box._replace(
                width=min(box.width, (2 if match[1] else 1) * em)
            )
    in_order = sorted(found) == [str(number + 1) for number in range(len(found))]
    return list(map(Text._make, sorted(found.items()))) if len(found) > 1 and in_order else []


def _either_side(dot: Rect, labels: list[Rect], axis: int, em: float) -> list[Rect]:
    """The nearest labels before and after a dot, across (axis 0) or down (axis 1)."""
    centre = dot.x, dot.y
    across = 1 - axis
    in_line = [b for b in labels if b[across] < centre[across] < b[across] + b[2 + across]]
    before = {centre[axis] - b[axis] - b[2 + axis]: b for b in in_line if b[axis] < centre[axis]}
    after = {b[axis] - centre[axis]: b for b in in_line if b[axis] > centre[axis]}
    if before and after and max(min(before), min(after)) < 5 * em:
        return [before[min(before)], after[min(after)]]
    return []


def _is_caption(place: Place, places: list[Place], layout: Layout) -> bool:
    """Whether a cell with print in it only labels a wider cell on its right."""
    cell = _region_of(place.box, layout)
    if cell is layout.outside or not cell.words or place.kind not in (None, "choice"):
        return False
    after = _beside(cell.box, layout.em)
    neighbour = _region_of(after, layout)
    level = abs(neighbour.box.top - cell.box.top) < layout.em and neighbour is not layout.outside
    inside = [other for other in places if neighbour.box.holds(other.box) or other.box.holds(after)]
    if place.kind == "choice":
        return level and not neighbour.words and len(cell.text) > 5
    uncaptioned = any(not other.caption or other.kind for other in inside)
    widest = max([neighbour.box.width, *(other.box.width for other in inside)])
    return level and uncaptioned and widest > cell.box.width and bool(place.caption)
