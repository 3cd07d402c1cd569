import json
import random
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError
from kerasocr.collection import batch


def test_a_file_reads_alike_in_any_batch(cli, words, tmp_path):
    rng = np.random.default_rng(0)
    files = [tmp_path / f"{n}.png" for n in range(30)]
    for file in files:
        Image.fromarray(words(rng).image).save(file)

    def read(files, threads):
        out = cli("read", "--crops", "--format", "jsonl", "--threads", threads, *files)[1]
        return {Path(json.loads(line)["image"]): line for line in out.splitlines()}

    whole = read(files, 1)
    for count, threads in [(30, 4), (11, 2), (1, 1)]:
        some = random.Random(count).sample(files, count)
        assert list(read(some, threads).items()) == [(file, whole[file]) for file in some]


@pytest.mark.parametrize("crops", [["--crops"], []])
def test_worker_processes_give_what_one_thread_gives(cli, letter, tmp_path, monkeypatch, crops):
    """Also for a bad file, and for one that is above a worker's share of the pixel limit."""
    monkeypatch.setattr(batch, "_MANY_CROPS", 3)
    for n, size in enumerate([20, 24, 28, 32, 36, 60]):
        (largest := letter("Boston", size)).save(tmp_path / f"{n}.png")
    (tmp_path / "2b.png").write_text("not a picture")
    limit = largest.width * largest.height
    command = "read", *crops, tmp_path, "--format", "jsonl", "--max-pixels", limit, "--threads"
    status, out, err = alone = cli(*command, 1)
    assert (status, out.count("\n"), err.count("\n")) == (1, 6, 1)
    assert cli(*command, 2) == alone


def test_a_thread_that_cannot_start_costs_one_file():
    with pytest.raises(InputError, match="out of memory"), batch.naming_memory_errors(Path("a")):
        raise RuntimeError("can't start new thread")
    with pytest.raises(RuntimeError), batch.naming_memory_errors(Path("a")):
        raise RuntimeError("a bug")
