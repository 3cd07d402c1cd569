import io
from dataclasses import replace

import openpyxl
import pytest

from kerasocr.results import Item, Page

TEXTS = ["0123", "=1+2", "1-2", "https://example.org", "123456789012345678", "true", "_x0041_"]


def form(image="a.png", template="form", number=1, **answers):
    items = (a if isinstance(a, Item) else Item(a, 0.99, ()) for a in answers.values())
    named = tuple(replace(item, field=name) for name, item in zip(answers, items, strict=True))
    return Page(image, 10, 10, named, "line", number, template=template)


@pytest.fixture
def book(written):
    return lambda *pages: openpyxl.load_workbook(io.BytesIO(written("xlsx", *pages)))


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_text(book, text):
    cell = book(form(answer=text))["answers"]["C2"]
    assert (cell.value, cell.data_type, cell.number_format) == (text, "s", "@")


def test_doubtful_cells_are_marked_until_a_person_checks_them(book):
    doubtful = Item("山田", 0.5, ())
    sheets = book(form(a="佐藤", b=doubtful, c=replace(doubtful, checked=True), d=Item("", 0, ())))
    assert [cell.fill.fill_type for cell in sheets["answers"][2][2:6]] == [None, "solid"] * 2
    assert list(sheets["confidence"].values)[1] == ("a.png", 1, 0.99, 0.5, 1, 0, 0)


def test_a_date_is_also_given_in_iso_form(book):
    born = Item("昭和63年1月25日", 0.95, (), value="1988-01-25", kind="date")
    assert list(book(form(born=born))["answers"].values) == [
        ("image", "page", "born", "born_iso", "confidence"),
        ("a.png", 1, "昭和63年1月25日", "1988-01-25", 0.95),
    ]


def test_a_written_date_without_an_iso_form_leaves_no_sure_blank(book):
    written, empty = (Item(text, 0.95, (), kind="date") for text in ("63年1月25日", ""))
    sheets = book(form(born=written, died=empty))
    assert list(sheets["confidence"].values)[1][2:] == (0.95, 0, 0.95, 0.95, 0.95)
    assert [cell.font.italic for cell in sheets["answers"][2][2:4]] == [False, True]


def test_the_pages_of_a_form_share_a_row_and_a_missing_one_shows(book):
    stack = [
        form("s.pdf", "claim#1", 1, name="A"),
        form("s.pdf", "claim#2", 2, sum="1"),
        form("s.pdf", "claim#2", 3, sum="2"),
        form("s.pdf", "claim#1", 4, name="C"),
        form("s.pdf", "card", 5, name="D"),
    ]
    assert list(book(*stack)["answers"].values) == [
        ("image", "page", "template", "name", "sum", "confidence"),
        ("s.pdf", 1, "claim", "A", "1", 0.99),
        ("s.pdf", 3, "claim", None, "2", 0),
        ("s.pdf", 4, "claim", "C", None, 0),
        ("s.pdf", 5, "card", "D", None, 0.99),
    ]


def test_other_pages_get_a_row_per_item(book, sheet):
    assert [row[2] for row in book(sheet)["text"].values] == ["text", "Lake", "Superior", "Île"]
