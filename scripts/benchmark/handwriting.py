"""Time whole commands on real handwritten lines: the default, `--fast`, and optionally the peer.

Usage: handwriting.py DATA [PEER_PYTHON]

PEER_PYTHON is an interpreter with rapidocr and onnxruntime. Everything runs on one thread.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from bench import Bench, beside, head, read, row

from kerasocr import images


def main(data: Path, peer_python: Path | None = None) -> None:
    head("lines", "default", "`--fast`", "PP-OCRv6 small")
    for name in ("lines", "one_writer"):
        folder, peer = data / "handwriting" / name, ""
        default, fast = (read("handwriting", 1, "--crops", folder, *o) for o in ([], ["--fast"]))
        if peer_python:
            files = list(images.find([folder]))
            peer = beside(Bench(data, peer_python).ppocr("crops", 1, files), default)
        row(f"`{name}`", default, fast, peer)


if __name__ == "__main__":
    paths = [Path(argument).absolute() for argument in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        main(*paths)
