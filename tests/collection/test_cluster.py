import os
import signal
import socket
from pathlib import Path

import distributed

from kerasocr.collection import Collection, batch, cluster


def test_a_killed_worker_changes_no_result(cli, letter, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_CROP_CHUNK", 1)
    monkeypatch.setattr(cluster, "_AHEAD", 6)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        monkeypatch.chdir(tmp_path)  # the workers stay in the old folder
        Path("in").mkdir()
        for n in range(16):
            letter(f"Troy{n}").save(f"in/{n}.png")
        Path("in/5b.png").write_text("not a picture")
        victims, add = [min(client.run(os.getpid).values())], Collection.add

        def add_and_kill(*args):
            if victims:
                os.kill(victims.pop(), signal.SIGKILL)
            add(*args)

        monkeypatch.setattr(Collection, "add", add_and_kill)
        command = "read", "--crops", "in", "--format", "jsonl", "-o"
        status, _, err = cli(*command, "spread", "--scheduler", local.scheduler_address)
    plain = cli(*command, "plain")
    assert not victims and status == plain[0] == 1 and plain[2].strip() in err
    results = [
        {f.name: f.read_text() for f in Path(n).glob("*.jsonl")} for n in ("spread", "plain")
    ]
    assert results[0] == results[1] and len(results[0]) == 16


def test_no_scheduler(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        status, _, err = cli("read", tmp_path / "a.png", "--scheduler", address)
    assert (status, err) == (1, f"kerasocr: {address}: no Dask scheduler answers there\n")
