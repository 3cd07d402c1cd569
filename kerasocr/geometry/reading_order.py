"""The reading order of the lines on a page."""

from collections.abc import Sequence

import numpy as np

from kerasocr.geometry.bands import Band

_ROW = 0.55  # heights within which two lines stand in one row
_GUTTER = 1.0  # heights of clear paper between two blocks of text
_BLOCK_LINES, _BLOCK_LENGTH = 4, 8  # a block has that many lines of that many heights; cells do not


def is_column(band: Band) -> bool:
    """Whether a band runs more down the page than across it."""
    return abs(band.direction.imag) > abs(band.direction.real)


def main_heading(bands: Sequence[Band]) -> complex:
    """The unit direction of the lines, or of the columns if they hold more. By default it is 1."""
    in_columns = sum(band.length if is_column(band) else -band.length for band in bands) > 0
    heading = sum(b.direction * b.length**2 for b in bands if is_column(b) == in_columns)
    return heading / abs(heading) if heading else 1


def reading_order(bands: Sequence[Band]) -> list[int]:
    """Rows from top to bottom, or columns from right to left, however the page is tilted.

    Blocks of running text that stand side by side, as two facing pages do, are read in turn.
    """
    if not bands:
        return []
    heading = main_heading(bands)
    main = [is_column(band) == (abs(heading.imag) > abs(heading.real)) for band in bands]
    height = float(np.median([band.height for band in bands]))
    turn = heading.conjugate() / height

    lines = [band.centre * turn for band in bands]
    middles = np.array([band.middle * turn for band in bands])
    across = middles.imag - _bow(
        [line for line, m in zip(lines, main, strict=True) if m], middles.real
    )
    spans = np.array([(line.real.min(), line.real.max()) for line in lines])

    order = []
    for block in _blocks(spans):
        rows: list[list[int]] = []
        for i in sorted(block, key=lambda i: across[i]):
            if not rows or across[i] - across[rows[-1]].mean() > _ROW:
                rows.append([])
            rows[-1].append(i)
        order += [i for row in rows for i in sorted(row, key=lambda i: spans[i, 0])]
    return order


def _bow(lines: list[np.ndarray], along: np.ndarray) -> np.ndarray:
    """How far curled paper carries a row across at each place along it."""
    steps = np.concatenate([np.diff(line) for line in lines])
    places = np.concatenate([(line[1:] + line[:-1]).real / 2 for line in lines])
    middle = places.mean()
    terms = np.column_stack([steps.real, steps.real * (places - middle)])
    slope, curve = np.linalg.solve(terms.T @ terms + np.diag([10, 3000]), terms.T @ steps.imag)
    return slope * (along - middle) + curve * (along - middle) ** 2 / 2


def _blocks(spans: np.ndarray) -> list[list[int]]:
    blocks: list[list[int]] = []
    for i in np.argsort(spans[:, 0]).tolist():
        if not blocks or spans[i, 0] > spans[blocks[-1], 1].max() + _GUTTER:
            blocks.append([])
        blocks[-1].append(i)
    long_lines = [(np.diff(spans[block])[:, 0] > _BLOCK_LENGTH).sum() for block in blocks]
    return blocks if min(long_lines) >= _BLOCK_LINES else [list(range(len(spans)))]
