"""`kerasocr eval`, on labels of each kind."""

import io
import json
import re
import shutil
import sys
from configparser import ConfigParser
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from kerasocr import Item, Page, formats
from kerasocr.cli import main
from kerasocr.evaluation import scenes
from kerasocr.labels import Annotation, distinct, load_examples, read_source
from kerasocr.labels.records import box_outline

PERFECT = {"find F": "100.00%", "read F": "100.00%", "end-to-end F": "100.00%"}
ALTO = """<alto><Description><sourceImageInformation><fileName>{}</fileName>
</sourceImageInformation></Description><Layout><Page WIDTH="500" HEIGHT="300">{}</Page></Layout>
</alto>"""
LINE = """<TextLine HPOS="40" VPOS="{}" WIDTH="{}" HEIGHT="{}"><String CONTENT="{}"/></TextLine>"""


@pytest.fixture
def scores(cli):
    """Run `eval`, and return its last row by column."""

    def scores(*args):
        status, out, err = cli("eval", *args)
        assert status == 0, err
        header, *_, total = (re.split(r"\s{2,}", line) for line in out.splitlines())
        return dict(zip(header[1:], total[1:], strict=True))

    return scores


@pytest.fixture
def sheet(tmp_path, letter):
    """A scan with two labelled lines in sheet.xml beside it, and an unlabelled slanted word."""
    image, lines = Image.new("L", (500, 300), 235), ""
    for top, text in ((30, "North Ashford Road"), (110, "Lake Carlton")):
        image.paste(line := letter(text), (40, top))
        lines += LINE.format(top, line.width, line.height, text)
    image.paste(letter("Boston", angle=35), (330, 170))
    (folder := tmp_path / "scans").mkdir()
    image.save(folder / "sheet.png")
    (folder / "sheet.xml").write_text(ALTO.format("sheet.png", lines))
    return folder / "sheet.png"


@pytest.fixture
def crop(tmp_path, letter):
    letter("Boston").save(tmp_path / "word.png")
    return tmp_path / "word.png"


def test_words_are_scored_against_labels_of_whole_lines(scores, sheet):
    # Both lines are right, and the unlabelled word is an extra: F = 2 * 2 / (2 + 3).
    expected = dict.fromkeys(PERFECT, "80.00%") | {"count": "2", "link F": "-"}
    assert scores(sheet.with_suffix(".xml")) == expected


def test_real_line_level_alto(scores, real_data):
    found = scores(real_data / "awkward/other/sheet.xml")
    assert found == PERFECT | {"count": "3", "link F": "-"}


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.alto.xml", "a.page.xml"])
def test_our_own_results_score_in_full(cli, scores, sheet, tmp_path, name):
    assert cli("read", sheet, "-o", result := tmp_path / "out" / name)[0] == 0
    assert scores(result) == PERFECT | {"count": "6", "link F": "100.00%"}


def test_our_own_csv_of_crops_can_be_corrected(cli, scores, crop, tmp_path):
    cli("read", "--crops", crop, "-o", table := tmp_path / "words.csv")
    assert scores(table)["accuracy"] == "100.00%"
    table.write_bytes(table.read_bytes().replace(b"Boston", b"Austin", 1))
    assert scores(table)["accuracy"] == "0.00%"
    assert [example.text for example in load_examples([table], "word")] == ["Austin"]


def test_a_box_with_a_thousands_separator_is_not_taken_for_a_fraction(cli, tmp_path):
    content = "image;text;left;top;right;bottom\na.png;Lake;1.070;40;1.170;60\n"
    (table := tmp_path / "words.csv").write_text(content)
    status, _, err = cli("eval", table)
    assert (status, "line 2" in err, "whole numbers" in err) == (1, True, True)


def test_the_csv_of_forms_is_refused_with_advice(cli, tmp_path):
    (table := tmp_path / "forms.csv").write_text("image,page,name,confidence\na.png,1,Ito,0.9\n")
    status, _, err = cli("eval", table)
    assert (status, "--format page" in err) == (1, True)


def test_maptext_leads_back_to_every_page(tmp_path):
    (book := tmp_path / "scans" / "book.tif").parent.mkdir()
    book.touch()
    blank = Page(str(book), 99, 99, ())
    second = replace(blank, items=(Item("Lake", 1, box_outline(0, 0, 9, 9)),), number=2)
    formats.save([blank, second], result := tmp_path / "out" / "words.json")
    assert [record["image"] for record in json.loads(result.read_text())] == [
        "book.tif",
        "book.tif#2",
    ]
    found = [(scene.image.resolve(), scene.page) for scene in read_source(result, "word")]
    assert found == [(book, 1), (book, 2)]


def test_a_page_in_several_formats_and_exports_counts_once(maps, scores, sheet, tmp_path):
    page = maps.read(sheet)
    for name in ("x.page.xml", "y.alto.xml", "z.json"):
        page.save(tmp_path / name)
    export = shutil.copytree(sheet.parent, tmp_path / "export")  # with its own copy of the image
    sources = *tmp_path.glob("*.*"), export
    assert scores(*sources) == PERFECT | {"count": "6", "link F": "100.00%"}
    assert len(load_examples(sources, "word")) == 6


def test_files_that_label_parts_of_a_page_are_scored_together(maps, scores, sheet, tmp_path):
    page = maps.read(sheet)
    for n, group in enumerate(page.groups):
        replace(page, items=tuple(group)).save(tmp_path / f"{n}.json")
    assert scores(*tmp_path.glob("*.json")) == PERFECT | {"count": "6", "link F": "100.00%"}


def test_the_pages_of_a_book_are_not_duplicates(tmp_path):
    blank = Image.new("L", (99, 99))
    blank.save(book := tmp_path / "book.tif", save_all=True, append_images=[blank])
    page = Page(str(book), 99, 99, (Item("Lake", 1, box_outline(0, 0, 9, 9)),))
    formats.save([page, replace(page, number=2)], result := tmp_path / "words.json")
    assert [scene.page for scene in distinct(read_source(result, "word") * 2)] == [1, 2]


def test_two_texts_for_one_place_are_refused(cli, sheet):
    labels = sheet.with_suffix(".xml").read_text()
    sheet.with_name("other.xml").write_text(labels.replace("Carlton", "Dalton"))
    status, _, err = cli("eval", sheet.parent)
    assert (status, "keep one" in err) == (1, True)


def test_a_crop_labelled_twice_counts_once(scores, crop, tmp_path):
    (tmp_path / "labels.tsv").write_text("word.png\t\nword.png\tBoston\n./word.png\tBoston\n")
    crop.with_suffix(".gt.txt").write_text("Boston")
    found = scores(tmp_path)
    assert (found["count"], found["accuracy"]) == ("1", "100.00%")


def test_a_page_with_no_transcription_is_refused(cli, sheet):
    (labels := sheet.with_suffix(".xml")).write_text(ALTO.format("sheet.png", ""))
    status, _, err = cli("eval", labels)
    assert (status, "no word or line is transcribed" in err) == (1, True)


def test_labels_in_a_script_that_the_model_lacks(cli, crop, tmp_path, caplog):
    (labels := tmp_path / "labels.tsv").write_text("word.png\t東京都\n", "utf-8")
    status, out, err = cli("eval", labels)
    assert (status, out, "--model handwriting" in err) == (1, "", True)
    labels.write_text("word.png\tBoston 港\n", "utf-8")
    assert cli("eval", labels)[0] == 0
    assert "1 of 1 labels count as misread" in caplog.text


def test_end_to_end_f_is_stricter_than_read_f():
    def box(x):
        return box_outline(x, 0, x + 10, 5)

    texts = {0: "Lake", 20: "Erie", 40: "Ohio", 60: "cut", 80: "off"}
    truths = [Annotation(box(x), text, text, x, ignored=x > 50) for x, text in texts.items()]
    # Right; in the wrong case; with an IoU of 0.43; matching an ignored word; only touching one.
    readings = {1: "Lake", 20: "ERIE", 44: "Ohio", 60: "c", 84: "o"}
    items = [Item(text, 1, box(x), group=x) for x, text in readings.items()]
    rates = scenes.rates(scenes.count(truths, items, "word"), "word")
    assert (rates["read F"], rates["end-to-end F"]) == (1, 2 * 1 / (3 + 4))


def test_output_survives_a_terminal_that_is_not_utf_8(monkeypatch, sheet):
    folder = sheet.parent.rename(sheet.parent.with_name("地図"))
    monkeypatch.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["eval", str(folder)]) == 0
    stdout.seek(0)
    assert "\\u5730\\u56f3" in stdout.read()


def test_version(capsys):
    (setup := ConfigParser()).read(Path(__file__).parents[2] / "setup.cfg", "utf-8")
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"kerasocr {setup['metadata']['version']}\n"
