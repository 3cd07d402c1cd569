import os
import stat

import pytest

from kerasocr.utils import parallel
from kerasocr.utils.files import atomic_file, atomic_output, side_files


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_rewriting_keeps_the_permissions(mode, tmp_path):
    (path := tmp_path / "names.csv").touch()
    path.chmod(mode)
    with atomic_output(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_rewritten_file_is_private_until_it_has_the_old_permissions(mode, tmp_path):
    (path := tmp_path / "names.csv").touch()
    path.chmod(mode)
    with atomic_file(path) as stream:
        stream.write(b"new")
        assert stat.S_IMODE(os.fstat(stream.fileno()).st_mode) == 0o600
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_a_new_file_gets_the_usual_permissions(tmp_path):
    (usual := tmp_path / "usual").touch()
    with atomic_file(path := tmp_path / "new/names.csv") as stream:
        stream.write(b"new")
    assert path.stat().st_mode == usual.stat().st_mode


def test_an_interrupted_file_leaves_the_old_one_and_nothing_else(tmp_path):
    (path := tmp_path / "names.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_file(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_side_files(tmp_path):
    own = ["A.TFW", "a.tifw", "a.prj", "a.tif.aux.xml"]
    for name in [*own, "a.jgw", "a.txt", "ab.tfw", "a.tif"]:
        (tmp_path / name).touch()
    assert side_files([scan := tmp_path / "a.tif"]) == {scan: [tmp_path / name for name in own]}


@pytest.mark.parametrize(
    ("membership", "files", "quotas"),
    [
        ("0::/", {"cpu.max": "150000 100000\n"}, [2]),
        ("0::/a/b", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "50000 100000\n"}, [1]),
        (
            "4:cpu,cpuacct:/docker/x",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            [3],
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
    ],
)
def test_container_quotas(membership, files, quotas, tmp_path):
    for name, text in {"self": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert parallel._quotas(tmp_path / "self", tmp_path) == quotas


@pytest.mark.parametrize(("quotas", "cores"), [([], 3), ([8, 2], 2)])
def test_cores_are_within_the_affinity_and_the_quota(quotas, cores, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5, 6}, raising=False)
    monkeypatch.setattr(parallel, "_quotas", lambda *_: quotas)
    assert parallel.cores() == cores
