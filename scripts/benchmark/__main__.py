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

SECTIONS = {
    section.__name__: section
    for section in (
        quality.real_sets,
        quality.precision,
        quality.scenes,
        quality.form_fields,
        reading.inputs,
        reading.large_sheets,
        reading.memory,
        features.outputs,
        features.generators,
        features.commands,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("benchmark", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the real data, with tools/score.py and tools/ppocr.py beside it")
    add("peer_python", type=Path, help="an interpreter with rapidocr and onnxruntime")
    add("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    args = parser.parse_args()
    bench = Bench(args.data.resolve(), args.peer_python.absolute())
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in args.only:
            print(f"\n## {name}")
            SECTIONS[name](bench)
