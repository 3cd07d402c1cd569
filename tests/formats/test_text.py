"""Text, JSON Lines and MapText."""

import json
from dataclasses import replace

import numpy as np
import pytest


def test_text_of_one_file(sheet, written):
    assert written("text", sheet).decode() == "Lake Superior\nÎle\n"
    assert written("text", sheet, replace(sheet, number=2, items=())).endswith(b"le\n\f\n")


def test_text_of_several_files_names_each_line(sheet, letter, awkward, written):
    pages = replace(sheet, image="a.png"), letter, replace(awkward, items=())
    assert written("text", *pages).decode().splitlines() == [
        "a.png\tLake Superior",
        "a.png\tÎle",
        "手紙.tif#2\t拝啓",
        "手紙.tif#2\tお元気ですか",
        '<b id="x">;\\n\\udcff.png\t',
    ]


def test_jsonl(sheet, letter, awkward, written):
    lines = written("jsonl", sheet, letter, awkward).decode().splitlines()
    first, second, third = map(json.loads, lines)
    assert (first["image"], first["text"]) == (sheet.image, "Lake Superior\nÎle")
    assert first["items"][0] == {
        "text": "Lake",
        "confidence": 0.9,
        "polygon": [[10, 40], [60, 40], [60, 60], [10, 60]],
        "group": 0,
        "character_confidences": [1, 0.9, 1, 0],
        "alternatives": [{"text": "Lane", "confidence": 0.05}],
    }
    assert second["page"] == 2 and second["items"][0]["vertical"]
    assert (third["image"], third["text"]) == (awkward.image, awkward.text)


def test_jsonl_takes_numpy_floats(sheet, written):
    polygon = tuple(map(tuple, np.float32(sheet.items[0].polygon)))
    item = replace(sheet.items[0], confidence=np.float32(0.9), polygon=polygon)
    expected = written("jsonl", replace(sheet, items=sheet.items[:1]))
    assert written("jsonl", replace(sheet, items=(item,))) == expected


def test_maptext(sheet, letter, written):
    first, _ = json.loads(written("maptext", sheet, letter))
    assert first["image"] == "sheet.png"
    assert [[word["text"] for word in g] for g in first["groups"]] == [
        ["Lake", "Superior"],
        ["Île"],
    ]
    assert first["groups"][0][0]["vertices"] == [[10, 40], [60, 40], [60, 60], [10, 60]]
    assert json.loads(written("maptext")) == []


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["/data/tiles/a.png", "/data/tiles/b.png"], ["a.png", "b.png"]),
        (["../tiles/a.png"], ["a.png"]),
        (["/data/x/a.png", "/data/y/a.png"], ["x/a.png", "y/a.png"]),
        (["/data/rumsey/val/a.png"], ["rumsey/val/a.png"]),
        (["data/rumsey/test/a.png"], ["rumsey/test/a.png"]),
        (["./images/a.png"], ["images/a.png"]),
    ],
)
def test_maptext_names_images_as_their_ground_truth_does(given, names, sheet, written):
    records = json.loads(written("maptext", *(replace(sheet, image=path) for path in given)))
    assert [record["image"] for record in records] == names
    assert all(record.keys() == {"image", "groups"} for record in records)  # it allows no others
