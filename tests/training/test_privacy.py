"""What a fine-tuned bundle and its exports give away."""

import math
from pathlib import Path

import numpy as np
import pytest

from kerasocr.bundle import Bundle
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.lm import kneser_ney
from kerasocr.training import fine_tuning
from kerasocr.training.job import Job
from kerasocr.training.recipes import RECIPES
from kerasocr.utils.redaction import redact_command, redact_text

LABELS = [
    f"{what}の申請書を{verb}" for what in "水道 保険 年金 転居".split() for verb in ("出す", "見る")
]
MANY = [f"{chr(0x30A2 + i % 40)}{chr(0x30A2 + i // 40)}の申請書" for i in range(800)]
GENERAL = kneser_ney.train(
    ["鈴木さんの電話は0123456789", "佐藤花子と山田太郎", "〇一二三四五六七八九"], 3
)


def adapted(labels, **options):
    data = [Crop(np.zeros((1, 1), np.uint8), label) for label in labels]
    job = Job(RECIPES["handwriting"], print, Path("unused"), data=data, **options)
    return fine_tuning.adapt_ngram(GENERAL, job)


def contents(ngram, folder):
    ngram.save(folder / "ngram.bin")
    return (folder / "ngram.bin").read_bytes()


@pytest.mark.parametrize(
    ("others", "lines", "secrets"),
    [
        (LABELS, ["{}の申請書", "担当は{}です"], ("山田太郎", "鰐淵花子")),
        (LABELS, ["{}"] * 20, ("山田太郎", "鰐淵花子")),
        (LABELS, ["{0}{0}{0}{0}"], ("山田太郎", "鰐淵花子")),
        (LABELS, ["{}", "{}。", "1 {}", "({}) 二"], ("山田太郎", "鰐淵花子")),
        (MANY, [f"{{}}{end}" for end in "様殿宛君氏"], ("山田太郎", "鰐淵花子")),
        (LABELS, [f"{word}{{}}" for word in LABELS], ("090-1234-5678", "080-9977-3311")),
        (LABELS, [f"{word}{{}}" for word in LABELS], ("〇九〇の一二三四", "〇八〇の七七六五")),
        (LABELS, [f"{word}{{}}" for word in LABELS], ("１ ２ ３ 壱", "７ ７ ９ 弐")),
    ],
    ids="two-labels repeated within-a-label variants one-person phone kanji spaced".split(),
)
def test_the_ngram_is_the_same_whichever_secret_was_planted(others, lines, secrets, tmp_path):
    one, other = (adapted(others + [line.format(s) for line in lines]) for s in secrets)
    assert contents(one, tmp_path) == contents(other, tmp_path)
    assert one.score("の申請書") > GENERAL.score("の申請書") + 3


def test_public_labels_are_learnt_whole():
    one, other = (adapted([*LABELS, name], public_labels=True) for name in ("木田花郎", "山藤太子"))
    assert one.score("木田花郎") > other.score("木田花郎") + 3


def test_the_adapted_ngram_is_a_distribution():
    ngram, state = adapted(LABELS), NGram.EMPTY
    for character in "水道の申請書を山1":
        total = sum(math.exp(ngram.step(state, c)[0]) for c in ngram.characters + "?")
        assert total + math.exp(ngram.end(state)) == pytest.approx(1, abs=0.1)
        state = ngram.step(state, character)[1]


def test_labels_with_nothing_in_common_change_nothing():
    assert adapted(["山田太郎", "0312345678", "0398765432", "0355555555"]) is GENERAL


@pytest.mark.parametrize(
    ("command", "redacted"),
    [
        ("train --data /home/ann/a.csv b/c.csv -o /srv/m/", "train --data a.csv b/c.csv -o m/"),
        ("train --data=/home/ann/a.csv -o/srv/m ~/x/y", "train --data=a.csv -om y"),
        ("train '--data=/home/Ann Lee/a b.csv'", "train '--data=a b.csv'"),
        ("train '/home/o'\"'\"'hara/a.csv'", "train 'a.csv'"),
        (r"train 'C:\Users\Ann Lee\a.csv' \\nas\ann\b D:/ann/c", "train 'a.csv' b c"),
    ],
)
def test_a_command_keeps_only_last_names(command, redacted):
    assert redact_command(command) == redacted
    assert redact_text(f"| 3 | `{command}` |") == f"| 3 | `{redacted}` |"


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("Scans (/mnt/ann/box1) and a/b, CC BY / MIT", "Scans (box1) and a/b, CC BY / MIT"),
        (r"From C:\Users\Ann Lee\My old scans\a.tif, 1902", "From a.tif, 1902"),
        ("file:///home/ann/a.csv from https://x.org/a/b", "a.csv from https://x.org/a/b"),
        ("漢字/かな/英字、画像は/home/ann/scans", "漢字/かな/英字、画像はscans"),
    ],
)
def test_a_credit_keeps_only_last_names(text, redacted):
    assert redact_text(text) == redacted


@pytest.mark.parametrize("preset", ["maps", "handwriting"])
def test_a_card_without_absolute_paths_is_unchanged(preset):
    card = (Bundle.open(preset).path / "README.md").read_text("utf-8")
    assert redact_text(card) == card
