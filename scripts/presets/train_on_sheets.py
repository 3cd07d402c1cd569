"""Train one network of the maps preset further, on labelled sheets beside generated data.

Usage: train_on_sheets.py {maps,map-detector} LABELS.json WORD_LIST MINUTES BATCH RATE OUTPUT
"""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.cli.options import import_keras
from kerasocr.data_gen.augment import AugmentationRanges, RealCrops
from kerasocr.data_gen.augment_scenes import RealScenes
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop, Scene, TextInstance
from kerasocr.geometry.bands import Band, to_points
from kerasocr.labels import load_examples, read_source
from kerasocr.training.job import Job
from kerasocr.training.recipes import RECIPES

REAL_SHARE = {"maps": 0.2, "map-detector": 0.3}


@dataclass(frozen=True)
class Mixture:
    generated: Callable
    real: Callable
    real_share: float

    def __call__(self, rng: np.random.Generator) -> Crop | Scene:
        return (self.real if rng.random() < self.real_share else self.generated)(rng)


def band_of(outline: tuple) -> Band:
    """The band inside an outline that `label_sheets.py` wrote."""
    top, bottom = np.split(to_points(outline), 2)
    across = bottom[::-1] - top
    band = Band(top + across * (0.68 / 1.4), float(np.abs(across).mean()) / 1.4)
    return band.part(0.12 * band.height, band.length - 0.12 * band.height)


def scenes(labels: Path) -> list[Scene]:
    found = []
    for sheet in read_source(labels, "word"):
        groups: dict[int, list[TextInstance]] = {}
        for word in (word for word in sheet.regions if not word.ignored):
            groups.setdefault(word.group, []).append(TextInstance(word.text, band_of(word.outline)))
        doubtful = [band_of(word.outline) for word in sheet.regions if word.ignored]
        found.append(Scene(images.load(sheet.image), list(groups.values()), doubtful))
    return found


if __name__ == "__main__":
    name, labels, word_list, minutes, batch, rate, output = sys.argv[1:]
    words = MapWords(word_lists=[Path(word_list)])
    if name == "maps":
        crops = [Crop(e.image, e.text) for e in load_examples([Path(labels)], "word")]
        sources = words, RealCrops(crops, 32, AugmentationRanges(coarse=(0.22, 0.8)))
    else:
        sources = MapSheets(words, 256), RealScenes(scenes(Path(labels)), 256)
    import_keras()
    from kerasocr.training.trainer import train

    preset = Bundle.open("maps")
    train(
        Job(
            RECIPES[name],
            Mixture(*sources, REAL_SHARE[name]),
            Path(output),
            float(minutes),
            start=preset,
            base=preset,
            seed=5,
            workers=0,
            batch=int(batch),
            learning_rate=float(rate),
            command=shlex.join(sys.argv),
        )
    )
