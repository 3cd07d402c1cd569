"""The front end in real browsers, with both of its stores."""

import csv
import io
import json
from base64 import b64encode
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageDraw, ImageFont
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from kerasocr import Item, Page, formats
from kerasocr.formats import jsonl
from kerasocr.labels import load_examples
from kerasocr.labels.edits import Edit

READ = "Lane Superior", "Bostan", "ooo", "TerreHaute", "India", "napolis"
BOTH_BROWSERS = pytest.mark.parametrize(
    ("user", "store"), [("chromium", "server"), ("firefox", "offline")], indirect=["user"]
)


@pytest.fixture
def offline(user, tmp_path):
    def offline(*pages):
        formats.save(pages, tmp_path / "view.html")
        user.open((tmp_path / "view.html").as_uri())

    return offline


def save(user):
    return user.download(lambda: user.press(Keys.CONTROL, "s"))


@pytest.fixture
def show(store, user, offline, serve, collection, cli, tmp_path):
    """Open a page. Return a function that gives it with the edits, as Python applies them."""

    def show(page):
        if store == "server":
            user.open(serve(page).url)
            return lambda: collection.page(collection.list_pages()[0].id)

        def edited():
            page.save(read := tmp_path / "read.jsonl")
            output = tmp_path / "corrected.jsonl"
            assert cli("convert", read, "--corrections", save(user), "-o", output)[0] == 0
            return next(jsonl.load(output))

        offline(page)
        return edited

    return show


def warns_on_leaving(user):
    event = "new Event('beforeunload', {cancelable: true})"
    return not user.browser.execute_script(f"return dispatchEvent({event})")


@BOTH_BROWSERS
def test_every_kind_of_edit(user, store, show, sheet):
    edited = show(sheet)
    user["start-check"].click()
    user.answers("Bostan", "Boston")
    user.answers("ooo", Keys.BACKSPACE)
    user.answers("Lane Superior", "Lake Superior")
    user.is_offered("TerreHaute")
    user.press("Terre Haute")
    user["split"].click()
    user.clicks((398, 360))
    user.sees("progress", "4 of 8")
    user["unlink"].click()
    user.is_offered("Terre")
    user["link"].click()
    user.clicks((450, 360))
    user.is_offered("Terre Haute")

    user["text-tab"].click()
    user["fit"].click()
    user.clicks((100, 520))
    user.is_offered("India")
    user["join"].click()
    user.clicks((250, 520))
    user.is_offered("Indianapolis")
    user["move"].click()
    user.drags((180, 522), (180, 492))
    user["add"].click()
    user.drags((598, 488), (730, 536))
    user.answers(*{"server": ["Denver"], "offline": ["", "Denver"]}[store])
    user.sees("progress", "5 of 8")
    user["fit"].click()
    user.clicks((250, 80))
    user.is_offered("Lake Superior")
    user["unlink"].click()
    rest = "Boston", "(Not text)", "Terre Haute", "Indianapolis", "Denver"
    user.sees_rows("text", "Lake", "Superior", *rest)
    user["undo"].click()
    user.sees_rows("text", "Lake Superior", *rest)
    user["redo"].click()
    user.sees_rows("text", "Lake", "Superior", *rest)
    user["undo"].click()
    user.sees_rows("text", "Lake Superior", *rest)
    user["copy"].click()
    user.sees("notice", "copied")
    user["search-tab"].click()
    user.press(Keys.CONTROL, "v")
    assert user["search"].get_property("value").startswith("Lake Superior Boston Terre Haute")

    page = edited()
    assert page.text == "Lake Superior\nBoston\nTerre Haute\nIndianapolis\nDenver"
    assert [item.text for item in page.items if not item.checked] == [
        *("Terre", "Haute", "Indianapolis")
    ]
    boxes = {item.text: (*item.polygon[0], *item.polygon[2]) for item in page.items}
    assert boxes["Haute"] == pytest.approx((398, 340, 522, 384), abs=4)
    assert boxes["Indianapolis"] == pytest.approx((60, 470, 335, 514), abs=4)
    assert boxes["Denver"] == pytest.approx((598, 488, 730, 536), abs=4)


def test_a_labels_text_is_shared_among_its_words(user, offline, sheet):
    offline(sheet)
    cases = [
        ("Lane Sup", "Lake Superior", [[1, "Lake"], [1, "Superior"]]),
        ("Lake ooo Erie", "Lake Erie", [[1, "Lake"], [1, ""], [1, "Erie"]]),
        ("New India napolis", "New Indianapolis", [[1, "New"], [2, "Indianapolis"]]),
        ("TerreHaute City", "Terre Haute City", [[1, "Terre Haute"], [1, "City"]]),
        ("Edger-\nten", "Edgerton", [[1, "Edger-"], [1, "ton"]]),
        ("Terre_Haute ooo", "Terre Haute", [[1, "Terre Haute"], [1, ""]]),
        ("Lake Erie", " ", [[1, ""], [1, ""]]),
    ]
    shared = user.browser.execute_script(
        """return import("wording").then(({ share }) => arguments[0].map(([read, typed]) => {
          const label = read.split("\\n").flatMap((line, row) => line.split(" ").map((text, i) => {
            const [x, y] = [100 * i, 30 * row];
            const polygon = [[x, y], [x + 90, y], [x + 90, y + 20], [x, y + 20]];
            return { text: text.replace("_", " "), polygon };
          }));
          return share(label, typed).map(part => [part.items.length, part.text]);
        }));""",
        cases,
    )
    assert shared == [expected for *_, expected in cases]


def test_nothing_is_confirmed_unseen(user, offline, sheet):
    offline(sheet)
    user["start-check"].click()
    user.is_offered("Bostan")
    user["search-tab"].click()
    user.press("TERRE. hute", Keys.ENTER)
    user.is_offered("TerreHaute")
    user.press(Keys.ENTER, Keys.ENTER)
    assert user["count"].text == "1 found" and "0 of 7" in user["progress"].text

    user["check-tab"].click()
    user.is_offered("Bostan")
    ActionChains(user.browser, 0).double_click(user["not-text"]).perform()
    user.is_offered("ooo")
    composition = {"text": "はいけい", "selectionStart": 4, "selectionEnd": 4}
    user.browser.execute_cdp_cmd("Input.imeSetComposition", composition)
    enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13}
    user.browser.execute_cdp_cmd("Input.dispatchKeyEvent", enter)
    user.browser.execute_cdp_cmd("Input.insertText", {"text": "𠮷田"})
    for as_in_safari_or_held_down in ({"windowsVirtualKeyCode": 229}, {"autoRepeat": True}):
        user.browser.execute_cdp_cmd("Input.dispatchKeyEvent", enter | as_in_safari_or_held_down)
    assert "not confirmed" in user["state"].text and "1 of 7" in user["progress"].text
    user.browser.execute_script(
        """const answer = document.getElementById("answer"), typed = answer.value;
        const enter = () => answer.dispatchEvent(
          new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
        return (async () => {
          enter();
          while (answer.value === typed || answer.readOnly) await new Promise(go => setTimeout(go));
          enter(); // The next label is there, but no one can have read it yet.
        })();"""
    )
    user.is_offered("Lane Superior")
    examples = load_examples([save(user)], "word", "cp932")
    assert [example.text for example in examples] == ["", "𠮷田"]
    user.press(Keys.UP)
    user.answers("𠮷田", Keys.SHIFT)
    user.sees("progress", "1 of 7")


def test_offline_work_is_never_forgotten_and_feeds_training(user, offline, sheet, maps, tmp_path):
    offline(sheet)
    assert not warns_on_leaving(user)
    user["add"].click()
    user.drags((60, 10), (200, 50))  # above all others, so it is read first
    user.sees_rows("text", "(Not read)", *READ)
    user["undo"].click()
    user.sees_rows("text", *READ)
    user["fit"].click()
    user["add"].click()
    for point in [(730, 488), (598, 488), (660, 536)]:  # upside down, to be undone
        user.clicks(point)
    user.is_offered("")
    user.press(Keys.CONTROL, "z")
    user.sees_rows("text", *READ)
    user["add"].click()
    for point in [(598, 536), (730, 536), (660, 488)]:
        user.clicks(point)
    user.answers("", "Denver")
    user["check-tab"].click()
    user.answers("Bostan", "Boston")
    user.is_offered("ooo")
    user.press("half typed")

    offline(sheet)
    assert user["saved"].text == "Unsaved edits: 3" and warns_on_leaving(user)
    user["start-check"].click()
    user.is_offered("half typed")
    file = save(user).rename(tmp_path / "saved.json")
    assert user["saved"].text == "All edits saved" and not warns_on_leaving(user)
    examples = load_examples([file], "word")
    assert [example.text for example in examples] == ["Boston", "Denver"]
    assert [maps.read(e.image, crop=True).text for e in examples] == ["Boston", "Denver"]
    user["undo"].click()
    user.sees("saved", "Unsaved edits: 1")

    # In another browser, and after a new reading that finds the words a little to the side.
    user.browser.execute_script("localStorage.clear()")
    moved = [replace(i, polygon=tuple((x + 3, y) for x, y in i.polygon)) for i in sheet.items]
    offline(replace(sheet, items=tuple(moved), image="elsewhere/sheet.png"))
    user["file"].send_keys(str(file))
    user.sees_rows("text", READ[0], "Boston", *READ[2:], "Denver")

    old = {"image": "sheet.png", "page": 1, "polygon": sheet.items[0].polygon, "reading": "Lane"}
    png = b64encode(sheet.source.read_bytes()).decode()
    other = old | {"image": "other.png"}
    records = [record | {"text": "Lake", "png": png} for record in (old, other)]
    (tmp_path / "old.json").write_text(json.dumps({"corrections": records}))
    user["file"].send_keys(str(tmp_path / "old.json"))
    user.sees_rows("text", "Lake Superior", "Boston", *READ[2:], "Denver")
    assert "Edits loaded: 1. Left out" in user["notice"].text
    user["file"].send_keys(str(sheet.source))
    user.sees("notice", "sheet.png is not a file of corrections.")


def test_training_crops_are_lossless_and_columns_stay_upright(user, offline, write, handwriting):
    line, column = write("東京都"), write("東京都", vertical=True)
    offline(*(handwriting.read(crop, crop=True) for crop in (line, column)))
    user["start-check"].click()
    for count in "12":
        user.answers("東京都")
        user.sees("progress", f"{count} of 2")
    for example, crop in zip(load_examples([save(user)], "line"), (line, column), strict=True):
        np.testing.assert_array_equal(example.image, crop)


def test_a_turned_scan_is_shown_upright_and_text_stays_text(user, offline, sheet):
    paper = np.full((2100, 2200, 3), 255, np.uint8)
    paper[1000:1050, 1000:1100] = 0, 160, 0  # across the seams of four tiles
    square = (1100, 1000), (1100, 1100), (1000, 1100), (1000, 1000)
    item = Item('</script><b id="x">&amp;\x01', 0.9, square)
    offline(Page('<b id="x">;\n\udcff.png', 2200, 2100, (item,), source=paper, rotation=90))
    user.points_at((1050, 1050))
    user.sees("tip", '</script><b id="x">&amp;\\x01 (90%)')
    assert user["page-name"].text == '<b id="x">;\\n\\udcff.png'
    assert user.browser.find_elements("id", "x") == []
    user["start-proofreading"].click()

    def green_is_left_of_the_middle(element):
        screen = np.array(Image.open(io.BytesIO(element.screenshot_as_png)).convert("RGB"))
        left, right = (screen[len(screen) // 2, screen.shape[1] // 2 + x] for x in (-9, 9))
        return np.allclose([left, right], [(0, 160, 0), (255, 255, 255)], atol=45)

    for element in (user["canvas"], user["crops"].find_element("tag name", "canvas")):
        user.wait(lambda element=element: green_is_left_of_the_middle(element))


def test_two_tabs_and_a_stopped_server_lose_nothing(user, serve, sheet, collection):
    app = serve(sheet)
    user.open(app.url)
    user["start-check"].click()
    user.is_offered("Bostan")
    app.close()
    user.press("Boston", Keys.ENTER)
    user.sees("notice", "The server does not answer")
    app = serve(port=app.port)
    user.answers("Boston")
    user.is_offered("ooo")

    page = collection.list_pages()[0].id
    ((id, item),) = [pair for pair in collection.items(page).items() if pair[1].text == "ooo"]
    word = {"id": id, "text": "ooo", "polygon": item.polygon}
    elsewhere = {"id": "e", "before": [word], "after": [word | {"text": "Oslo"}]}
    collection.edit(page, Edit.parse(elsewhere))
    user.press("Omaha", Keys.ENTER)
    user.sees("notice", "changed elsewhere")
    user.is_offered("Omaha")
    assert "Oslo" in collection.page(page).text

    first = user.browser.current_window_handle
    user.browser.switch_to.new_window("tab")
    user.open(app.url)
    user["start-check"].click()
    user.answers("Lane Superior", "Lake Superior")
    user.sees("progress", "4 of 7")
    user.browser.close()
    user.browser.switch_to.window(first)
    user["text-tab"].click()
    user.sees_rows("text", "Lake Superior", "Boston", "Oslo", *READ[3:])


@pytest.mark.parametrize("user", ["firefox"], indirect=True)
def test_browsing_searching_and_downloading(user, serve, sheet, tmp_path):
    missing = replace(sheet, items=sheet.items[:1], source=tmp_path / "torn.png")
    user.open(serve(sheet, missing).url)
    user["next-page"].click()
    user.sees("scan-note", "torn.png: No such file")
    user["filter"].send_keys("SHEET", Keys.ENTER)
    user.sees("page-name", "sheet.png")
    assert user.rows("pages") == ["sheet.png"]
    user["search-tab"].click()
    user.press("indianapolis", Keys.ENTER)
    user.sees_rows("search", "India napolis")
    user.is_offered("India")
    with user.download(user["hits-csv"].click).open(encoding="utf-8-sig") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["India napolis"]

    user["language"].click()
    assert user["search-tab"].text == "検索"
    user["download"].click()
    Select(user["extent"]).select_by_value("page")
    file = user.download(user["download-start"].click)
    assert (file.name, file.read_text().splitlines()) == ("sheet.txt", [*READ])


def test_forms_are_checked_field_by_field_by_keyboard(user, serve, tmp_path):
    def form(name, amount, doubt):
        scan = Image.new("L", (600, 400), 255)
        ImageDraw.Draw(scan).text((60, 50), amount, 0, ImageFont.load_default(40))
        scan.save(tmp_path / name)
        fields = [
            ("amount", "number", amount),
            ("paid", "checkbox", "false"),
            ("by", "choice", "a"),
        ]
        items = [
            Item(text, doubt, ((40, y), (300, y), (300, y + 70), (40, y + 70)), group=y)
            for y, (*_, text) in zip((40, 140, 240), fields, strict=True)
        ]
        items = [
            replace(item, field=field, kind=kind, options=("a", "b", "c") * (kind == "choice"))
            for item, (field, kind, _) in zip(items, fields, strict=True)
        ]
        return Page(name, 600, 400, tuple(items), "line", source=tmp_path / name, template="bill")

    user.open(serve(form("a.png", "120", 0.9), form("b.png", "5", 0.4)).url)
    user["start-check"].send_keys(Keys.ENTER)
    for count, (offered, *keys) in enumerate(
        [("5", "50"), ("120",), ("false", " "), ("false",), ("a", "13"), ("a", Keys.RIGHT, " ")], 1
    ):
        user.answers(offered, *keys)
        user.sees("progress", f"{count} of 6")
    with user.download(lambda: user["table-csv"].send_keys(Keys.ENTER)).open(
        encoding="utf-8-sig"
    ) as file:
        rows = [
            [row[name].strip() for name in ("amount", "paid", "by")] for row in csv.DictReader(file)
        ]
    assert rows == [["120", "false", "a,b"], ["50", "true", "c"]]


def test_a_corrected_date_gets_its_iso_form_in_the_workbook(user, serve, tmp_path):
    Image.new("L", (600, 400), 255).save(tmp_path / "a.png")
    outline = (40, 40), (300, 40), (300, 110), (40, 110)
    born = Item("S63.1.25", 0.5, outline, field="born", kind="date", value="1988-01-25")
    page = Page("a.png", 600, 400, (born,), "line", source=tmp_path / "a.png", template="card")
    user.open(serve(page).url)
    user["start-check"].send_keys(Keys.ENTER)
    user.answers("S63.1.25", "H2.3.4")
    user.sees("progress", "1 of 1")
    book = openpyxl.load_workbook(user.download(lambda: user["table-xlsx"].send_keys(Keys.ENTER)))
    assert list(book["answers"].values)[1][2:] == ("H2.3.4", "1990-03-04", 1)
