"""Make the handwriting recogniser faster: cut inner channels, then learn from the uncut network.

Convert the result with `kerasocr train handwriting --from OUTPUT --minutes 0`.
"""

import argparse
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
from keras import layers, ops

from kerasocr import models
from kerasocr.bundle import Bundle, weights_name
from kerasocr.cli import options
from kerasocr.data_gen.batches import CropBatches
from kerasocr.data_gen.workers import generate
from kerasocr.models.blocks import SpatialFilter, Tensor
from kerasocr.training import networks
from kerasocr.training.fitting import Feed, Lesson, fit, record
from kerasocr.training.progress import Budget, Checkpoint

ROWS, WIDTH = 8, 512  # of a batch
PROBES = 40  # batches on which channels are compared
TEMPERATURE = 2  # the beam search also needs the runners-up


def cut(teacher: keras.Model, student: keras.Model, images: list[np.ndarray]) -> None:
    """Give the student the teacher's weights, less the inner channels that matter least."""
    theirs, ours = ([x for x in model.layers if x.weights] for model in (teacher, student))
    weights = [layer.get_weights() for layer in theirs]
    # A separable block: filter, widening convolution, norm, narrowing convolution, norm.
    blocks = [i for i, layer in enumerate(theirs) if isinstance(layer, SpatialFilter)]
    moments = inner_moments(
        keras.Model(teacher.input, [theirs[i + 3].input for i in blocks]), images
    )
    for i, (mean, covariance) in zip(blocks, moments, strict=True):
        (widen,), norm, (narrow,), (gamma, beta, centre, variance) = weights[i + 1 : i + 5]
        gain = gamma / np.sqrt(variance + theirs[i + 4].epsilon)
        kept, kernel = survivors(covariance, narrow[0, 0], gain, ours[i + 1].filters)
        centre = centre + mean[kept] @ kernel - mean @ narrow[0, 0]
        weights[i + 1 : i + 5] = (
            [widen[..., kept]],
            [vector[kept] for vector in norm],
            [kernel[None, None]],
            [gamma, beta, centre, variance],
        )
    for layer, values in zip(ours, weights, strict=True):
        layer.set_weights(values)


def inner_moments(probe: keras.Model, images: list[np.ndarray]) -> list[tuple]:
    """The mean and covariance of each output's channels, leaving out the gaps between crops."""
    samples: list[list[np.ndarray]] = [[] for _ in probe.outputs]
    for batch in images:
        for seen, values in zip(samples, probe.predict_on_batch(batch), strict=True):
            inside = batch[:, 0, :: batch.shape[2] // values.shape[2], 0] > 0
            seen.append(values.swapaxes(1, 2)[inside].reshape(-1, values.shape[-1]))
    return [(x.mean(0), np.cov(x, rowvar=False)) for x in map(np.concatenate, samples)]


def survivors(
    covariance: np.ndarray, kernel: np.ndarray, gain: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """`count` channels, and their least-squares kernel, by Hassibi and Stork's brain surgeon."""
    ridge = 1e-4 * covariance.diagonal().mean() * np.eye(len(covariance))
    inverse, kept = np.linalg.inv(covariance + ridge), np.arange(len(covariance))
    while len(kept) > count:
        least = (np.square(kernel * gain).sum(1) / inverse.diagonal()).argmin()
        share, rest = inverse[:, least] / inverse[least, least], kept != kept[least]
        kernel = (kernel - np.outer(share, kernel[least]))[rest]
        inverse, kept = (inverse - np.outer(share, inverse[least]))[rest][:, rest], kept[rest]
    return kept, kernel


def divergence(taught: Tensor, logits: Tensor) -> Tensor:
    wanted, given = (ops.log_softmax(x / TEMPERATURE) for x in (taught, logits))
    return ops.sum(ops.exp(wanted) * (wanted - given), axis=(1, 2))


def freeze(student: keras.Model) -> None:
    """Norms keep their statistics, and what lies outside the cut blocks stays as it is."""
    weighted = [layer for layer in student.layers if layer.weights]
    first = next(i for i, layer in enumerate(weighted) if isinstance(layer, SpatialFilter))
    for layer in weighted:
        layer.trainable = (
            layer in weighted[first:-1] and type(layer) is not layers.BatchNormalization
        )


def main(args: argparse.Namespace) -> None:
    start = Bundle.open(args.bundle)
    stages, sequence = args.expansions
    config = replace(start.recogniser, expansion=stages, sequence_expansion=sequence)
    teacher, student = networks.load(start, "recogniser"), models.build_recogniser(config)
    batches = CropBatches(options.make_lines(args), config, ROWS, WIDTH)
    cut(teacher, student, [x for x, _ in generate(batches, args.seed + 1, range(PROBES), 0)])
    freeze(student)

    def teach(images: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return images, teacher.predict_on_batch(images)

    run = Checkpoint(Path(f"{args.output}.run/checkpoint.npz"), repr(config))
    lesson = Lesson(student, divergence, batches, ROWS, Budget(0, args.steps), run, stage=teach)
    fit(lesson, Feed(args.seed, args.workers), args.learning_rate)

    args.output.mkdir()
    models.save_weights(student, args.output / weights_name("recogniser"))
    runs = *start.runs, record(lesson, "recogniser", shlex.join(sys.argv), args.seed)
    replace(start, path=args.output, recogniser=config, detector=None, runs=runs).save()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument(
        "--expansions", type=float, nargs=2, metavar=("STAGES", "SEQUENCE"), required=True
    )
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--learning-rate", type=float, default=5e-4)
    options.add_generator_options(parser)
    main(parser.parse_args())
