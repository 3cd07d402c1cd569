"""Compare a style's painter with the optimisation: speed, VGG19 loss, and a picture of both.

Give the maps that the style was learnt from, in the same order. The picture shows only the last.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kerasocr.cli import options
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.style.sources import CROPS, style_crops

WIDTH, SHOWN = 128, 4  # pixels of a word, and words in the picture
UNSEEN_SEED = 1 << 40


def compare(args: argparse.Namespace) -> None:
    import keras

    from kerasocr.data_gen.style.losses import PerceptualLoss
    from kerasocr.data_gen.style.optimisation import optimise, overlay, role_weights
    from kerasocr.data_gen.style.painter import Style
    from kerasocr.training.style import WordLayers

    crops = style_crops(args.maps, CROPS, np.random.default_rng(0))
    perceptual_loss, style, rng = (
        PerceptualLoss(args.vgg19),
        Style.load(args.style),
        np.random.default_rng(UNSEEN_SEED),
    )
    chosen = np.linspace(0, len(crops) - len(crops) // len(args.maps) - 1, args.words - SHOWN)
    chosen = np.append(chosen.astype(int), len(crops) - 1 - 7 * np.arange(SHOWN))
    given = WordLayers(MapWords(), args.words, WIDTH)(rng)._replace(crops=chosen)

    optimised, slow = timed(
        lambda: optimise(perceptual_loss, given.images, crops[chosen]), repeats=1
    )
    slow -= timed(lambda: optimise(perceptual_loss, given.images, crops[chosen], 1), 1)[
        1
    ]  # setting up
    painted, fast = timed(lambda: np.asarray(style.paint_layers(given)), repeats=20)
    print(f"words a second: {args.words / slow:.2f} optimised, {args.words / fast:.0f} painted")

    grams = [keras.ops.tile(gram, (2, 1, 1)) for gram in perceptual_loss.describe(crops[chosen])[1]]
    content, weights = perceptual_loss.describe(given.images)[0], role_weights(args.words)
    before, best, ours = (
        np.asarray(perceptual_loss.loss(images, content, grams, weights)).reshape(2, -1)
        for images in (given.images, optimised, painted)
    )
    for name, part in (("text", 0), ("background", 1), ("both", slice(None))):
        closed, gap = (before - ours)[part], (before - best)[part]
        print(
            f"{name}: {closed.sum() / gap.sum():.1%} closed; median {np.median(closed / gap):.1%}"
        )

    rows = {"unstyled": given.images, "optimised": optimised, "painted": painted}
    rows = {name: np.asarray(overlay(layers)) for name, layers in rows.items()}
    draw({"style": crops[chosen, :64]} | rows).save(args.output)


def timed(work: Callable[[], np.ndarray], repeats: int) -> tuple[np.ndarray, float]:
    seconds = []
    for _ in range(repeats):
        start, result = time.perf_counter(), work()
        seconds.append(time.perf_counter() - start)
    return result, float(np.median(seconds))


def draw(rows: dict[str, np.ndarray]) -> Image.Image:
    margin, gap = 64, 4
    height = sum(images.shape[1] + gap for images in rows.values())
    picture, top = Image.new("L", (2 * (margin + SHOWN * (WIDTH + gap)), 2 * height), 255), 0
    for name, images in rows.items():
        ImageDraw.Draw(picture).text((4, 2 * top + 20), name, 0, ImageFont.load_default(22))
        for i, image in enumerate(images[-SHOWN:, ..., 0].astype(np.uint8)):
            enlarged = Image.fromarray(image).resize((2 * image.shape[1], 2 * image.shape[0]))
            picture.paste(enlarged, (2 * (margin + i * (WIDTH + gap)), 2 * top))
        top += images.shape[1] + gap
    return picture


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", metavar="MAP", type=Path, nargs="+")
    parser.add_argument("-o", "--output", metavar="PNG", type=Path, required=True)
    parser.add_argument("--style", default="maps")
    parser.add_argument("--vgg19", type=Path)
    parser.add_argument("--words", type=options.at_least(SHOWN), default=16)
    arguments = parser.parse_args()
    options.import_keras()
    compare(arguments)
