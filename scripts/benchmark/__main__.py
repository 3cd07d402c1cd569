"""Measure the figures in docs/benchmarks.md, as Markdown tables. Run it on an idle machine."""

import argparse
import contextlib
import tempfile
from pathlib import Path

import cv2
import features
import quality
import reading
from bench import Bench

GENERATED = (
    quality.scenes,
    quality.form_fields,
    reading.inputs,
    reading.memory,
    features.outputs,
    features.commands,
    features.generators,
    features.training,
)
REAL = quality.real_sets, quality.precision, reading.large_sheets
SECTIONS = {section.__name__: section for section in (*REAL, *GENERATED)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("benchmark", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="?", help="the real data; without it, all inputs are generated")
    add("peer_python", type=Path, nargs="?", help="an interpreter with rapidocr and onnxruntime")
    add("--only", nargs="+", choices=SECTIONS)
    args = parser.parse_args()
    usable = SECTIONS.values() if args.data else GENERATED
    chosen = [SECTIONS[name] for name in args.only] if args.only else usable
    if lacking := [section.__name__ for section in chosen if section not in usable]:
        parser.error(f"{lacking[0]} needs the real data")
    bench = Bench(*(path and path.absolute() for path in (args.data, args.peer_python)))
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for section in chosen:
            print(f"\n## {section.__name__}")
            section(bench)
