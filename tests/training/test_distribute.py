import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kerasocr.bundle import Bundle

BACKENDS = ["tensorflow", "jax"]


def start(folder, name, backend, devices=1, environment=None, die_at=()):
    command = [sys.executable, Path(__file__).with_name("worker.py"), folder / "out", name, devices]
    settings = {
        "KERAS_BACKEND": backend,
        "XLA_FLAGS": f"--xla_force_host_platform_device_count={devices}",
        "JAX_DISABLE_MOST_OPTIMIZATIONS": "1",  # it compiles faster
        "PYTHONPATH": str(Path(__file__).parents[2]),
    }
    return subprocess.Popen(
        list(map(str, [*command, *die_at])),
        env=os.environ | settings | (environment or {}),
        stderr=(folder / f"{name}.log").open("w"),
    )


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


def start_pair(folder, prefix, backend, die_at=()):
    addresses, workers = [free_address(), free_address()], []
    for rank in range(2):
        task = {"type": "worker", "index": rank}
        environment = {
            "TF_CONFIG": json.dumps({"cluster": {"worker": addresses}, "task": task}),
            "KERAS_DISTRIBUTION_JOB_ADDRESSES": addresses[0],
            "KERAS_DISTRIBUTION_NUM_PROCESSES": "2",
            "KERAS_DISTRIBUTION_PROCESS_ID": str(rank),
        }
        workers.append(start(folder, f"{prefix}{rank}", backend, 1, environment, die_at * rank))
    return workers


def finish(folder, *workers):
    try:
        statuses = [worker.wait(timeout=240) for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    assert not any(statuses), "".join(log.read_text()[-3000:] for log in folder.glob("*.log"))


def words(folder, name):
    return set((folder / f"{name}.words").read_text().split())


@pytest.mark.parametrize("backend", BACKENDS)
def test_two_logical_devices_share_each_batch(backend, tmp_path):
    finish(tmp_path, start(tmp_path, "both", backend, devices=2))
    assert Bundle.open(tmp_path / "out").runs[0].samples == 4 * 30
    assert 4 * 30 <= len(words(tmp_path, "both")) < 8 * 30


@pytest.mark.parametrize("backend", BACKENDS)
def test_two_workers_draw_their_own_data_and_resume_after_one_is_killed(backend, tmp_path):
    chief, victim = start_pair(tmp_path, "first", backend, die_at=(25,))
    victim.wait(timeout=240)
    chief.kill()
    chief.wait()
    assert victim.returncode == -9, (tmp_path / "first1.log").read_text()
    assert not words(tmp_path, "first0") & words(tmp_path, "first1")

    finish(tmp_path, *start_pair(tmp_path, "second", backend))
    for rank in range(2):
        assert "resuming" in (tmp_path / f"second{rank}.log").read_text()
        assert len(words(tmp_path, f"second{rank}")) < len(words(tmp_path, f"first{rank}"))
    assert Bundle.open(tmp_path / "out").runs[0].samples == 2 * 4 * 30
    with np.load(tmp_path / "second0.npz") as a, np.load(tmp_path / "second1.npz") as b:
        assert all(np.allclose(a[name], b[name], atol=1e-6) for name in a)
