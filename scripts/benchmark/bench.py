"""The commands that are compared, and how they are timed. All of it works in the current folder."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

RESULT = Path("result")  # the stdout of the last command
SEED = 100  # of generated inputs; train and tune on other seeds
KERASOCR = [sys.executable, "-m", "kerasocr"]

_RUNS, _ENOUGH = 5, 3  # repeat up to 5 times, but start no run after 3 seconds


class Cost(NamedTuple):
    seconds: float
    megabytes: float | None = None

    def __str__(self) -> str:
        shown = f"{self.seconds:.3g} s" if self.seconds >= 0.1 else f"{self.seconds * 1000:.2g} ms"
        return f"{shown}, {self.megabytes:,.0f} MB" if self.megabytes else shown


def call(function: Callable[..., object], *args: object, once: bool = False) -> Cost:
    """The median wall clock."""
    seconds: list[float] = []
    while len(seconds) < (1 if once else _RUNS) and sum(seconds) < _ENOUGH:
        start = time.perf_counter()
        function(*args)
        seconds.append(time.perf_counter() - start)
    return Cost(statistics.median(seconds))


def run(*command: object, once: bool = False) -> Cost:
    """The same for a whole command, with the peak memory of its largest process."""

    def execute() -> None:
        with RESULT.open("wb") as result:
            timed = ["/usr/bin/time", "-f%M", "-opeak", *map(str, command)]
            done = subprocess.run(timed, stdout=result, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stderr)

    return Cost(call(execute, once=once).seconds, int(Path("peak").read_text()) * 1024 / 1e6)


def read(model: str, threads: int, *more: object) -> Cost:
    return run(*KERASOCR, "read", "--model", model, "--threads", threads, "--format=jsonl", *more)


def generated(kind: str, count: int, size: int = 1024) -> Path:
    """A folder of `kerasocr synth`."""
    if not (folder := Path(f"{kind}-{count}-{size}")).exists():
        options = "-n", count, "--size", size, "--seed", SEED
        run(*KERASOCR, "synth", kind, *options, "-o", folder, once=True)
    return folder


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*names: str) -> None:
    print()
    row(*names)
    print("|---" * len(names) + "|")


def beside(theirs: Cost | None, ours: Cost) -> str:
    return f"{theirs}: {theirs.seconds / ours.seconds:.1f}×" if theirs else ""


@dataclass(frozen=True)
class Bench:
    """What lies outside the repository. A peer that is missing has no cost, and is left out."""

    folder: Path | None = None  # of the real data, with tools/score.py and tools/ppocr.py beside it
    peer_python: Path | None = None

    @property
    def data(self) -> Path:
        assert self.folder, "this needs the real data"
        return self.folder

    def ppocr(self, mode: str, threads: int, files: list[Path]) -> Cost | None:
        if not self.peer_python:
            return None
        return run(self.peer_python, self.data / "../tools/ppocr.py", mode, threads, *files)

    def tesseract(self, kind: str, files: list[Path]) -> Cost | None:
        if not shutil.which("tesseract"):
            return None
        return run(sys.executable, Path(__file__).with_name("tesseract.py"), kind, *files)

    def score(self, kind: str, labels: Path) -> dict[str, float]:
        """Of the last command's readings."""
        scorer = [sys.executable, self.data / "../tools/score.py", kind, labels, RESULT]
        return dict(json.loads(subprocess.check_output(scorer)))
