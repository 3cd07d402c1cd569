"""From ink to a scan: paper, light, optics, sensor and compression."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from kerasocr.data_gen.rng import Range, Rng
from kerasocr.preprocess import Grey, resize


@dataclass(frozen=True)
class ScanRanges:
    paper: Range = (150, 255)  # grey level
    contrast: Range = (0.35, 1.0)  # share of the paper's light that full ink takes away
    shading: float = 0.07  # of the light, at most, from place to place; often none
    blur_chance: float = 0.4
    blur: Range = (0.5, 1.5)  # sigma in pixels, before scaling
    gamma: Range = (0.65, 1.7)  # of the ink; above 1, faint strokes fade
    sharpen_chance: float = 0.12
    noise: Range = (0.004, 0.07)  # sigma, as a share of the ink's contrast
    jpeg_chance: float = 0.35
    jpeg_quality: Range = (10, 70)
    bilevel_chance: float = 0.02
    negative_chance: float = 0.01


def smooth_field(
    random: Rng, shape: tuple[int, ...], cell: float, mean: float, sigma: float
) -> Grey:
    """Grey levels that vary over about `cell` pixels."""
    coarse = random.normals(int(shape[0] / cell) + 2, int(shape[1] / cell) + 2)
    return cv2.resize(cv2.convertScaleAbs(coarse, alpha=sigma, beta=mean), shape[1::-1])


def blur(image: Grey, sigma_x: float, sigma_y: float) -> Grey:
    return cv2.sepFilter2D(image, -1, gaussian(round(sigma_x, 1)), gaussian(round(sigma_y, 1)))


@cache
def gaussian(sigma: float) -> np.ndarray:
    """A cached kernel. On an image as small as a word, making it takes longer than blurring."""
    return cv2.getGaussianKernel(2 * int(2 * sigma + 0.6) + 1, sigma, cv2.CV_32F)


def levels(image: Grey, gain: float, offset: float = 0) -> Grey:
    """gain * image + offset, saturating."""
    return cv2.addWeighted(image, gain, image, 0, offset)


def shade(image: Grey, light: Grey) -> Grey:
    return cv2.multiply(image, light, scale=1 / 255)


@cache
def _reflectance(gamma: float, contrast: float) -> Grey:
    return np.round(255 * (1 - contrast * np.linspace(0, 1, 256) ** gamma)).astype(np.uint8)


def scan(random: Rng, ink: Grey, scale: float, scanner: ScanRanges) -> Grey:
    """Put ink (0 is none, 255 is full) on paper and scan it at `scale` times its size."""
    if random.chance(scanner.blur_chance):
        sigma = random.uniform_in(scanner.blur)
        ink = blur(ink, sigma, sigma * random.uniform(0.7, 1.3))
    height, width = (max(2, round(side * scale)) for side in ink.shape)
    ink = resize(ink, width, height)
    if random.chance(scanner.bilevel_chance):
        return cv2.threshold(ink, 0.27 * int(ink.max()), 255, cv2.THRESH_BINARY_INV)[1]

    gamma = round(random.log_uniform(scanner.gamma), 1)
    paper, contrast = random.uniform_in(scanner.paper), random.uniform_in(scanner.contrast)
    image = cv2.LUT(ink, _reflectance(gamma, round(contrast, 2)))
    if (shading := scanner.shading * random.uniform(-0.7, 1)) > 0:
        cell = min(height, width) * random.uniform(0.3, 2)
        image = shade(image, smooth_field(random, ink.shape, cell, 235, 235 * shading))
    grain = random.log_uniform(scanner.noise) * contrast * paper
    image = cv2.addWeighted(
        image, paper / 255, random.normals(height, width), grain, 0, dtype=cv2.CV_8U
    )
    if random.chance(scanner.sharpen_chance):
        amount = random.uniform(0.5, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (3, 3)), -amount, 0)
    if random.chance(scanner.jpeg_chance):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform_in(scanner.jpeg_quality))]
        image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_GRAYSCALE)
    return np.invert(image) if random.chance(scanner.negative_chance) else image
