"""The ground of a town plan: a grid of streets, with blocks that are cut into parcels.

Points are complex numbers x + iy in pixels. `unit` is the height of ordinary lettering.
"""

import cmath
import itertools
import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from kerasocr.data_gen.drawing import stroke
from kerasocr.data_gen.maps import terrain
from kerasocr.data_gen.rng import Range, Rng
from kerasocr.geometry.bands import Points, to_xy
from kerasocr.preprocess import Grey


@dataclass(frozen=True)
class PlanRanges:
    """The range of town plans. Lengths are in capital heights."""

    block: Range = (3.5, 22)  # from one street to the next
    street: Range = (1.15, 3.2)  # from kerb to kerb
    parcel: Range = (1.8, 5)  # frontage
    line: Range = (0.04, 0.13)
    parcel_chance: float = 0.7
    fill_chance: float = 0.5  # that blocks are tinted or hatched
    rooms_chance: float = 0.15  # that a block shows the walls of a building


@dataclass(frozen=True)
class Site:
    """A place for text: its middle, and the unit vector along which it may run."""

    middle: complex
    heading: complex


@dataclass
class Plan:
    streets: list[Site] = field(default_factory=list)  # on their centre lines
    parcels: list[Site] = field(default_factory=list)  # just inside their frontages


def draw_plan(random: Rng, ink: Grey, unit: float, ranges: PlanRanges) -> Plan:
    """Draw blocks over the whole sheet, and return where their names and numbers belong."""
    size, plan = len(ink), Plan()
    along = cmath.rect(1, random.uniform(-1, 1) * (math.pi / 2 if random.chance(0.7) else 0.05))
    across = along * cmath.rect(1, math.pi / 2 + random.triangular_noise(0.35))
    half_street, line = (
        unit * random.log_uniform(ranges.street) / 2,
        unit * random.log_uniform(ranges.line),
    )
    xs, ys = (_stations(random, size, unit * random.log_uniform(ranges.block)) for _ in range(2))
    centre = complex(size, size) / 2
    plan.streets += [Site(centre + y * across, along) for y in ys]
    plan.streets += [Site(centre + x * along, across) for x in xs]

    frontage = (
        unit * random.log_uniform(ranges.parcel) if random.chance(ranges.parcel_chance) else None
    )
    blocks, walls = [], []
    for (left, right), (top, bottom) in itertools.product(*map(itertools.pairwise, (xs, ys))):
        if min(right - left, bottom - top) < 2.6 * half_street:
            continue
        x = np.array([left, right, right, left]) + half_street * np.array([1, -1, -1, 1])
        y = np.array([top, top, bottom, bottom]) + half_street * np.array([1, 1, -1, -1])
        corners = centre + x * along + y * across
        if np.abs(corners - centre).min() > 0.75 * size + abs(corners[2] - corners[0]) / 2:
            continue
        blocks.append(corners)
        if random.chance(ranges.rooms_chance):
            walls += _rooms(random, corners, unit)
        elif frontage:
            walls += _parcels(random, corners, frontage, unit, plan)
    if blocks and random.chance(ranges.fill_chance):
        _fill(random, ink, blocks, unit)
    for lines, width, closed in ((blocks, line, True), (walls, 0.8 * line, False)):
        if lines:
            stroke(ink, to_xy(np.array(lines)), random.uniform(150, 255), width, closed)
    return plan


def _stations(random: Rng, size: int, spacing: float) -> list[float]:
    stations = [-0.75 * size - spacing * random.random()]
    while stations[-1] < 0.75 * size:
        stations.append(stations[-1] + spacing * random.uniform(0.75, 1.3))
    return stations


def _parcels(
    random: Rng, corners: Points, frontage: float, unit: float, plan: Plan
) -> list[tuple[complex, complex]]:
    """The boundaries between the parcels on two opposite sides of a block."""
    walls, first = [], random.randrange(2)
    for side in (first, first + 2):
        start, stop, behind = corners[side], corners[(side + 1) % 4], corners[side - 1]
        heading, inwards = ((end - start) / abs(end - start) for end in (stop, behind))
        depth = min(abs(behind - start) / 2, unit * random.log_uniform((1, 12)))
        count = max(1, round(abs(stop - start) / frontage))
        posts = [
            start + (stop - start) * (i + random.triangular_noise(0.3)) / count
            for i in range(1, count)
        ]
        walls += [(post, post + inwards * depth) for post in posts]
        for a, b in itertools.pairwise([start, *posts, stop]):
            plan.parcels.append(
                Site((a + b) / 2 + inwards * unit * random.uniform(0.6, 1), heading)
            )
    return walls


def _rooms(random: Rng, corners: Points, unit: float) -> list[tuple[complex, complex]]:
    """Short walls at right angles, which are easily taken for letters."""
    sides = corners[1] - corners[0], corners[3] - corners[0]
    walls = []
    for _ in range(min(120, int(abs(sides[0] * sides[1]) / unit**2 / 2))):
        start = corners[0] + sides[0] * random.uniform(0, 0.8) + sides[1] * random.uniform(0, 0.8)
        side = random.choice(sides)
        walls.append((start, start + side * min(0.2, unit * random.uniform(0.4, 2.5) / abs(side))))
    return walls


def _fill(random: Rng, ink: Grey, blocks: list[Points], unit: float) -> None:
    share, inside = random.uniform(0.3, 1.2), np.zeros_like(ink)
    for corners in blocks:
        if random.chance(share):
            cv2.fillConvexPoly(inside, to_xy(corners).astype(np.int32), 255)
    if random.chance(0.5):
        inside &= terrain.hatch(random, ink, unit * random.uniform(0.15, 0.4), 255, 1)
    cv2.max(ink, cv2.convertScaleAbs(inside, alpha=random.uniform(0.15, 0.6)), ink)
