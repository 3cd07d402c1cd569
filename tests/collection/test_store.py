import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from kerasocr import InputError, Page
from kerasocr.collection import Collection, Conflict
from kerasocr.labels.edits import Edit
from kerasocr.results import Alternative, Place


def lines(collection, page):
    return collection.page(page).text.split("\n")


def test_a_page_comes_back_as_it_was_stored(collection, word, tmp_path):
    more = {"value": "1", "place": Place("7", "Troy", 1.5, 2.5), "vertical": True, "field": "f"}
    more |= {"kind": "choice", "options": ("a", "b")}
    item = word("Troy", 1.5, 2, alternatives=(Alternative("Tray", 0.25),), **more)
    scan = tmp_path / "\udcff.pdf"
    pages = [Page(str(scan), 9, 8, (item,), "line", n, None, 90, "form") for n in (1, 2)]
    collection.add(scan, pages)
    assert list(collection.pages()) == pages and collection.summary() == (1, 2, 2, 0)


def test_pages_are_listed_by_name(collection, add):
    for name in ("b.png", "C.png", "a.png", "ab.png"):
        add(name=name)
    assert [p.name for p in collection.list_pages(offset=1, limit=3)] == [
        "ab.png",
        "b.png",
        "C.png",
    ]
    assert collection.count_pages("B.") == 2


def test_every_kind_of_edit_and_its_undo(collection, add, word, change):
    page = add(word("TerreHaute", 0, 0), word("x", 0, 100), word("Tr", 0, 200), word("oy", 20, 200))
    both = ["Terre", "Haute"]
    steps = [
        (["TerreHaute"], [word("Terre", 0, 0), word("Haute", 50, 0)], {}, "Terre Haute/x/Tr/oy"),
        (["x"], [{"text": ""}], {}, "Terre Haute/Tr/oy"),
        (["Tr", "oy"], [word("Troy", 0, 200)], {}, "Terre Haute/Troy"),
        ([], [word("New", 0, 50)], {}, "Terre Haute/New/Troy"),
        (both, [{}, {}], {"labels": [["Terre"], ["Haute"]]}, "Terre/Haute/New/Troy"),
        (["Troy", "Terre"], [{}, {}], {"labels": [["Troy", "Terre"]]}, "Troy Terre/Haute/New"),
    ]
    made = []
    for before, after, more, expected in steps:
        made.append((lines(collection, page), change(page, before, after, **more)))
        assert lines(collection, page) == expected.split("/")
    with pytest.raises(Conflict):
        collection.undo(made[0][1])
    for earlier, id in reversed(made):
        collection.undo(id)
        assert lines(collection, page) == earlier
    assert collection.items(page) == collection.reading(page)
    with pytest.raises(Conflict):
        collection.redo(made[-1][1])
    for _, id in made:
        collection.redo(id)
    assert lines(collection, page) == ["Troy Terre", "Haute", "New"]


def test_a_correction_drops_what_was_derived_from_the_old_text(collection, add, word, change):
    place = Place("1", "Fort Wayne")
    page = add(word("Fort", 0, 0, place=place, group=0), word("Wayne", 50, 0, place=place, group=0))
    change(page, ["Fort"], [{}])
    assert [(i.place, i.confidence) for i in collection.page(page).items] == [
        (place, 1),
        (place, 0.5),
    ]
    change(page, ["Fort"], [{"text": "Port"}])
    assert [item.place for item in collection.page(page).items] == [None, None]


def test_a_typed_field_keeps_its_type_and_gets_a_new_value(collection, add, word, change):
    page = add(word("1,200", 0, 0, field="sum", kind="number", value="1200"))
    change(page, ["1,200"], [{"text": "7,200"}])
    add(word("1200000", 2, 90, field="sum", kind="number", value="1200000"))
    assert [(i.text, i.kind, i.value) for i in collection.page(page).items] == [
        ("7,200", "number", "7200")
    ]


def test_two_tabs(collection, add, word, edit):
    page = add(*(word(f"w{n}", 0, 30 * n) for n in range(8)))
    late = edit(collection, page, ["w0"], [{"text": "late"}])
    edits = [edit(collection, page, [f"w{n}"], [{"text": f"v{n}"}]) for n in range(8)]

    def send(edit):
        with Collection(collection.folder) as tab:
            tab.edit(page, edit)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, edits * 2))
    with pytest.raises(Conflict):
        send(late)
    assert lines(collection, page) == [f"v{n}" for n in range(8)]
    assert len(collection.history()) == 8


@pytest.mark.parametrize("scale", [1, 2])
def test_edits_survive_a_new_reading(collection, add, word, change, scale):
    page = add(word("Bostn", 0, 0), word("~", 0, 100), word("Fort", 0, 200), word("Dix", 60, 200))
    corrected = change(page, ["Bostn"], [{"text": "Boston"}])
    change(page, ["~"], [{"text": ""}])
    change(page, ["Fort", "Dix"], [{}, {}], labels=[["Fort", "Dix"]])
    change(page, [], [word("Missed", 0, 300)])
    items = [
        word("Bos", 1, 1, group=90),
        word("tn", 32, 1, group=90),
        word("Bay", 70, 1, group=90),
        word("-", 1, 101),
        word("Fart", 1, 201),
        word("Dix", 61, 201),
        word("Mised", 2, 301),
        word("Other", 0, 400),
    ]
    items = [replace(i, polygon=tuple((x * scale, y * scale) for x, y in i.polygon)) for i in items]
    assert add(*items, size=1000 * scale) == page
    assert lines(collection, page) == ["Boston Bay", "Fort Dix", "Missed", "Other"]
    collection.undo(corrected)
    assert lines(collection, page)[0] == "Bos tn Bay"


def test_edits_outlive_a_page_that_is_gone_for_a_while(collection, add, word, change, tmp_path):
    change(add(word("a", 0, 0)), ["a"], [{"text": "b"}])
    collection.add(tmp_path / "a.png", [])
    assert not collection.search("b")
    assert lines(collection, add(word("a", 0, 0))) == ["b"]


def test_doubt(collection, add, word, change):
    first = add(word("a", 0, 0, 0.3, field="x"), word("b", 0, 50, 0.1, field="y"))
    second = add(word("c", 0, 0, 0.2, field="x"), word("d", 0, 50, 0.05, field="y"), name="b.png")
    change(second, ["d"], [{"text": ""}])

    def doubtful(**more):
        return "".join(found.item.text for found in collection.doubtful(**more))

    assert (doubtful(), doubtful(field="x"), doubtful(page=first)) == ("bca", "ca", "ba")
    assert collection.fields() == [("x", 2, 0), ("y", 2, 1)]
    assert [item.field for item in collection.page(second).items] == ["x", "y"]


@pytest.mark.parametrize(
    "item", [{"polygon": [[0, 0]]}, {"polygon": [[0, "nan"]] * 4}, {"text": 1}, {"text": "\ud800"}]
)
def test_a_malformed_edit_is_refused(item):
    good = {"id": "a", "text": "a", "polygon": [[0, 0]] * 4}
    with pytest.raises(InputError):
        Edit.parse({"id": "e", "before": [], "after": [good | item]})


def test_a_missing_newer_or_damaged_database(collection, tmp_path):
    with pytest.raises(InputError, match="not a collection"):
        Collection(tmp_path)
    path = collection.database.path
    (connection := sqlite3.connect(path)).execute("PRAGMA user_version = 99")
    connection.close()
    for contents, message in [(path.read_bytes(), "newer kerasocr"), (b"text" * 999, "damaged")]:
        path.write_bytes(contents)
        with pytest.raises(InputError, match=message):
            Collection(collection.folder, create=True)
        assert path.read_bytes() == contents


def test_a_drawn_line_keeps_its_place_in_the_text(collection, add, word, change):
    def read(shift):
        return add(word("two", shift, 100), word("four", shift, 300), unit="line")

    page = read(0)
    for text, x, y in (("three", 0, 200), ("one", 0, 0), ("and", 100, 100)):
        change(page, [], [word(text, x, y)])
    for shift in (0, 3):
        assert lines(collection, read(shift)) == ["one", "two", "and", "three", "four"]


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE items SET record = replace(record, 'polygon', 'pxlygon')",
        "UPDATE items SET record = CAST(x'0aff0a' AS TEXT)",
        "UPDATE sources SET stamp = '{\"sxze\": 1}'",
        "UPDATE sources SET stamp = '{'",
    ],
)
def test_damage_inside_a_record_gets_one_line(cli, collection, add, word, damage):
    add(word("Boston", 0, 0))
    collection.database.rows(damage)
    status, _, err = cli("convert", collection.folder)
    assert (status, err.count("\n"), "kerasocr.sqlite: damaged" in err) == (1, 1, True)
