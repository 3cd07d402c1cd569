import argparse
from pathlib import Path

import pytest

from kerasocr.cli import lm
from kerasocr.decoding import NGram
from kerasocr.errors import InputError


def run(command):
    parser = argparse.ArgumentParser()
    lm.add_arguments(parser)
    return lm.run(parser.parse_args(command.split()))


@pytest.fixture(autouse=True)
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("ＡB　C\nCAB\n", encoding="utf-8")


@pytest.mark.parametrize(("option", "characters"), [("", " ABC"), ("--words", "ABC")])
def test_trains_on_normalised_text(option, characters):
    assert run(f"a.txt -o a.lm --order 3 {option}") == 0
    assert NGram.load("a.lm").characters == characters


def test_converts_both_ways():
    run("a.txt -o a.lm")
    run("a.lm -o a.arpa")
    run("a.arpa -o b.lm")
    assert "B <space> C" in Path("a.arpa").read_text()
    assert Path("a.lm").read_bytes() == Path("b.lm").read_bytes()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("missing.txt -o out", "missing.txt"),
        ("a.txt -o a.txt", "being read"),
        ("a.txt -o a.txt/out", "a.txt/out"),
        ("a.txt -o out --megabytes nan", "positive"),
        ("a.txt b.arpa -o out", "alone"),
        ("b.arpa -o out --order 2", "alone"),
    ],
)
def test_mistakes_are_named(command, message):
    with pytest.raises(InputError, match=message):
        run(command)
    assert not Path("out").exists()
