"""Measure the tables in docs/deployment.md. Run it on an idle machine.

DATA holds the real data, and has tools/score.py beside it. Each artifact reads each set in a fresh
process on one core. A time is the mean from an image's bytes to its text, without start-up.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from kerasocr import Reader, images
from kerasocr.bundle import Bundle
from kerasocr.labels import read_labels
from kerasocr.pipelines.crop import read_crop

# Each set's preset, its kind for the scorer, and its measure.
SETS = {
    "maps/words": ("maps", "words", "accuracy"),
    "handwriting/lines": ("handwriting", "lines", "ler"),
    "handwriting/one_writer": ("handwriting", "lines", "ler"),
}
ARTIFACTS = {
    "savedmodel": "--format savedmodel",
    "onnx": "--format onnx",
    "tflite-float32": "--format tflite --precision float32",
    "tflite-float16": "--format tflite --precision float16",
    "tflite-int8": "--format tflite",
    "tflite-int8-fixed": "--format tflite --width {width}",
}
FIXED_WIDTHS = {"maps": 160, "handwriting": 512}
THIS, SERVE = Path(__file__), Path(__file__).with_name("serve_with_c_api.py")


def read(model: str, *paths: str) -> None:
    """Print each image's text and time. The model keras:PRESET is the preset's float network."""
    text_of = _reader(model)
    text_of(Path(paths[0]).read_bytes())
    for path in paths:
        data, start = Path(path).read_bytes(), time.perf_counter()
        text = text_of(data)
        print(json.dumps({"image": path, "text": text, "seconds": time.perf_counter() - start}))


def _reader(model: str) -> Callable[[bytes], str]:
    if not model.startswith("keras:"):
        reader = Reader(model, threads=1)
        return lambda data: reader.read(data, crop=True).text
    from kerasocr.models.loading import float_recogniser

    recogniser = float_recogniser(Bundle.open(model.removeprefix("keras:")))
    return lambda data: read_crop(recogniser, images.load(data)).text


def exported(preset: str, artifact: str, folder: Path) -> Bundle:
    path = folder / f"{preset}-{artifact}"
    if not path.exists():
        flags = ARTIFACTS[artifact].format(width=FIXED_WIDTHS[preset]).split()
        command = [sys.executable, "-m", "kerasocr", "export", preset, *flags, "-o", path]
        subprocess.run(command, stdout=sys.stderr, check=True)
    return Bundle.open(path)


def megabytes(bundle: Bundle) -> str:
    """Of the recogniser's file, or of all that a server loads."""
    file = bundle.network("recogniser")
    files = [file, *bundle.path.glob("variables/*")]
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f}"


def measure(command: list, results: Path) -> tuple[list[str], str, str]:
    """The texts that a command prints, its milliseconds an image, and its peak megabytes."""
    timed = ["/usr/bin/time", "-f%M", sys.executable, *command]
    done = subprocess.run(timed, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    results.write_text(done.stdout)
    rows = list(map(json.loads, done.stdout.splitlines()))
    seconds, peak = sum(row["seconds"] for row in rows) / len(rows), int(done.stderr.split()[-1])
    return [row["text"] for row in rows], f"{seconds * 1000:.1f}", f"{peak * 1024 / 1e6:.0f}"


def table(name: str, data: Path, folder: Path, quick: bool) -> None:
    (preset, kind, figure), labels = SETS[name], data / name / "labels.tsv"
    files = [label.image for label in read_labels(labels)][:: 2 if quick else 1]
    results = folder / "results.jsonl"
    bundles = {artifact: exported(preset, artifact, folder) for artifact in ARTIFACTS}
    served = bundles["savedmodel"]
    rows = {} if quick else {"Keras": ("", [THIS, "--read", f"keras:{preset}"])}
    rows["savedmodel, served"] = megabytes(served), [SERVE, served.path, "1"]
    for artifact, bundle in (bundles | {"the preset": Bundle.open(preset)}).items():
        rows[artifact] = megabytes(bundle), [THIS, "--read", bundle.path]

    head = ["artifact", "MB", "ms", "peak MB", *(() if quick else (figure, "same text as Keras"))]
    print(f"\n{name}, {len(files):,} crops\n\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
    texts = {}
    for artifact, (size, command) in rows.items():
        texts[artifact], *cells = measure([*command, *files], results)
        if not quick:
            scorer = [sys.executable, data.parent / "tools/score.py", kind, labels, results]
            same = sum(map(str.__eq__, texts[artifact], texts["Keras"])) / len(files)
            cells += f"{json.loads(subprocess.check_output(scorer))[figure]:.2%}", f"{same:.2%}"
        print(f"| {' | '.join([artifact, size, *cells])} |", flush=True)
    if not quick:
        batched, *_ = measure([SERVE, served.path, "32", *files], results)
        same = sum(map(str.__eq__, batched, texts["savedmodel, served"]))
        print(f"\nServed in batches of 32, {same:,} give the text that they give alone.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--exports", type=Path, default="build/exports", help="kept, and reused")
    parser.add_argument("--quick", action="store_true", help="time and memory, on every other crop")
    args = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for name in SETS:
        table(name, args.data.resolve(), args.exports.resolve(), args.quick)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        read(*sys.argv[2:])
    else:
        main()
