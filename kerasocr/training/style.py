"""Learning the style of maps, by training a style network against the perceptual loss."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import keras
import numpy as np
from keras import ops

from kerasocr.data_gen.batches import CropBatches
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.style.layers import Layers
from kerasocr.data_gen.style.losses import PerceptualLoss, Tensor
from kerasocr.data_gen.style.optimisation import role_weights
from kerasocr.data_gen.style.painter import CODE, Style, build_style_network
from kerasocr.training.callbacks import StopAtBudget
from kerasocr.training.fit import LoaderOptions, Phase, default_optimizer, fit
from kerasocr.training.recipes import MAPS

_PAIRS, _WIDTH = 4, 64  # of a batch; small steps teach a small network fastest
_RATE = 6e-3


@dataclass(frozen=True)
class WordLayers:
    """Draws rows of words, `width` pixels long, over their backgrounds."""

    words: MapWords
    count: int
    width: int

    def __call__(self, rng: np.random.Generator) -> Layers:
        rows = CropBatches(self.words.bare(), MAPS.recogniser, self.count, 2 * self.width)
        return Layers.under(255 - rows(rng)[0][:, :, : self.width], self.words, rng)


def learn_style(
    perceptual_loss: PerceptualLoss,
    crops: np.ndarray,
    sources: Sequence[str],
    budget: StopAtBudget,
    seed: int = 0,
) -> Style:
    """Train a style network on `crops`, the style images from `sources.style_crops`."""
    keras.utils.set_random_seed(seed)
    chunks = (
        perceptual_loss.describe(chunk)[1] for chunk in np.array_split(crops, -(-len(crops) // 16))
    )
    grams = [np.concatenate(parts) for parts in zip(*chunks, strict=True)]
    names = [PureWindowsPath(source).name for source in sources]  # splits at either kind of slash
    style = Style(build_style_network(), _codes(grams), names)
    layers = WordLayers(MapWords(), _PAIRS, _WIDTH)

    def batches(rng: np.random.Generator) -> tuple:
        given = layers(rng)
        wanted = [gram[np.tile(given.crops % len(crops), 2)] for gram in grams]
        return (*given, *wanted), np.zeros((2 * _PAIRS, 1), np.float32)

    with tempfile.TemporaryDirectory() as folder:
        trainer = _StyleTrainer(perceptual_loss, style)
        phase = Phase(trainer, _log_loss, batches, _PAIRS, budget, Path(folder, "style.npz"))
        fit(phase, LoaderOptions(seed, workers=0), default_optimizer(_RATE), _RATE)
    return style


class _StyleTrainer(keras.Model):
    """Paints a batch, and gives each image's loss."""

    def __init__(self, perceptual_loss: PerceptualLoss, style: Style) -> None:
        super().__init__(name="style_trainer")
        self.painter, self._perceptual, self._style = style.painter, perceptual_loss, style
        self.built = True

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        layers, grams = Layers(*inputs[:3]), list(inputs[3:])
        content = self._perceptual.describe(layers.images)[0]
        painted = self._style.paint_layers(layers)
        return self._perceptual.loss(painted, content, grams, role_weights(_PAIRS))[:, None]


def _log_loss(_: Tensor, losses: Tensor) -> Tensor:
    """Losses differ a thousandfold between crops. Their logarithms let each count the same."""
    return ops.log1p(losses)


def _codes(grams: list[np.ndarray]) -> np.ndarray:
    """Return the leading principal components of each crop's feature strengths."""
    strengths = np.sqrt(np.hstack([np.diagonal(gram, axis1=1, axis2=2) for gram in grams]))
    vectors, values, _ = np.linalg.svd(strengths - strengths.mean(0), full_matrices=False)
    codes = vectors[:, :CODE] * np.sqrt(len(vectors) * values[:CODE] / values[0])
    return np.pad(codes, [(0, 0), (0, CODE - codes.shape[1])]).astype(np.float32)
