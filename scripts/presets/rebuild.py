"""Build the presets again, by repeating the steps that their config.json and card list.

Each preset is built in a folder of its own, in which `data` and `scripts` are links. The new
bundle is OUTPUT/PRESET/PRESET. Run the same command again to carry on after an interruption.
"""

import argparse
import gzip
import json
import lzma
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from PIL import Image

from kerasocr.bundle import Bundle, Run
from kerasocr.errors import InputError
from kerasocr.training.model_card import source_commit, write_card
from kerasocr.utils.files import atomic_output

SCRIPTS = Path(__file__).resolve().parents[1]
FINISHED = "finished.json"  # the records of the steps that need not run again
FITTED = "fitted"  # the bundle that the last step leaves

_SMOKE_LINES, _SMOKE_SIDE, _SMOKE_FONT_BYTES = 60, 500, 1_000_000
_OPENERS = {".gz": gzip.open, ".xz": lzma.open, ".tsv": open}


def trains(step: Run) -> bool:
    return step.samples > 0


def shrunk(step: Run, preset: str) -> Run:
    """Return the step with the least budget that still runs all of its code."""
    command = step.command.replace("ngram_text.py", "ngram_text.py --scale 0.001")
    if trains(step):
        # An untrained network could not label the sheets, so each keeps the preset's weights.
        start = "" if "--from" in command else f" --from {preset}"
        command += f"{start} --steps 2 --batch 4 --workers 0 --learning-rate 1e-7"
    return replace(step, command=command)


def sample_data(data: Path, sample: Path) -> None:
    """Copy a data folder with short texts and tables, small training maps and no large fonts."""
    for source in (path for path in data.rglob("*") if path.is_file()):
        target = sample / source.relative_to(data)
        target.parent.mkdir(parents=True, exist_ok=True)
        if opener := _OPENERS.get(source.suffix):
            with opener(source, "rb") as whole, opener(target, "wb") as start:
                start.writelines(whole.readline() for _ in range(_SMOKE_LINES))
        elif source.parent == data / "training/maps":
            with Image.open(source) as scan:
                left, top = ((side - _SMOKE_SIDE) // 2 for side in scan.size)
                scan.crop((left, top, left + _SMOKE_SIDE, top + _SMOKE_SIDE)).save(target)
        elif source.parent.name != "fonts" or source.stat().st_size < _SMOKE_FONT_BYTES:
            target.symlink_to(source)


def prepare_folder(folder: Path, data: Path, smoke: bool) -> None:
    if not (data / "training").is_dir():
        raise InputError(f"{data}: has no folder `training`; docs/training.md lists what is needed")
    with atomic_output(folder) as new:
        new.mkdir()
        (new / "scripts").symlink_to(SCRIPTS)
        if smoke:
            sample_data(data, new / "data")
        else:
            (new / "data").symlink_to(data)


def run_step(step: Run, folder: Path) -> Run:
    """Run a step's command with this Python, and return the record of this run of it."""
    python = shlex.quote(sys.executable)
    programs = {"kerasocr": f"{python} -m kerasocr", "python": python}
    program, arguments = step.command.split(" ", 1)
    shell = ["bash", "-O", "extglob", "-O", "failglob", "-c", f"{programs[program]} {arguments}"]
    # The order of the files that a glob finds must not depend on the locale.
    if subprocess.run(shell, cwd=folder, env=os.environ | {"LC_ALL": "C.UTF-8"}).returncode:
        raise InputError(f"{folder}: this step failed: {step.command}")
    if trains(step):
        words = arguments.split()
        measured = Bundle.open(folder / words[words.index("-o") + 1]).runs[-1]
        return replace(measured, command=step.command)
    return replace(step, commit=source_commit())


def run_steps(steps: Sequence[Run], folder: Path) -> list[Run]:
    """Run the steps that have not finished in this folder yet, and return the records of all."""
    file = folder / FINISHED
    records = [Run(**record) for record in json.loads(file.read_bytes())] if file.exists() else []
    if [record.command for record in records] != [step.command for step in steps[: len(records)]]:
        raise InputError(f"{folder}: holds the results of other steps; remove it to start again")
    for step in steps[len(records) :]:
        print(f"step {len(records) + 1} of {len(steps)}: {step.command}", flush=True)
        records.append(run_step(step, folder))
        with atomic_output(file) as new:
            new.write_text(json.dumps(list(map(asdict, records)), indent=1), "utf-8")
    return records


def rebuild(name: str, steps: Sequence[Run], folder: Path) -> Path:
    """Return the new bundle, whose card lists the steps as they ran this time."""
    records = run_steps(steps, folder)
    if not (folder / name).exists():
        with atomic_output(folder / name) as new:
            bundle = Bundle.open(shutil.copytree(folder / FITTED, new))
            write_card(replace(bundle, runs=tuple(records)).save(), name)
    return folder / name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help="holds `training` and the labelled sets")
    add("--preset", choices=("maps", "handwriting"), help="build only this one")
    add("-o", "--output", type=Path, help="default: build/presets, or build/presets-smoke")
    add("--dry-run", action="store_true", help="print the commands, and run none")
    add("--smoke", action="store_true", help="run every step on a tiny budget and a data sample")
    args = parser.parse_args()
    output = args.output or Path("build/presets-smoke" if args.smoke else "build/presets")
    for name in [args.preset] if args.preset else ["maps", "handwriting"]:
        steps = [shrunk(step, name) if args.smoke else step for step in Bundle.open(name).runs]
        if args.dry_run:
            print(f"# in {output / name}", *(step.command for step in steps), sep="\n")
            continue
        if not (output / name).exists():
            prepare_folder(output / name, args.data.resolve(), args.smoke)
        print(f"wrote {rebuild(name, steps, output / name)}")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
