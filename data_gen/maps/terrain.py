"""What a map draws beside its text. Each function adds one kind of thing to a sheet of ink.

`unit` is the height of ordinary lettering in pixels; everything is sized by it.
"""

import math
from collections.abc import Callable

import cv2
import numpy as np

from kerasocr.data_gen.degrade import levels, shade, smooth_field
from kerasocr.data_gen.drawing import stroke
from kerasocr.data_gen.rng import Floats, Rng
from kerasocr.preprocess import Grey


def normals_of(path: Floats) -> Floats:
    """Unit vectors to the right of a path, which is downwards for one that runs left to right."""
    along = np.gradient(path, axis=0)
    return along[:, ::-1] * (-1, 1) / (np.hypot(*along.T)[:, None] + 1e-6)


def wander(random: Rng, ink: Grey, step: float, bend: float, wiggle: float = 0) -> Floats:
    """A path across the sheet, with a point every `step` pixels."""
    count = int(max(ink.shape) * random.uniform(0.6, 1.6) / step) + 3
    turns = bend * math.sqrt(step) * random.normals(count)
    heading = random.uniform(0, math.tau) + np.cumsum(turns) + wiggle * random.normals(count)
    path = step * np.cumsum(np.stack([np.cos(heading), np.sin(heading)], 1), 0)
    return path - path[count // 2] + _anywhere(random, ink)


def _anywhere(random: Rng, ink: Grey) -> tuple[float, float]:
    return random.uniform(0, ink.shape[1]), random.uniform(0, ink.shape[0])


def _tone(random: Rng) -> float:
    return 255 if random.chance(0.6) else random.uniform(90, 255)


def _dashes(path: Floats, on: int, period: int) -> Floats:
    return path[: len(path) // period * period].reshape(-1, period, 2)[:, : on + 1]


def _region(random: Rng, ink: Grey, unit: float) -> Grey:
    field = smooth_field(random, ink.shape, unit * random.uniform(4, 14), 128, 50)
    return cv2.threshold(field, random.uniform(100, 165), 255, cv2.THRESH_BINARY)[1]


def river(random: Rng, ink: Grey, unit: float) -> None:
    path = wander(random, ink, unit * 0.25, random.uniform(0.01, 0.06), random.uniform(0.1, 0.7))
    stroke(ink, path[None], _tone(random), unit * random.log_uniform((0.02, 0.13)))


def road(random: Rng, ink: Grey, unit: float) -> None:
    """A plain, cased or chequered road, with towns on it."""
    path = wander(random, ink, unit * random.uniform(0.4, 0.9), random.uniform(0, 0.035))
    width, tone = unit * random.log_uniform((0.05, 0.75)), _tone(random)
    stroke(ink, path[None], tone, width)
    if width > 3 and random.chance(0.75):
        inner = _dashes(path, 1, random.randint(2, 3)) if random.chance(0.5) else path[None]
        stroke(ink, inner, random.choice((0, 0, 120)), width * random.uniform(0.35, 0.7))
        if random.chance(0.3):
            fine = cv2.resize(path, (2, 2 * len(path)))
            rung = normals_of(fine) * width / 2 + np.gradient(
                fine, axis=0
            ) * random.triangular_noise(1)
            stroke(ink, np.stack([fine - rung, fine + rung], 1), tone, width / 5)
    if random.chance(0.5):
        for x, y in path[:: random.randint(5, 14)]:
            town(random, ink, (x, y), unit)


def town(random: Rng, ink: Grey, at: tuple[float, float], unit: float) -> None:
    centre, radius = (round(at[0]), round(at[1])), max(2, round(unit * random.uniform(0.14, 0.42)))
    cv2.circle(ink, centre, radius, 255 * random.chance(0.25), -1, cv2.LINE_AA)
    cv2.circle(
        ink, centre, radius, 255, max(1, round(unit * random.uniform(0.04, 0.15))), cv2.LINE_AA
    )
    if random.chance(0.25):
        cv2.circle(ink, centre, max(1, radius // 3), 255, -1, cv2.LINE_AA)


def boundary(random: Rng, ink: Grey, unit: float) -> None:
    path = wander(random, ink, unit * random.uniform(0.08, 0.25), random.choice((0, 0.02, 0.05)))
    on = random.randint(1, 5)
    if random.chance(0.3):  # a footpath, between two rows of dashes
        path = np.vstack([path, (path + normals_of(path) * unit * random.uniform(0.25, 0.7))[::-1]])
    width = unit * random.log_uniform((0.03, 0.14))
    stroke(ink, _dashes(path, on, on + random.randint(1, 3)), _tone(random), width)


def railway(random: Rng, ink: Grey, unit: float) -> None:
    """Sleepers across a line; without the line, the hachures of an embankment or a ridge."""
    path = wander(random, ink, unit * random.uniform(0.15, 0.5), random.uniform(0, 0.06))
    across = normals_of(path) * unit * random.uniform(0.1, 0.6)
    if random.chance(0.5):
        stroke(ink, path[None], 255, unit * random.uniform(0.03, 0.12))
        ticks = np.stack([path - across / 2, path + across / 2], 1)
    else:
        if random.chance(0.5):
            stroke(
                ink, np.stack([path - across, path + across]), 255, unit * random.uniform(0.03, 0.1)
            )
        reach = random.uniform(1.8, 3.5) + 0.3 * random.normals(len(path), 1)
        ticks = np.concatenate(
            [np.stack([path + s, path + s * reach], 1) for s in (across, -across)]
        )
    stroke(ink, ticks, _tone(random), unit * random.uniform(0.02, 0.07))


def _parallels(random: Rng, ink: Grey, spacing: float, angle: float) -> Floats:
    reach = math.hypot(*ink.shape)
    along = np.array([math.cos(angle), math.sin(angle)])
    offsets = np.arange(-reach + spacing * random.random(), reach, spacing)[:, None]
    middles = offsets * along[::-1] * (-1, 1)
    return np.stack([middles - reach * along, middles + reach * along], 1)


def graticule(random: Rng, ink: Grey, unit: float) -> None:
    spacing, width = unit * random.log_uniform((1.8, 12)), unit * random.log_uniform((0.02, 0.08))
    angle, tone = random.triangular_noise(0.1 if random.chance(0.7) else 1.5), _tone(random)
    for turn in (0, math.pi / 2):
        stroke(ink, _parallels(random, ink, spacing, angle + turn), tone, width)


def hatch(random: Rng, ink: Grey, spacing: float, tone: float, width: float) -> Grey:
    lines = np.zeros_like(ink)
    stroke(
        lines, _parallels(random, ink, max(2.5, spacing), random.uniform(0, math.pi)), tone, width
    )
    return lines


def hatching(random: Rng, ink: Grey, unit: float) -> None:
    lines = hatch(random, ink, unit * random.uniform(0.12, 0.45), random.uniform(70, 230), 1)
    np.maximum(ink, lines & _region(random, ink, unit), out=ink)


def contours(random: Rng, ink: Grey, unit: float) -> None:
    """Level lines of a smooth field: relief, or the water lining along a coast."""
    cell = unit * random.uniform(3, 9)
    coarse = random.normals(int(ink.shape[0] / cell) + 3, int(ink.shape[1] / cell) + 3)
    field = cv2.resize(coarse, ink.shape[::-1], interpolation=cv2.INTER_CUBIC)
    waves = np.sin(field * np.float32(min(cell, cell / unit * random.log_uniform((3, 20)))))
    tone = random.uniform(70, 240)
    lines = cv2.addWeighted(waves, 2 * tone, waves, 0, -tone, dtype=cv2.CV_8U)
    np.maximum(ink, lines & _region(random, ink, unit), out=ink)


def contour_bundle(random: Rng, ink: Grey, unit: float) -> Floats:
    """Draw contours that run side by side, and return the path of the middle one."""
    path = wander(random, ink, unit, random.uniform(0.02, 0.08))
    across = normals_of(path) * unit * random.uniform(0.5, 1.5)
    lines = np.stack(
        [path + across * i for i in range(-random.randint(0, 5), random.randint(1, 5))]
    )
    stroke(ink, lines, random.uniform(90, 230), unit * random.uniform(0.03, 0.09))
    return path


def woods(random: Rng, ink: Grey, unit: float) -> None:
    """Broadleaved trees or conifers as large as figures, scattered or in a row."""
    turn = np.linspace(0.5, math.tau + 0.2, 15)
    crown = (0.42 + 0.08 * np.cos(turn * random.randint(4, 7))) * np.exp(1j * (turn + 1.2)) - 0.15j
    boughs = [
        0.3j,
        *(y * 1j + x * (y + 0.6) for y in (0.3, 0, -0.3) for x in (-0.4, 0.4, 0)),
        -0.6j,
    ]
    foot = [0.3j, 0.6j, 0.6j + random.uniform(0, 0.5)]
    tree = np.array([*(crown if random.chance(0.55) else boughs), *foot])
    tree = np.stack([tree.real, tree.imag], 1) * unit * random.uniform(0.6, 1.5)
    if random.chance(0.4):
        places = wander(random, ink, unit * random.uniform(1, 3), 0.01)[:, None]
    else:
        count = random.randint(3, 50)
        places = _anywhere(random, ink) + unit * random.uniform(2, 6) * random.normals(count, 1, 2)
    trees = places + tree + 0.03 * unit * random.normals(len(places), len(tree), 2)
    stroke(ink, trees, _tone(random), unit * random.uniform(0.04, 0.1))


def tint(random: Rng, ink: Grey, unit: float) -> None:
    """A wash of colour over a region or along a border, flat or mottled."""
    if random.chance(0.5):
        wash = _region(random, ink, unit)
    else:
        wash = np.zeros_like(ink)
        stroke(
            wash,
            wander(random, ink, unit, random.uniform(0, 0.05))[None],
            255,
            unit * random.uniform(0.3, 1.5),
        )
    mottle = smooth_field(
        random,
        ink.shape,
        max(1.5, unit * random.log_uniform((0.06, 1))),
        200,
        random.uniform(0, 50),
    )
    cv2.add(ink, levels(shade(wash, mottle), random.uniform(0.15, 0.7)), ink)


def buildings(random: Rng, ink: Grey, unit: float) -> None:
    path = wander(random, ink, unit * random.uniform(0.6, 1.4), random.uniform(0, 0.02))
    street(random, ink, path, unit * random.uniform(0.3, 0.8), unit)


def street(random: Rng, ink: Grey, path: Floats, half_width: float, unit: float) -> None:
    """Two kerbs, with solid, open or hatched houses and their plots behind them."""
    across, along = normals_of(path), np.gradient(path, axis=0)
    line, plans = unit * random.uniform(0.04, 0.13), []
    for side in (across, -across):
        front = path + side * (half_width + line / 2)
        stroke(ink, front[None], 255, line)
        depth = side * unit * (0.4 + 0.7 * np.abs(random.normals(len(path), 1)))
        width = along * (0.8 + 0.2 * random.normals(len(path), 1))
        houses = np.stack([front, front + width, front + width + depth, front + depth], 1)
        plans.append(houses[random.normals(len(path)) < random.uniform(-0.8, 1.5)])
        if random.chance(0.4):
            stroke(
                ink, np.stack([front, front + side * unit * random.uniform(1.5, 3)], 1), 255, line
            )
    _build(random, ink, np.concatenate(plans), line, unit)


def houses(random: Rng, ink: Grey, unit: float) -> None:
    """Detached buildings, some with wings, which are easily taken for bold letters."""
    count = random.randint(2, 10)
    places = complex(*_anywhere(random, ink)) + 4 * unit * (random.normals(count, 1, 2) @ (1, 1j))
    sides = unit * (0.15 + 0.35 * np.abs(random.normals(count, 3, 1, 2)))
    wings = 0.5 * unit * random.normals(count, 3, 1, 2) + sides * [
        (-1, -1),
        (1, -1),
        (1, 1),
        (-1, 1),
    ]
    plans = places[..., None] + (wings @ (1, 1j)) * np.exp(3j * random.normals(count, 1, 1))
    _build(
        random,
        ink,
        np.stack([plans.real, plans.imag], -1).reshape(-1, 4, 2),
        unit * random.uniform(0.04, 0.12),
        unit,
    )


def _build(random: Rng, ink: Grey, plans: Floats, line: float, unit: float) -> None:
    roofs = np.zeros_like(ink)
    for plan in plans.astype(np.int32):
        cv2.fillConvexPoly(roofs, plan, 255)
    if random.chance(0.45):
        roofs &= hatch(random, ink, unit * random.uniform(0.18, 0.35), 255, line)
    cv2.max(ink, levels(roofs, random.choice((0, 0.45, 0.7, 1, 1))), ink)
    stroke(ink, plans, 255, line, closed=True)


def hachures(random: Rng, ink: Grey, unit: float) -> None:
    """Short, uneven ticks that fan out round a ridge."""
    path = wander(random, ink, unit * random.uniform(0.18, 0.4), random.uniform(0.03, 0.12))
    across = normals_of(path) * unit
    for side in (1, -1):
        wave = np.sin(np.arange(len(path))[:, None] / random.uniform(2, 8) + random.uniform(0, 6))
        foot = path + side * across * (random.uniform(0.4, 1) + 0.3 * wave)
        tip = (
            foot
            + side * across * (random.uniform(0.25, 0.7) + 0.2 * wave)
            + 0.05 * unit * random.normals(len(path), 2)
        )
        stroke(
            ink,
            np.stack([foot, tip], 1)[wave[:, 0] > -0.8],
            _tone(random),
            unit * random.uniform(0.04, 0.12),
        )


def symbols(random: Rng, ink: Grey, unit: float) -> None:
    """A scatter of one small sign: trees, tufts, crosses, dots or rings."""
    turn = np.linspace(0, math.tau, 9)
    ring = np.stack([np.cos(turn), np.sin(turn)], 1)
    sign = random.choice(
        (
            ring,
            ring * 0.2,
            np.vstack([ring[:, ::-1], [(0, 1.8), (1, 1.8)]]),
            np.array([(-1, 0), (1, 0), (0, 0), (0, -1), (0, 1.5)]),
            np.array([(-1, -0.6), (-0.5, 0), (0, -1), (0, 0), (0.5, 0), (1, -0.6)]),
            np.array([(-1, 0.8), (0, -1), (1, 0.8), (-1, 0.8)]),
            0.7 * random.normals(7, 2),
        )
    )
    count = round(random.log_uniform((1, 80)))
    places = _anywhere(random, ink) + unit * random.uniform(1.5, 5) * random.normals(count, 1, 2)
    size = unit * random.uniform(0.1, 0.45)
    signs = places + size * (sign + 0.08 * random.normals(count, len(sign), 2))
    stroke(ink, signs, _tone(random), unit * random.uniform(0.03, 0.08))


FEATURES: dict[Callable[[Rng, Grey, float], None], float] = {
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


def draw_terrain(random: Rng, shape: tuple[int, int], unit: float, count: int) -> Grey:
    """`count` features. Each sheet favours some kinds, as a road atlas or a town plan does."""
    ink = np.zeros(shape, np.uint8)
    weights = [weight * random.random() ** 2 for weight in FEATURES.values()]
    chosen = random.choices(list(FEATURES), weights, k=count)
    for feature in FEATURES:
        # Features that cover an area would blacken the sheet if they were repeated.
        limit = 1 if feature in (graticule, hatching, contours) else 2 if feature is tint else count
        for _ in range(min(limit, chosen.count(feature))):
            feature(random, ink, unit)
    return ink


def ring_number(
    random: Rng, ink: Grey, centre: tuple[float, float], half: tuple[float, float]
) -> None:
    """Clear a ring or a box of the given half-size, as round a road number."""
    turn = np.linspace(0, math.tau, 24, endpoint=False)
    outline = np.stack([np.cos(turn), np.sin(turn)], 1)
    if random.chance(0.3):
        outline = np.clip(1.3 * outline, -0.9, 0.9)
    outline = (centre + outline * half)[None]
    cv2.fillPoly(ink, outline.astype(np.int32), 0)
    stroke(ink, outline, 255, half[1] * random.uniform(0.05, 0.16), closed=True)
