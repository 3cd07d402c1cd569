"""What a map draws beside its text. Each function adds one kind of thing to a sheet of ink.

`unit` is the height of ordinary lettering in pixels; everything is sized by it.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from kerasocr.data_gen.degrade import levels, shade, smooth_field
from kerasocr.data_gen.drawing import stroke
from kerasocr.data_gen.rng import Dice, Floats
from kerasocr.preprocess import Grey


def normals_of(path: Floats) -> Floats:
    """Unit vectors to the right of a path, which is downwards for one that runs left to right."""
    along = np.gradient(path, axis=0)
    return along[:, ::-1] * (-1, 1) / (np.hypot(*along.T)[:, None] + 1e-6)


def wander(dice: Dice, ink: Grey, step: float, bend: float, wiggle: float = 0) -> Floats:
    """A path across the sheet, with a point every `step` pixels."""
    count = int(max(ink.shape) * dice.uniform(0.6, 1.6) / step) + 3
    turns = bend * math.sqrt(step) * dice.normals(count)
    heading = dice.uniform(0, math.tau) + np.cumsum(turns) + wiggle * dice.normals(count)
    path = step * np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
    return path - path[count // 2] + _anywhere(dice, ink)


def _anywhere(dice: Dice, ink: Grey) -> tuple[float, float]:
    return dice.uniform(0, ink.shape[1]), dice.uniform(0, ink.shape[0])


def _tone(dice: Dice) -> float:
    return 255 if dice.chance(0.6) else dice.uniform(90, 255)


def _dashes(path: Floats, on: int, period: int) -> Floats:
    return path[: len(path) // period * period].reshape(-1, period, 2)[:, : on + 1]


def _region(dice: Dice, ink: Grey, unit: float) -> Grey:
    field = smooth_field(dice, ink.shape, unit * dice.uniform(4, 14), 128, 50)
    return cv2.threshold(field, dice.uniform(100, 165), 255, cv2.THRESH_BINARY)[1]


def river(dice: Dice, ink: Grey, unit: float) -> None:
    path = wander(dice, ink, unit * 0.25, dice.uniform(0.01, 0.06), dice.uniform(0.1, 0.7))
    stroke(ink, path[None], _tone(dice), unit * dice.log_span((0.02, 0.13)))


def road(dice: Dice, ink: Grey, unit: float) -> None:
    """A plain, cased or chequered road, with towns on it."""
    path = wander(dice, ink, unit * dice.uniform(0.4, 0.9), dice.uniform(0, 0.035))
    width, tone = unit * dice.log_span((0.05, 0.75)), _tone(dice)
    stroke(ink, path[None], tone, width)
    if width > 3 and dice.chance(0.75):
        inner = _dashes(path, 1, dice.randint(2, 3)) if dice.chance(0.5) else path[None]
        stroke(ink, inner, dice.choice((0, 0, 120)), width * dice.uniform(0.35, 0.7))
        if dice.chance(0.3):
            fine = cv2.resize(path, (2, 2 * len(path)))
            rung = normals_of(fine) * width / 2 + np.gradient(fine, axis=0) * dice.around(1)
            stroke(ink, np.stack([fine - rung, fine + rung], 1), tone, width / 5)
    if dice.chance(0.5):
        for x, y in path[:: dice.randint(5, 14)]:
            town(dice, ink, (x, y), unit)


def town(dice: Dice, ink: Grey, at: tuple[float, float], unit: float) -> None:
    centre, radius = (round(at[0]), round(at[1])), max(2, round(unit * dice.uniform(0.14, 0.42)))
    cv2.circle(ink, centre, radius, 255 * dice.chance(0.25), -1, cv2.LINE_AA)
    cv2.circle(
        ink, centre, radius, 255, max(1, round(unit * dice.uniform(0.04, 0.15))), cv2.LINE_AA
    )
    if dice.chance(0.25):
        cv2.circle(ink, centre, max(1, radius // 3), 255, -1, cv2.LINE_AA)


def boundary(dice: Dice, ink: Grey, unit: float) -> None:
    path = wander(dice, ink, unit * dice.uniform(0.08, 0.25), dice.choice((0, 0.02, 0.05)))
    on = dice.randint(1, 5)
    if dice.chance(0.3):  # a footpath, between two rows of dashes
        path = np.vstack([path, (path + normals_of(path) * unit * dice.uniform(0.25, 0.7))[::-1]])
    width = unit * dice.log_span((0.03, 0.14))
    stroke(ink, _dashes(path, on, on + dice.randint(1, 3)), _tone(dice), width)


def railway(dice: Dice, ink: Grey, unit: float) -> None:
    """Sleepers across a line; without the line, the hachures of an embankment or a ridge."""
    path = wander(dice, ink, unit * dice.uniform(0.15, 0.5), dice.uniform(0, 0.06))
    across = normals_of(path) * unit * dice.uniform(0.1, 0.6)
    if dice.chance(0.5):
        stroke(ink, path[None], 255, unit * dice.uniform(0.03, 0.12))
        ticks = np.stack([path - across / 2, path + across / 2], 1)
    else:
        if dice.chance(0.5):
            stroke(
                ink, np.stack([path - across, path + across]), 255, unit * dice.uniform(0.03, 0.1)
            )
        reach = dice.uniform(1.8, 3.5) + 0.3 * dice.normals(len(path), 1)
        ticks = np.concatenate(
            [np.stack([path + s, path + s * reach], 1) for s in (across, -across)]
        )
    stroke(ink, ticks, _tone(dice), unit * dice.uniform(0.02, 0.07))


def _parallels(dice: Dice, ink: Grey, spacing: float, angle: float) -> Floats:
    reach = math.hypot(*ink.shape)
    along = np.array([math.cos(angle), math.sin(angle)])
    offsets = np.arange(-reach + spacing * dice.random(), reach, spacing)[:, None]
    middles = offsets * along[::-1] * (-1, 1)
    return np.stack([middles - reach * along, middles + reach * along], 1)


def graticule(dice: Dice, ink: Grey, unit: float) -> None:
    spacing, width = unit * dice.log_span((1.8, 12)), unit * dice.log_span((0.02, 0.08))
    angle, tone = dice.around(0.1 if dice.chance(0.7) else 1.5), _tone(dice)
    for turn in (0, math.pi / 2):
        stroke(ink, _parallels(dice, ink, spacing, angle + turn), tone, width)


def hatch(dice: Dice, ink: Grey, spacing: float, tone: float, width: float) -> Grey:
    lines = np.zeros_like(ink)
    stroke(lines, _parallels(dice, ink, max(2.5, spacing), dice.uniform(0, math.pi)), tone, width)
    return lines


def hatching(dice: Dice, ink: Grey, unit: float) -> None:
    lines = hatch(dice, ink, unit * dice.uniform(0.12, 0.45), dice.uniform(70, 230), 1)
    np.maximum(ink, lines & _region(dice, ink, unit), out=ink)


def contours(dice: Dice, ink: Grey, unit: float) -> None:
    """Level lines of a smooth field: relief, or the water lining along a coast."""
    cell = unit * dice.uniform(3, 9)
    coarse = dice.normals(int(ink.shape[0] / cell) + 3, int(ink.shape[1] / cell) + 3)
    field = cv2.resize(coarse, ink.shape[::-1], interpolation=cv2.INTER_CUBIC)
    waves = np.sin(field * np.float32(min(cell, cell / unit * dice.log_span((3, 20)))))
    tone = dice.uniform(70, 240)
    lines = cv2.addWeighted(waves, 2 * tone, waves, 0, -tone, dtype=cv2.CV_8U)
    np.maximum(ink, lines & _region(dice, ink, unit), out=ink)


def contour_bundle(dice: Dice, ink: Grey, unit: float) -> Floats:
    """Draw contours that run side by side, and return the path of the middle one."""
    path = wander(dice, ink, unit, dice.uniform(0.02, 0.08))
    across = normals_of(path) * unit * dice.uniform(0.5, 1.5)
    lines = np.stack([path + across * i for i in range(-dice.randint(0, 5), dice.randint(1, 5))])
    stroke(ink, lines, dice.uniform(90, 230), unit * dice.uniform(0.03, 0.09))
    return path


def woods(dice: Dice, ink: Grey, unit: float) -> None:
    """Broadleaved trees or conifers as large as figures, scattered or in a row."""
    turn = np.linspace(0.5, math.tau + 0.2, 15)
    crown = (0.42 + 0.08 * np.cos(turn * dice.randint(4, 7))) * np.exp(1j * (turn + 1.2)) - 0.15j
    boughs = [
        0.3j,
        *(y * 1j + x * (y + 0.6) for y in (0.3, 0, -0.3) for x in (-0.4, 0.4, 0)),
        -0.6j,
    ]
    foot = [0.3j, 0.6j, 0.6j + dice.uniform(0, 0.5)]
    tree = np.array([*(crown if dice.chance(0.55) else boughs), *foot])
    tree = np.stack([tree.real, tree.imag], 1) * unit * dice.uniform(0.6, 1.5)
    if dice.chance(0.4):
        places = wander(dice, ink, unit * dice.uniform(1, 3), 0.01)[:, None]
    else:
        count = dice.randint(3, 50)
        places = _anywhere(dice, ink) + unit * dice.uniform(2, 6) * dice.normals(count, 1, 2)
    trees = places + tree + 0.03 * unit * dice.normals(len(places), len(tree), 2)
    stroke(ink, trees, _tone(dice), unit * dice.uniform(0.04, 0.1))


def tint(dice: Dice, ink: Grey, unit: float) -> None:
    """A wash of colour over a region or along a border, flat or mottled."""
    if dice.chance(0.5):
        wash = _region(dice, ink, unit)
    else:
        wash = np.zeros_like(ink)
        stroke(
            wash,
            wander(dice, ink, unit, dice.uniform(0, 0.05))[None],
            255,
            unit * dice.uniform(0.3, 1.5),
        )
    mottle = smooth_field(
        dice, ink.shape, max(1.5, unit * dice.log_span((0.06, 1))), 200, dice.uniform(0, 50)
    )
    cv2.add(ink, levels(shade(wash, mottle), dice.uniform(0.15, 0.7)), ink)


def buildings(dice: Dice, ink: Grey, unit: float) -> None:
    path = wander(dice, ink, unit * dice.uniform(0.6, 1.4), dice.uniform(0, 0.02))
    street(dice, ink, path, unit * dice.uniform(0.3, 0.8), unit)


def street(dice: Dice, ink: Grey, path: Floats, half_width: float, unit: float) -> None:
    """Two kerbs, with solid, open or hatched houses and their plots behind them."""
    across, along = normals_of(path), np.gradient(path, axis=0)
    line, plans = unit * dice.uniform(0.04, 0.13), []
    for side in (across, -across):
        front = path + side * (half_width + line / 2)
        stroke(ink, front[None], 255, line)
        depth = side * unit * (0.4 + 0.7 * np.abs(dice.normals(len(path), 1)))
        width = along * (0.8 + 0.2 * dice.normals(len(path), 1))
        houses = np.stack([front, front + width, front + width + depth, front + depth], 1)
        plans.append(houses[dice.normals(len(path)) < dice.uniform(-0.8, 1.5)])
        if dice.chance(0.4):
            stroke(ink, np.stack([front, front + side * unit * dice.uniform(1.5, 3)], 1), 255, line)
    _build(dice, ink, np.concatenate(plans), line, unit)


def houses(dice: Dice, ink: Grey, unit: float) -> None:
    """Detached buildings, some with wings, which are easily taken for bold letters."""
    count = dice.randint(2, 10)
    places = complex(*_anywhere(dice, ink)) + 4 * unit * (dice.normals(count, 1, 2) @ (1, 1j))
    sides = unit * (0.15 + 0.35 * np.abs(dice.normals(count, 3, 1, 2)))
    wings = 0.5 * unit * dice.normals(count, 3, 1, 2) + sides * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    plans = places[..., None] + (wings @ (1, 1j)) * np.exp(3j * dice.normals(count, 1, 1))
    _build(
        dice,
        ink,
        np.stack([plans.real, plans.imag], -1).reshape(-1, 4, 2),
        unit * dice.uniform(0.04, 0.12),
        unit,
    )


def _build(dice: Dice, ink: Grey, plans: Floats, line: float, unit: float) -> None:
    roofs = np.zeros_like(ink)
    for plan in plans.astype(np.int32):
        cv2.fillConvexPoly(roofs, plan, 255)
    if dice.chance(0.45):
        roofs &= hatch(dice, ink, unit * dice.uniform(0.18, 0.35), 255, line)
    cv2.max(ink, levels(roofs, dice.choice((0, 0.45, 0.7, 1, 1))), ink)
    stroke(ink, plans, 255, line, closed=True)


def hachures(dice: Dice, ink: Grey, unit: float) -> None:
    """Short, uneven ticks that fan out round a ridge."""
    path = wander(dice, ink, unit * dice.uniform(0.18, 0.4), dice.uniform(0.03, 0.12))
    across = normals_of(path) * unit
    for side in (1, -1):
        wave = np.sin(np.arange(len(path))[:, None] / dice.uniform(2, 8) + dice.uniform(0, 6))
        foot = path + side * across * (dice.uniform(0.4, 1) + 0.3 * wave)
        tip = (
            foot
            + side * across * (dice.uniform(0.25, 0.7) + 0.2 * wave)
            + 0.05 * unit * dice.normals(len(path), 2)
        )
        stroke(
            ink,
            np.stack([foot, tip], 1)[wave[:, 0] > -0.8],
            _tone(dice),
            unit * dice.uniform(0.04, 0.12),
        )


def symbols(dice: Dice, ink: Grey, unit: float) -> None:
    """A scatter of one small sign: trees, tufts, crosses, dots or rings."""
    turn = np.linspace(0, math.tau, 9)
    ring = np.stack([np.cos(turn), np.sin(turn)], 1)
    sign = dice.choice(
        (
            ring,
            ring * 0.2,
            np.vstack([ring[:, ::-1], [(0, 1.8), (1, 1.8)]]),
            np.array([(-1, 0), (1, 0), (0, 0), (0, -1), (0, 1.5)]),
            np.array([(-1, -0.6), (-0.5, 0), (0, -1), (0, 0), (0.5, 0), (1, -0.6)]),
            np.array([(-1, 0.8), (0, -1), (1, 0.8), (-1, 0.8)]),
            0.7 * dice.normals(7, 2),
        )
    )
    count = round(dice.log_span((1, 80)))
    places = _anywhere(dice, ink) + unit * dice.uniform(1.5, 5) * dice.normals(count, 1, 2)
    size = unit * dice.uniform(0.1, 0.45)
    signs = places + size * (sign + 0.08 * dice.normals(count, len(sign), 2))
    stroke(ink, signs, _tone(dice), unit * dice.uniform(0.03, 0.08))


FEATURES: dict[Callable[[Dice, Grey, float], None], float] = {
    river: 5,
    road: 6,
    boundary: 3,
    railway: 2.6,
    graticule: 1,
    hatching: 0.6,
    contours: 0.9,
    tint: 1.6,
    buildings: 1.3,
    houses: 1.6,
    hachures: 1.2,
    symbols: 2,
    woods: 1.5,
}


def draw_terrain(dice: Dice, shape: tuple[int, int], unit: float, count: int) -> Grey:
    """`count` features. Each sheet favours some kinds, as a road atlas or a town plan does."""
    ink = np.zeros(shape, np.uint8)
    weights = [weight * dice.random() ** 2 for weight in FEATURES.values()]
    chosen = dice.choices(list(FEATURES), weights, k=count)
    for feature in FEATURES:
        # Features that cover an area would blacken the sheet if they were repeated.
        limit = 1 if feature in (graticule, hatching, contours) else 2 if feature is tint else count
        for _ in range(min(limit, chosen.count(feature))):
            feature(dice, ink, unit)
    return ink


def ring_number(
    dice: Dice, ink: Grey, centre: tuple[float, float], half: tuple[float, float]
) -> None:
    """Clear a ring or a box of the given half-size, as round a road number."""
    turn = np.linspace(0, math.tau, 24, endpoint=False)
    outline = np.stack([np.cos(turn), np.sin(turn)], 1)
    if dice.chance(0.3):
        outline = np.clip(1.3 * outline, -0.9, 0.9)
    outline = (centre + outline * half)[None]
    cv2.fillPoly(ink, outline.astype(np.int32), 0)
    stroke(ink, outline, 255, half[1] * dice.uniform(0.05, 0.16), closed=True)
