"""Label unlabelled map scans with the words that several scales of the search agree on.

The result is MapText JSON, and is model-labelled. Doubtful text is marked illegible, so that
training leaves it out of the loss.

Usage: label_sheets.py MODEL OUTPUT.json SCAN...
"""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kerasocr import Reader, images
from kerasocr.geometry.bands import Band
from kerasocr.geometry.neighbours import alike, chains, close_pairs, step_between
from kerasocr.pipelines.context import ReadContext
from kerasocr.pipelines.sheet.words import read_word

SCALES = (0.35, 0.5, 0.7, 1, 1.4, 2)


class Sighting(NamedTuple):
    band: Band
    scale: float
    text: str
    confidence: float


def sightings(reader: Reader, scan: Path) -> Iterator[Sighting]:
    """Every region at every scale, read in the direction that reads better."""
    context = ReadContext(images.load(scan), reader._detector, reader.recogniser, map)
    for scale in SCALES:
        for region in context.detector.predict(context.image, scale, map).regions(-1.0):
            if region.score < 0.4 or region.band.height * scale > 64:
                continue
            ways = []
            for band in (region.band, region.band.reversed()):
                reading = read_word(context, band, region.score).reading
                ways.append(Sighting(band, scale, reading.text, reading.confidence))
                if len(reading.text) > 3 and reading.confidence > 0.9:
                    break
            yield max(ways, key=lambda way: way.confidence * len(way.text))


def sort_out(seen: list[Sighting]) -> tuple[list[Sighting], list[Band]]:
    """The words that are agreed on, and the places that may hold other text."""
    middles = [sighting.band.middle for sighting in seen]
    near: list[list[int]] = [[i] for i in range(len(seen))]
    for i, j in close_pairs(middles, middles, [(s.band.length + s.band.height) / 2 for s in seen]):
        if _holds(seen[i].band, seen[j].band):
            near[i].append(j)
    words, doubtful, settled, covered = [], [], set(), set()
    for i in sorted(range(len(seen)), key=lambda i: -len(seen[i].text) - seen[i].confidence):
        if i in settled:
            continue
        text, band = seen[i].text, seen[i].band
        same = [seen[j] for j in near[i] if seen[j].text == text]
        votes = sum(sighting.confidence for sighting in same)
        readable = sum(len(seen[j].text) >= len(text) for j in near[i])
        if text and " " not in text and votes >= (1.8 if len(text) > 3 else 2.5):
            fragment = len(text) < 2 or (len(text) < 5 and i in covered)
            if len(same) > readable / 2 and not fragment:
                words.append(sorted(same, key=lambda s: s.band.length)[len(same) // 2])
            else:
                doubtful.append(band)
            settled.update(near[i])
        elif len(text) > 2 or (text and votes > 0.6):
            doubtful.append(band)
            covered.update(j for j in near[i] if len(seen[j].text) < len(text) - 1)
    return words, doubtful


def _holds(outer: Band, inner: Band) -> bool:
    step = (inner.middle - outer.middle) / outer.direction
    inside = abs(step.imag) < 0.6 * outer.height and abs(step.real) < outer.length / 2
    return inside and 0.5 < outer.height / inner.height < 2


def labels(words: list[Sighting]) -> list[list[Sighting]]:
    """Words that follow closely in one line, or stand centred in two, make one label."""
    bands, links = [word.band for word in words], []
    middles = [band.middle for band in bands]
    for i, j in close_pairs(middles, middles, [band.length + 5 * band.height for band in bands]):
        beside = step_between(bands[i], bands[j])
        below = (middles[j] - middles[i]) / (bands[i].direction * bands[i].height)
        in_line = -0.4 < beside.real < 1.3 and abs(beside.imag) < 0.3
        stacked = 0.9 < below.imag < 1.8 and abs(below.real) < 0.8
        if alike(bands[i], bands[j], 1.25) and (in_line or stacked):
            links.append((not in_line, i, j))
    return [[words[i] for i in chain] for chain in chains(len(words), links)]


def record(image: str, seen: list[Sighting]) -> dict[str, object]:
    def word(band: Band, text: str) -> dict[str, object]:
        vertices = np.round(band.outline(0.18, 0.22, 0.12), 1).tolist()
        return {"vertices": vertices, "text": text, "illegible": not text, "truncated": False}

    words, doubtful = sort_out(seen)
    print(f"{image}: {len(words)} words, {len(doubtful)} doubtful", file=sys.stderr)
    groups = [[word(w.band, w.text) for w in label] for label in labels(words)]
    return {"image": image, "groups": groups + [[word(band, "")] for band in doubtful]}


if __name__ == "__main__":
    model, output = Reader(sys.argv[1], threads=1), Path(sys.argv[2])
    records = [
        record(os.path.relpath(scan, output.parent), list(sightings(model, scan)))
        for scan in images.find(sys.argv[3:])
    ]
    output.write_text(json.dumps(records, ensure_ascii=False), "utf-8")
