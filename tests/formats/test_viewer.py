"""The viewer, in a real browser."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from kerasocr import Item, Page, formats
from kerasocr.labels import load_examples


@pytest.fixture(scope="module")
def browser():
    driver = shutil.which("chromedriver")
    if driver is None:
        pytest.skip("needs Chromium and its driver: apt-get install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,800"):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(*pages):
        formats.save(pages, tmp_path / "view.html")
        browser.get((tmp_path / "view.html").as_uri())
        return lambda id: browser.find_element("id", id)

    yield show
    assert browser.get_log("browser") == [], "no script error, and no blocked request"


def wait_for_centre(canvas, colour):
    def shown(_):
        screen = Image.open(io.BytesIO(canvas.screenshot_as_png)).convert("RGB")
        return np.allclose(
            screen.getpixel((screen.width // 2, screen.height // 2)), colour, atol=20
        )

    WebDriverWait(canvas.parent, 30, 0.05).until(shown)


def test_search_zoom_and_pan_over_several_tiles_and_pages(sheet, letter, show, browser):
    paper = np.full((2500, 3000, 3), 255, np.uint8)
    paper[2110:2190, 2210:2290] = (0, 160, 0)
    square = (2200, 2100), (2300, 2100), (2300, 2200), (2200, 2200)
    item = replace(letter.items[0], text="東京", polygon=square)
    large = replace(sheet, width=3000, height=2500, items=(item,), source=paper)
    find = show(sheet, large)
    wait_for_centre(find("canvas"), (240, 220, 180))
    for query, count in [("ile", 1), ("KE SUP", 1), ("e", 2), ("ocean", 0), ("東", 1)]:
        find("search").clear()
        find("search").send_keys(query)
        assert find("count").text == f"{count} found"
    find("search").send_keys(Keys.ENTER)
    wait_for_centre(find("canvas"), (0, 160, 0))
    ActionChains(browser, 0).move_to_element(find("canvas")).perform()
    assert find("tip").text == "東京 (90%)"
    ActionChains(browser, 0).drag_and_drop_by_offset(find("canvas"), 130, 0).perform()
    wait_for_centre(find("canvas"), (255, 255, 255))
    find("in").click()  # the square's centre, 130 pixels off, is now 1.5 times as far
    ActionChains(browser, 0).drag_and_drop_by_offset(find("canvas"), -260, 0).perform()
    wait_for_centre(find("canvas"), (0, 160, 0))
    find("readings").click()
    find("fit").click()
    wait_for_centre(find("canvas"), (255, 255, 255))


def test_text_stays_text(awkward, show, browser):
    find = show(awkward)
    assert find("results").text.startswith('</script><b id="x">&amp;\\x01')
    assert find("page").text == '<b id="x">;\\n\\udcff.png'
    assert browser.find_elements("id", "x") == []


@pytest.fixture
def correct(show, browser):
    """Open the editor, with nothing remembered from another test."""

    def correct(*pages):
        find = show(*pages)
        find("correct").click()
        return find

    yield correct
    browser.execute_script("localStorage.clear(); unsaved = false")


@pytest.fixture
def download(browser, tmp_path_factory):
    """Press Ctrl+S, and give the file that arrives."""

    def download():
        folder = tmp_path_factory.mktemp("downloads")
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        press(browser, Keys.CONTROL, "s")
        path = folder / "view.corrections.json"
        WebDriverWait(browser, 30, 0.05).until(lambda _: list(folder.iterdir()) == [path])
        return path

    return download


def press(browser, *keys):
    browser.switch_to.active_element.send_keys(*keys)


def warns_on_leaving(browser):
    return not browser.execute_script(
        "return dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    )


def test_only_what_was_checked_becomes_a_label(correct, browser, download, maps):
    readings = {"Boston": "Bostan", "Denver": "Denver", "": "ooo", "Omaha": "?", "Ohio": "Ohio"}
    scan = Image.new("L", (2400, 1400), 235)
    items = []
    for n, (truth, reading) in enumerate(readings.items()):  # upwards, across the seams of tiles
        word = Image.new("L", (130, 36), 235)
        ImageDraw.Draw(word).text((65, 18), truth, 20, ImageFont.load_default(32), "mm")
        x, y = 1010 + 60 * n, 960
        scan.paste(word.rotate(90, expand=True), (x, y))
        polygon = (x, y + 130), (x, y), (x + 36, y), (x + 36, y + 130)
        items.insert(0, Item(reading, 0.1 + n / 10, polygon, group=n // 2))
    find = correct(Page("sheet.png", *scan.size, tuple(items), source=scan))

    assert find("answer").get_property("value") == "Bostan"
    press(browser, "Boston", Keys.ENTER, Keys.ENTER, Keys.BACKSPACE, Keys.ENTER)
    press(browser, "Obama", Keys.ENTER, Keys.UP)
    assert find("state").text == "4. Corrected from “?”"
    press(browser, Keys.SHIFT, Keys.ENTER)
    press(browser, "half typed")
    assert find("progress").text == "3 of 5 checked · 1 not confirmed · not saved"
    assert "Denver Boston\n✓" in find("results").text

    examples = load_examples([download()], "word")
    assert [example.text for example in examples] == ["Boston", "Denver", ""]
    assert [maps.read(e.image, crop=True).text for e in examples] == ["Boston", "Denver", ""]
    assert examples[0].image.shape == pytest.approx((39, 134), abs=1), "at full resolution"


def test_enter_belongs_to_the_input_method_while_it_composes(
    correct, browser, download, letter, cli
):
    paper = np.random.default_rng(0).integers(200, 255, (100, 100), np.uint8)
    find = correct(replace(letter, source=paper, number=1))
    composition = {"text": "はいけい", "selectionStart": 4, "selectionEnd": 4}
    browser.execute_cdp_cmd("Input.imeSetComposition", composition)
    for key, code in [("ArrowDown", 40), ("Enter", 13)]:
        event = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code}
        browser.execute_cdp_cmd("Input.dispatchKeyEvent", event)
    browser.execute_cdp_cmd("Input.insertText", {"text": "𠮷田<b id=x>"})
    as_in_safari = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    held_down = as_in_safari | {"windowsVirtualKeyCode": 13, "autoRepeat": True}
    for event in (as_in_safari, held_down):
        browser.execute_cdp_cmd("Input.dispatchKeyEvent", event)
    assert find("state").text == "1. Typed, but not confirmed"

    press(browser, Keys.ENTER)
    assert find("results").text.startswith("𠮷田<b id=x>") and not browser.find_elements("id", "x")
    (example,) = load_examples([path := download()], "line", "cp932")
    assert example.text == "𠮷田<b id=x>"
    assert example.image.shape == pytest.approx((92, 22), abs=1), "a column stays vertical"
    assert cli("eval", path)[1].splitlines()[1].split()[:3] == ["all", "1", "0.00%"]


def test_work_outlives_the_tab(correct, browser, download, sheet):
    find = correct(sheet)
    assert not warns_on_leaving(browser)
    press(browser, "Isle", Keys.ENTER, "Sup")
    assert warns_on_leaving(browser)
    download()
    assert not warns_on_leaving(browser)

    find = correct(sheet)
    assert find("answer").get_property("value") == "Sup"
    assert find("progress").text == "1 of 3 checked · 1 not confirmed"
    find("results").find_elements("tag name", "button")[1].click()
    assert find("state").text == "1. Corrected from “Île”"
    assert [example.text for example in load_examples([download()], "word")] == ["Isle"]


def test_a_crop_is_saved_pixel_for_pixel_and_a_field_without_its_frame(
    correct, browser, download, write, handwriting, tmp_path
):
    line, form = write("東京都"), np.full((200, 500), 255, np.uint8)
    form[60 : 60 + len(line), 60 : 60 + line.shape[1]] = line
    form[[22, 23, 176, 177], 22:478] = form[22:178, [22, 23, 476, 477]] = 0
    field = Item("東京都", 1, ((20, 20), (480, 20), (480, 180), (20, 180)), field="city")
    correct(handwriting.read(line, crop=True), Page("", 500, 200, (field,), "line", source=form))
    press(browser, Keys.ENTER, Keys.ENTER)
    crop, answer = load_examples([download()], "line")
    np.testing.assert_array_equal(crop.image, line)
    assert answer.image.shape[1] < 400
    assert handwriting.read(answer.image, crop=True).text == "東京都"
