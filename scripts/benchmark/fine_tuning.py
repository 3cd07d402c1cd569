"""Fine-tune a preset on part of a real set, and count the errors on the rest before and after.

Usage: fine_tuning.py maps|handwriting DATA WORK [OPTIONS OF TRAIN...]

DATA holds the real sets of docs/benchmarks.md, which are not distributed. The trained network is
scored even if the test on held-out labels did not keep it.
"""

import subprocess
import sys
import time
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from kerasocr import Reader
from kerasocr.labels import Label, label_line, read_labels
from kerasocr.text import fold

Sets = dict[str, list[Label]]


def split(preset: str, data: Path) -> tuple[list[Label], Sets]:
    """The labels to train on; then the rest of their collection, and other collections."""
    if preset == "maps":
        labels = read_labels(data / "maps/words/labels.tsv")
        own, rest = ([x for x in labels if f"D0042-107000{n}" in str(x.image)] for n in (6, 1))
        others = [label for label in labels if "D0042" not in str(label.image)]
        return own, {"D0042-1070001": rest, "other atlases": others}
    labels = read_labels(data / "handwriting/one_writer/labels.tsv")
    pages = {str(label.image).rpartition("_")[0] for label in labels[:50]}
    rest = [label for label in labels if str(label.image).rpartition("_")[0] not in pages]
    others = read_labels(data / "handwriting/lines/labels.tsv")
    return labels[:50], {"other pages": rest, "lines": others}


def errors(reader: Reader, labels: list[Label]) -> str:
    unit = reader.bundle.unit
    pairs = [(fold(x.text, unit), fold(reader.read(x.image, crop=True).text, unit)) for x in labels]
    edits, size = sum(Levenshtein.distance(*p) for p in pairs), sum(len(a) for a, _ in pairs)
    return f"{sum(a != b for a, b in pairs)} of {len(pairs)} {unit}s, {edits} of {size} characters"


if __name__ == "__main__":
    preset, work = sys.argv[1], Path(sys.argv[3])
    own, sets = split(preset, Path(sys.argv[2]).resolve())
    work.mkdir(parents=True)
    (work / "own.tsv").write_text("".join(label_line(str(x.image), x.text) for x in own), "utf-8")
    options = ["--from", preset, "--data", str(work / "own.tsv"), "-o", str(work / "tuned")]
    start = time.monotonic()
    train = [sys.executable, "-m", "kerasocr", "train", preset, *options, *sys.argv[4:]]
    subprocess.run(train, check=True)
    print(f"{len(own)} labels, {(time.monotonic() - start) / 60:.1f} minutes")
    trained = next(work.glob("tuned.run/rejected-*"), work / "tuned")
    before, after = Reader(preset), Reader(trained)
    for name, labels in sets.items():
        print(f"{name}: {errors(before, labels)} -> {errors(after, labels)}")
