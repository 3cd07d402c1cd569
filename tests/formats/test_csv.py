import csv
import io
from dataclasses import replace

import pytest

FORMULAS = ["=1+2", "+81", "-A1", "@SUM(A1)", " =1", "＝1+2"]
NUMBERS = ["0123", "０１２", "1.50", "12.", "1E5", "(5)", "50%", "123456789012", "true"]
DATES = ["1-2", "3/4", "12:30", "5 PM", "Sept 2", "1-March", "1月2日", "令和5年1月2日", "H5.1.2"]
PLAIN = ["Lake", "May", "1204", "0", "12th", "scans/0001.png", "本町1-2", 'a,"b"', ""]


def rows(data):
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_a_row_an_item(sheet, letter, written):
    table = rows(written("csv", replace(sheet, items=()), sheet, letter))
    assert table[0][:5] == ["image", "page", "text", "confidence", "label"]
    assert table[1][:9] == [
        sheet.image,
        "1",
        "Lake",
        "0.9",
        "Lake Superior",
        "10",
        "40",
        "60",
        "60",
    ]
    assert [row[2] for row in table[2:]] == ["Superior", "Île", "拝啓", "お元気ですか"]


@pytest.mark.parametrize("text", FORMULAS + NUMBERS + DATES + PLAIN)
def test_text_that_excel_would_change_gets_a_tab(text, sheet, written):
    page = replace(sheet, image=text, items=(replace(sheet.items[0], text=text),))
    row = rows(written("csv", page))[1]
    assert row[0] == row[2] == row[4] == (text if text in PLAIN else "\t" + text)


def test_odd_characters_are_spelled_out(awkward, written):
    row = rows(written("csv", awkward))[1]
    assert (row[0], row[2]) == ('<b id="x">;\\n\\udcff.png', '</script><b id="x">&amp;\\x01')


def test_a_row_a_form(sheet, written):
    def form(image, **fields):
        items = (replace(sheet.items[0], field=name, text=text) for name, text in fields.items())
        return replace(sheet, image=image, items=tuple(items))

    forms = form("a.png"), form("b.png", 氏名="山田"), form("c.png", 氏名="佐藤", 電話="090")
    assert rows(written("csv", *forms)) == [
        ["image", "page", "氏名", "電話", "confidence"],
        ["a.png", "1", "", "", ""],
        ["b.png", "1", "山田", "", "0.9"],
        ["c.png", "1", "佐藤", "\t090", "0.9"],
    ]


def test_form_fields_do_not_repeat_the_fixed_columns(sheet, written):
    names = "page", "Image", "confidence", "field_page"
    items = tuple(replace(sheet.items[0], field=name, text=name) for name in names)
    header, row = rows(written("csv", replace(sheet, image="a.png", items=items)))
    assert list(zip(header, row, strict=True)) == [
        ("image", "a.png"),
        ("page", "1"),
        ("field_field_page", "page"),
        ("field_Image", "Image"),
        ("field_confidence", "confidence"),
        ("field_page", "field_page"),
        ("confidence", "0.9"),
    ]
