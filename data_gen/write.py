"""Writing generated samples to a folder, with their labels and a contact sheet."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from kerasocr.data_gen.samples import CropGenerator, Scene, SceneGenerator, TextInstance
from kerasocr.data_gen.workers import generate
from kerasocr.labels import label_line
from kerasocr.preprocess import Grey, resize
from kerasocr.utils.files import atomic_output, require_new

Restyle = Callable[[list, np.random.Generator], list]

_SHEET_WIDTH, _SHEET_GAP = 1280, 6


@dataclass(frozen=True)
class _Encoded:
    """Makes several samples at once as PNG files, so that the workers do the compressing."""

    generator: CropGenerator | SceneGenerator
    count: int
    restyle: Restyle | None

    def __call__(self, rng: np.random.Generator) -> list[tuple[Any, bytes]]:
        samples = [self.generator(rng) for _ in range(self.count)]
        samples = self.restyle(samples, rng) if self.restyle else samples
        return [(sample, cv2.imencode(".png", sample.image)[1].tobytes()) for sample in samples]


def write_folder(
    generator: CropGenerator | SceneGenerator,
    folder: Path,
    count: int,
    seed: int,
    workers: int,
    scenes: bool,
    restyle: Restyle | None = None,
) -> None:
    """Crops get labels.tsv, and scenes get words.json in the ICDAR MapText format."""
    from tqdm import tqdm

    require_new(folder)
    chunk, shown = (1, 9) if scenes else (100, 150)
    if restyle or count <= chunk:  # a painter uses every core by itself
        workers = 0
    chunks = generate(_Encoded(generator, chunk, restyle), seed, range(-(-count // chunk)), workers)
    samples = (sample for chunk in chunks for sample in chunk)
    labels, thumbnails = [], []
    with atomic_output(folder) as scratch:
        (scratch / "images").mkdir(parents=True)
        for i, (sample, png) in zip(
            tqdm(range(count), disable=None, delay=1), samples, strict=False
        ):
            name = f"images/{i:06}.png"
            (scratch / name).write_bytes(png)
            labels.append(
                json.dumps(_record(name, sample), ensure_ascii=False)
                if scenes
                else label_line(name, sample.text)
            )
            if i < shown:
                thumbnails.append(sample.image if scenes else sample.strip)
        if scenes:
            (scratch / "words.json").write_text("[" + ",\n".join(labels) + "]\n", "utf-8")
        else:
            (scratch / "labels.tsv").write_text("".join(labels), "utf-8")
        sheet = np.vstack(list(_rows(thumbnails, 416 if scenes else 40)))
        (scratch / "contact-sheet.png").write_bytes(cv2.imencode(".png", sheet)[1].tobytes())


def _record(name: str, scene: Scene) -> dict[str, Any]:
    def word(mark: TextInstance) -> dict[str, Any]:
        outline = mark.band.outline(0.15, 0.15, 0.12).round(1)
        inside = outline.min() >= 0 and outline.max() <= len(scene.image)
        return {
            "vertices": outline.tolist(),
            "text": mark.text,
            "illegible": False,
            "truncated": not inside,
        }

    return {"image": name, "groups": [list(map(word, group)) for group in scene.groups]}


def _rows(pictures: Iterable[Grey], height: int) -> Iterator[Grey]:
    row, x = np.full((height + _SHEET_GAP, _SHEET_WIDTH), 255, np.uint8), 0
    for picture in pictures:
        width = min(_SHEET_WIDTH, max(1, picture.shape[1] * height // picture.shape[0]))
        if x + width > _SHEET_WIDTH:
            yield row
            row, x = np.full_like(row, 255), 0
        row[:height, x : x + width] = resize(picture, width, height)
        x += width + _SHEET_GAP
    yield row
