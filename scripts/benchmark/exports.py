"""Measure the tables in docs/deployment.md.

DATA holds the real data, and has tools/score.py beside it. Each artifact reads each set in a fresh
process on one core. A time is the mean from an image's bytes to its text, without start-up.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from bench import KERASOCR, RESULT, Bench, head, row, run
from PIL import Image

from kerasocr import Reader, images
from kerasocr.bundle import Bundle
from kerasocr.labels import read_labels

SERVED, FAST = "SavedModel, served", "preset, `--fast`"
ARTIFACTS = {  # the flags of each export
    "preset": None,
    FAST: None,
    SERVED: "--format savedmodel",
    "ONNX": "--format onnx",
    "TFLite float32": "--format tflite --precision float32",
    "TFLite float16": "--format tflite --precision float16",
    "TFLite int8": "--format tflite",
    "TFLite int8, fixed width": "--format tflite --width {width}",
}
FIXED_WIDTHS = {"maps": 160, "handwriting": 512}
MEASURES = {"maps": ("words", "accuracy"), "handwriting": ("lines", "ler")}  # for the scorer
LOOSE_MARGIN = 0.2  # of a line's height
THIS = Path(__file__).resolve()


def read(model: str, speed: str, *paths: str) -> None:
    """Print each image's text and time."""
    reader = Reader(model, threads=1, fast=speed == "fast")
    reader.read(paths[0], crop=True)
    for path in paths:
        data, start = Path(path).read_bytes(), time.perf_counter()
        text = reader.read(data, crop=True).text
        print(json.dumps({"image": path, "text": text, "seconds": time.perf_counter() - start}))


def exported(preset: str, artifact: str) -> Bundle:
    if not (options := ARTIFACTS[artifact]):
        return Bundle.open(preset)
    flags = options.format(width=FIXED_WIDTHS[preset]).split()
    if not (path := Path("-".join([preset, *flags[1::2]]))).exists():
        subprocess.run(
            [*KERASOCR, "export", preset, *flags, "--no-detector", "-o", path],
            stdout=sys.stderr,
            check=True,
        )
    return Bundle.open(path)


def read_with(preset: str, artifact: str, labels: Path, step: int = 1) -> float | None:
    """Leave the readings of every `step`-th crop in RESULT, and return the peak megabytes."""
    model, speed = exported(preset, artifact).path, "fast" if artifact == FAST else "default"
    command: list[object] = [THIS, "--read", model, speed]
    if artifact == SERVED:
        command = [THIS.with_name("serve_with_c_api.py"), model, 1]
    files = [label.image for label in read_labels(labels)[::step]]
    return run(sys.executable, *command, *files, once=True).megabytes


def loosened(labels: Path) -> Path:
    """Return the labels of the same crops with a margin of their median grey added all round."""
    (folder := Path("loose").resolve()).mkdir(exist_ok=True)
    with (folder / "labels.tsv").open("w", encoding="utf-8") as table:
        for number, label in enumerate(read_labels(labels)):
            crop = images.load(label.image)
            margin, paper = round(LOOSE_MARGIN * min(crop.shape)), np.median(crop)
            Image.fromarray(np.pad(crop, margin, constant_values=paper)).save(
                folder / f"{number}.png"
            )
            print(f"{number}.png", label.text, sep="\t", file=table)
    return folder / "labels.tsv"


def megabytes(bundle: Bundle) -> str:
    """Return the size of the recogniser's file, or of all that a server loads."""
    files = [bundle.network("recogniser"), *bundle.path.glob("variables/*")]
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f}"


def accuracy_table(bench: Bench) -> None:
    lines = bench.data / "handwriting"
    sets = {
        "map words": ("maps", bench.data / "maps/words/labels.tsv"),
        "`new_writers`": ("handwriting", lines / "new_writers/lines/labels.tsv"),
        "`lines`": ("handwriting", lines / "lines/labels.tsv"),
        "`lines`, loose": ("handwriting", loosened(lines / "lines/labels.tsv")),
        "`one_writer`": ("handwriting", lines / "one_writer/labels.tsv"),
    }
    head("artifact", *(f"{preset}, MB" for preset in MEASURES), *sets)
    for artifact in ARTIFACTS:
        cells = [megabytes(exported(preset, artifact)) for preset in MEASURES]
        for preset, labels in sets.values():
            read_with(preset, artifact, labels)
            kind, measure = MEASURES[preset]
            cells.append(f"{bench.score(kind, labels)[measure]:.1%}")
        row(artifact, *cells)


def time_table(bench: Bench) -> None:
    head("artifact", "map word, ms", "peak MB", "line, ms", "peak MB")
    for artifact in ARTIFACTS:
        cells = []
        for preset, name in (("maps", "maps/words"), ("handwriting", "handwriting/lines")):
            peak = read_with(preset, artifact, bench.data / name / "labels.tsv", step=2)
            seconds = [json.loads(line)["seconds"] for line in RESULT.read_bytes().splitlines()]
            cells += f"{1000 * np.mean(seconds):.1f}", f"{peak:.0f}"
        row(artifact, *cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--exports", type=Path, default="build/exports", help="kept, and reused")
    parser.add_argument("--times", action="store_true", help="time and memory, on an idle machine")
    args = parser.parse_args()
    bench = Bench(args.data.resolve())
    args.exports.mkdir(parents=True, exist_ok=True)
    os.chdir(args.exports)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    (time_table if args.times else accuracy_table)(bench)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        read(*sys.argv[2:])
    else:
        main()
