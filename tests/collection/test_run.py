import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kerasocr import Page
from kerasocr.bundle import PRESETS
from kerasocr.collection import old_store as store


def pages(job, count=1):
    return [Page(str(job.source), 10, 10, (), number=n + 1) for n in range(count)]


def names(sources, folder, format="text"):
    return [job.path.name for job in store.plan(map(Path, sources), folder, format)]


def test_inputs_of_one_name_keep_their_own_results_across_runs(tmp_path):
    assert names(["x/a.png", "x/a.jpg", "y/A.jpg"], tmp_path) == [
        "a.txt",
        "a.jpg.txt",
        "y-A.jpg.txt",
    ]
    assert names(["z/y/a.jpg", "x/a.jpg"], tmp_path) == ["y-a.jpg-2.txt", "a.jpg.txt"]
    assert names([Path("x/a.png").absolute(), "y/../x/a.png"], tmp_path, "csv") == ["a.csv"]


def test_simultaneous_runs(tmp_path):
    runs = [[f"{run}/{n}.png" for n in range(50)] for run in range(8)]
    with ThreadPoolExecutor(8) as pool:
        planned = list(pool.map(names, runs, [tmp_path] * 8))
    assert len({name for run in planned for name in run}) == 400


def test_a_restart_skips_what_is_done(tmp_path):
    sources = [Path("a.png"), Path("\udcff.png"), Path("c.png")]
    for job in store.plan(sources, tmp_path, "jsonl")[:2]:
        job.save(pages(job))
    with (tmp_path / store.INDEX).open("a") as index:
        index.write('\n["cut sh')
    jobs = store.plan([*sources, Path("d.png")], tmp_path, "jsonl")
    assert [job.done for job in jobs] == [True, True, False, False]
    assert not any(job.done for job in store.plan(sources, tmp_path, "csv"))


def test_results_beside_their_inputs(tmp_path):
    (tmp_path / "a.txt").write_text("someone's transcription")
    sources = [tmp_path / "a.png", tmp_path / "b.overlay.png"]
    assert names(sources, tmp_path, "overlay") == ["a.png.overlay.png"]
    assert names(sources, tmp_path, "text") == ["a.png.txt"]


def test_several_pages_in_a_one_page_format(tmp_path):
    def interrupted():
        yield from pages(job, 2)
        raise KeyboardInterrupt

    (job,) = store.plan([Path("book.pdf")], tmp_path, "alto")
    with pytest.raises(KeyboardInterrupt):
        job.save(interrupted())
    assert not job.done and [path.name for path in tmp_path.iterdir()] == [store.INDEX]
    job.save(pages(job, 2))
    files = sorted(path.name for path in (tmp_path / "book.alto-pages").iterdir())
    assert job.done and files == ["0001.alto.xml", "0002.alto.xml"]


def test_a_source_may_gain_and_lose_pages(tmp_path):
    for count in (1, 3, 2, 1):
        (scan := tmp_path / "book.pdf").write_text("page" * count)
        (job,) = store.plan([scan], tmp_path / "out", "alto")
        assert not job.done and not job.edited
        job.save(pages(job, count))
        assert len(list(job.folder.rglob("*.xml"))) == count


def test_a_changed_scan_model_or_option_is_noticed(cli, tmp_path, letter):
    scan, result = tmp_path / "word.png", tmp_path / "out" / "word.txt"
    model = shutil.copytree(PRESETS / "maps", tmp_path / "model")

    def reads_again(*options):
        status, _, err = cli("read", "--crops", scan, "-o", result.parent, *options)
        assert status == 0
        return "skipping" not in err

    letter("Boston").save(scan)
    assert reads_again() and not reads_again("--threads", 1, "--model", model)
    letter("Chicago").save(scan)
    assert reads_again() and result.read_text() == "Chicago\n"
    config = model / "config.json"
    config.write_text(config.read_text().replace('"seed": ', '"seed": 1'))
    assert reads_again("--model", model) and not reads_again("--model", model)
    assert reads_again("--model", model, "--greedy")

    result.write_text("Chicago, Ill.")
    status, _, err = cli("read", "--crops", scan, "-o", result.parent)
    assert (status, "has been edited" in err, result.read_text()) == (1, True, "Chicago, Ill.")


@pytest.mark.parametrize("name", ["a.tfw", "a.prj", "a.tif.aux.xml", "blank.png"])
def test_a_changed_side_file_is_noticed(name, tmp_path):
    def reads_again():
        (job,) = store.plan([scan], tmp_path / "out", "text", blank=tmp_path / "blank.png")
        done = job.done
        job.save(pages(job))
        return not done

    (scan := tmp_path / "a.tif").touch()
    assert reads_again()
    for change in (lambda f: f.write_text("1"), lambda f: f.write_text("2"), Path.unlink):
        change(tmp_path / name)
        assert reads_again() and not reads_again()


def test_stamps_without_side_files_stay_valid_until_one_changes(tmp_path):
    (scan := tmp_path / "a.tif").touch()
    (world := tmp_path / "a.tfw").write_text("1")
    (folder := tmp_path / "out").mkdir()
    (folder / "a.txt").touch()
    (folder / store.INDEX).write_text(json.dumps(["a", str(scan.resolve())]))
    (folder / store.STAMPS).write_text(json.dumps(["a.txt", [0, scan.stat().st_mtime_ns, 0], 0]))
    assert store.plan([scan], folder, "text")[0].done
    os.utime(world, (later := world.stat().st_mtime + 60, later))
    assert not store.plan([scan], folder, "text")[0].done
