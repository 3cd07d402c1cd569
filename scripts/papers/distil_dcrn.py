"""Train the full-width `dcrn` on a CPU, by distilling the handwriting preset into it.

A narrow copy of the network learns first, because it is several times as fast. It is then widened
without changing what it computes, and trained on. In both stages it has two losses: CTC on the
labels, and the distance from the embedding that the teacher gives each character. The teacher's
own classifier turns embeddings into logits, so rare characters need few examples.

Checkpoints are kept in OUTPUT.run, so a stopped run carries on.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from kerasocr.cli import options

options.import_keras()

import keras  # noqa: E402
from keras import layers, ops  # noqa: E402

from kerasocr.bundle import Bundle  # noqa: E402
from kerasocr.config import RecogniserConfig  # noqa: E402
from kerasocr.data_gen.batches import CropBatches  # noqa: E402
from kerasocr.inference.backends import LiteNetwork  # noqa: E402
from kerasocr.models import build_recogniser, ctc_loss, load  # noqa: E402
from kerasocr.models.blocks import Tensor  # noqa: E402
from kerasocr.models.weights import Weights, get_weights, set_weights  # noqa: E402
from kerasocr.preprocess import Grey, resize  # noqa: E402
from kerasocr.text import BLANK, Alphabet  # noqa: E402
from kerasocr.training.callbacks import StopAtBudget  # noqa: E402
from kerasocr.training.fit import LoaderOptions, Phase, default_optimizer, fit  # noqa: E402
from kerasocr.training.packaging import save_bundle  # noqa: E402
from kerasocr.training.recipes import DCRN, RECIPES  # noqa: E402
from kerasocr.utils.files import require_new  # noqa: E402

RECIPE = RECIPES["dcrn"]
ROWS = 16
REACH = 1.0  # frames of the student, on either side of a character, that learn its embedding
EMBEDDING_WEIGHT = 0.6  # of a frame's mean squared error, beside the CTC loss
GAIN = 3.0  # the teacher's embeddings are about this many times as large as the student's features


@dataclass(frozen=True)
class Stage:
    """The channels of the four cascades, and the peak learning rate."""

    widths: tuple[int, ...]
    rate: float


STAGES = Stage((8, 16, 48, 96), 4e-3), Stage(DCRN.recogniser.widths, 1e-4)


class Teacher:
    """Gives the embedding, or input of the classifier, of each character that a bundle reads."""

    def __init__(self, bundle: Bundle) -> None:
        self.path, self.config = bundle.network("recogniser"), bundle.recogniser
        kernel, self.bias = load(bundle).get_layer("classifier").get_weights()
        self.kernel = kernel[0, 0]
        self._inverse = np.linalg.pinv(self.kernel)

    def __call__(self, row: Grey) -> tuple[np.ndarray, np.ndarray]:
        """Return the characters' places, from 0 to 1 along the prepared row, and embeddings.

        The int8 network is fast, but gives only logits. Least squares recovers the embeddings.
        """
        height = self.config.height
        output = _network(self.path)(resize(row, row.shape[1] * height // row.shape[0], height))
        (frames,) = np.nonzero(output.values.argmax(axis=1) != BLANK)
        logits = output.scale * (output.values[frames].astype(np.float32) - output.zero)
        return (frames + 0.5) / len(output.values), (logits - self.bias) @ self._inverse


_network = cache(LiteNetwork)  # an interpreter cannot be sent to a worker process


@dataclass(frozen=True)
class TaughtBatches:
    """Adds targets (rows, frames, embedding) to the labels. A frame without one holds zeros."""

    batches: CropBatches
    teacher: Callable[[Grey], tuple[np.ndarray, np.ndarray]]

    def __call__(self, rng: np.random.Generator) -> tuple:
        images, labels = self.batches(rng)
        frames = self.batches.width // self.batches.config.stride
        targets = [frame_targets(*self.teacher(row[..., 0]), frames) for row in images]
        return images, (labels, np.stack(targets))


def frame_targets(places: np.ndarray, embeddings: np.ndarray, frames: int) -> np.ndarray:
    """Give each frame the embedding of the nearest character, if one is within reach."""
    targets = np.zeros((frames, embeddings.shape[1]), np.float32)
    if len(places):
        distances = abs(np.arange(frames)[:, None] + 0.5 - frames * places)
        near = distances.min(axis=1) <= REACH
        targets[near] = embeddings[distances.argmin(axis=1)[near]]
    return targets


def embedding_loss(targets: Tensor, embeddings: Tensor) -> Tensor:
    known = ops.cast(ops.any(targets != 0, axis=2), "float32")
    errors = ops.mean(ops.square(embeddings - targets), axis=2)
    return EMBEDDING_WEIGHT * ops.sum(known * errors, axis=1)


def build_student(config: RecogniserConfig, teacher: Teacher) -> keras.Model:
    """Build a `dcrn` that gives logits and embeddings. Only the blank has a logit of its own."""
    network = build_recogniser(config)
    features = GAIN * network.get_layer("classifier").input
    head = partial(layers.Dense, kernel_initializer="zeros")
    embeddings = head(len(teacher.kernel), name="embedding")(features)
    blank = head(1, name="blank")(features)
    classifier = layers.Dense(len(config.alphabet), trainable=False, name="characters")
    logits = ops.concatenate([blank, classifier(embeddings)], axis=2)
    classes = Alphabet(teacher.config.alphabet).encode(config.alphabet)
    classifier.set_weights([teacher.kernel[:, classes], teacher.bias[classes]])
    return keras.Model(network.input, (logits, embeddings))


def widen(narrow: Weights, wide: Weights) -> Weights:
    """Put `narrow` into the first channels of `wide`, so that the two compute the same.

    The new channels keep their random weights, and the old ones do not listen to them yet.
    """
    widened = {name: array.copy() for name, array in wide.items()}
    for name, array in narrow.items():
        widened[name][..., : array.shape[-1]] = 0
        widened[name][tuple(map(slice, array.shape))] = array
    return widened


def to_dcrn(student: keras.Model, config: RecogniserConfig) -> keras.Model:
    """Multiply the student's three linear heads out into the paper's one classifier."""
    weights = get_weights(student)
    blank, embedding, characters = (
        {part: weights.pop(f"{head}/{part}") for part in ("kernel", "bias")}
        for head in ("blank", "embedding", "characters")
    )
    kernel, bias = (embedding[part] @ characters["kernel"] for part in ("kernel", "bias"))
    weights["classifier/kernel"] = GAIN * np.hstack([blank["kernel"], kernel])
    weights["classifier/bias"] = np.hstack([blank["bias"], bias + characters["bias"]])
    model = build_recogniser(config)
    set_weights(model, weights)
    return model


def distil(args: argparse.Namespace) -> None:
    require_new(args.output)
    preset, lines = Bundle.open("handwriting"), options.make_lines(args, RECIPE)
    teacher, run = Teacher(preset), args.output.with_name(args.output.name + ".run")
    batches = TaughtBatches(CropBatches(lines, DCRN.recogniser, ROWS, RECIPE.width), teacher)
    keras.utils.set_random_seed(args.seed)
    weights: Weights = {}
    for i, stage in enumerate(STAGES):
        student = build_student(replace(DCRN.recogniser, widths=stage.widths), teacher)
        set_weights(student, widen(weights, get_weights(student)))
        budget = StopAtBudget(args.minutes[i]) if args.minutes else StopAtBudget(0, args.steps[i])
        losses, checkpoint = (ctc_loss, embedding_loss), run / f"stage{i}.npz"
        phase = Phase(student, losses, batches, ROWS, budget, checkpoint, repr(stage.widths))
        loader = LoaderOptions(args.seed + i, args.workers)
        fit(phase, loader, default_optimizer(stage.rate), stage.rate)
        weights = get_weights(student)
    model, base = to_dcrn(student, DCRN.recogniser), replace(preset, decoder=DCRN.decoder)
    save_bundle(model, base, args.output, config=DCRN.recogniser, generator=lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    length, stages = parser.add_mutually_exclusive_group(required=True), ("NARROW", "FULL")
    length.add_argument("--steps", metavar=stages, nargs=2, type=options.at_least(1))
    length.add_argument("--minutes", metavar=stages, nargs=2, type=options.at_least(0.1, float))
    options.add_generator_options(parser)
    distil(parser.parse_args())
