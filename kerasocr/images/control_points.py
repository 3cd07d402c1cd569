"""A transform from pixels to map coordinates, fitted to ground control points."""

from collections.abc import Callable

import cv2
import numpy as np

from kerasocr.errors import InputError

Transform = Callable[[np.ndarray], np.ndarray]  # from (n, 2) points to (n, 2) points

# A second-order fit is used only if an error in the control points grows by no more than this
# anywhere on the page. Nine points in three rows give about 1 to 3, and two rows give hundreds.
_MAX_ERROR_GAIN = 5
_MIN_SPREAD = 0.005  # of the points across their main direction, as a share of that along it


def fit(
    pixels: np.ndarray,
    places: np.ndarray,
    size: tuple[float, float],
    *,
    order: int | None = None,
    degrees: bool = False,
) -> Transform:
    """The least-squares polynomial that takes (n, 2) `pixels` to (n, 2) `places`.

    `size` is the width and height of the page. Without `order`, the fit is of second order where
    the points determine that over the whole page, and is otherwise affine. With `degrees`, the
    places are longitudes and latitudes, which may lie on both sides of the antimeridian.

    >>> pixels = np.array([(0, 0), (10, 0), (0, 10)])
    >>> fit(pixels, 100 + pixels * (2, -2), (10, 10))(np.array([(5, 5)])).round().tolist()
    [[110.0, 90.0]]
    """
    pixels, places = np.array(pixels, float), np.array(places, float)
    if len(pixels) == 2:  # two opposite corners of a map with north at the top, as GDAL takes them
        pixels, places = (np.vstack([p, (p[0, 0], p[1, 1])]) for p in (pixels, places))
    spread = np.linalg.svd(pixels - pixels.mean(axis=0), compute_uv=False)
    if len(pixels) < 3 or spread[1] <= _MIN_SPREAD * spread[0]:
        raise InputError("its control points lie on one line; add one away from that line")

    def terms(points: np.ndarray, order: int) -> np.ndarray:
        x, y = (2 * points / size - 1).T
        powers = ((i, j) for i in range(order + 1) for j in range(order + 1 - i))
        return np.column_stack([x**i * y**j for i, j in powers])

    if degrees:
        places = on_one_side(pixels, places)
    if order is None:
        probes = np.mgrid[:3, :3].reshape(2, -1).T / 2 * size
        order = 2 if _error_gain(terms(pixels, 2), terms(probes, 2)) <= _MAX_ERROR_GAIN else 1
    design, degree = terms(pixels, order), order
    weights, _, rank, _ = np.linalg.lstsq(design, places)
    if rank < design.shape[1]:
        raise InputError(f"its control points do not determine a fit of order {order}")
    return lambda points: terms(points, degree) @ weights


def _error_gain(design: np.ndarray, probes: np.ndarray) -> float:
    """The largest standard error of the fit at the probes, per unit error in a control point."""
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return np.inf
    return float(np.linalg.norm(probes @ np.linalg.pinv(design, rcond=0), axis=1).max())


def on_one_side(pixels: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Count longitudes from 0 to 360 if that fits better, as it does across the antimeridian."""
    affine_terms = np.column_stack([np.ones(len(pixels)), pixels[:, ::-1]])

    def badness(candidate: np.ndarray) -> tuple[bool, float]:
        weights = np.linalg.lstsq(affine_terms, candidate)[0]
        mirrored = np.linalg.det(weights[1:]) <= 0  # the rows are for y and x, and y points down
        return bool(mirrored), round(np.abs(affine_terms @ weights - candidate).max(), 6)

    if np.ptp(places[:, 0]) <= 180:
        return places
    return min(places, np.column_stack([places[:, 0] % 360, places[:, 1]]), key=badness)


def thin_plate_spline(pixels: np.ndarray, places: np.ndarray) -> Transform:
    """The smoothest transform that passes through every control point."""
    affine = fit(pixels, places, tuple(np.ptp(pixels, axis=0) + 1), order=1)
    centre, unit = pixels.mean(axis=0), np.ptp(pixels)

    def terms(points: np.ndarray) -> np.ndarray:
        squares = np.square((points[:, None] - pixels) / unit).sum(axis=2)
        bends = squares * np.log(np.where(squares > 0, squares, 1))
        return np.column_stack([bends, np.ones(len(points)), (points - centre) / unit])

    design = terms(pixels)
    side_conditions = np.column_stack([design[:, -3:].T, np.zeros((3, 3))])
    residuals = np.vstack([places - affine(pixels), np.zeros((3, 2))])
    weights = np.linalg.lstsq(np.vstack([design, side_conditions]), residuals)[0]
    return lambda points: affine(points) + terms(points) @ weights


def helmert(pixels: np.ndarray, places: np.ndarray) -> Transform:
    """The least-squares transform that only shifts, turns and scales."""
    design = np.column_stack([pixels @ (1, -1j), np.ones(len(pixels))])  # y points down
    (factor, shift), _, rank, _ = np.linalg.lstsq(design, places @ (1, 1j))
    if rank < 2:
        raise InputError("its control points all lie in one place")
    return lambda points: (points @ (1, -1j) * factor + shift).view(float).reshape(-1, 2)


def projective(pixels: np.ndarray, places: np.ndarray) -> Transform:
    """The transform of a flat map that was photographed at an angle."""
    centre = places.mean(axis=0)  # OpenCV fits in single precision
    matrix = cv2.findHomography(pixels, places - centre)[0] if len(pixels) >= 4 else None
    if matrix is None:
        raise InputError("its control points do not determine a projective fit")
    return lambda points: cv2.perspectiveTransform(points[None], matrix)[0] + centre
