"""The template editor, in Chromium."""

import json
import os
import shutil
import threading

import pytest
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from kerasocr import Reader
from kerasocr.forms.editor import editor
from kerasocr.review.guard import guarded_server, listen


@pytest.fixture
def browser(paper):
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and its driver: apt-get install chromium chromium-driver")
    paper.blank()
    path = paper.template({"name": "<b>name</b>"}, image="blank.png", note="kept")
    app = editor(path, lambda draft, scan: Reader("handwriting", fields=draft).read_pages(scan))
    server, listener = guarded_server(app), listen()
    (thread := threading.Thread(target=server.run, args=([listener],))).start()
    options = webdriver.ChromeOptions()
    flags = "headless disable-gpu disable-dev-shm-usage disable-background-networking lang=en"
    for flag in [*flags.split(), "window-size=1400,900", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    try:
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
            browser.get(f"http://127.0.0.1:{listener.getsockname()[1]}/")
            yield browser
    finally:
        server.should_exit = True
        thread.join()


def test_a_user_adjusts_tries_and_saves_a_template(browser, paper, write, tmp_path):
    def find(selector):
        return browser.find_element("css selector", selector)

    def sees(selector, text):
        WebDriverWait(browser, 60, 0.05).until(lambda _: text in find(selector).text)

    def drag(*points):
        actions, sheet = ActionChains(browser, 0), find("#sheet").rect
        for i, point in enumerate(points):
            x, y = (value * sheet["width"] / 1000 for value in point)
            actions.w3c_actions.pointer_action.move_to_location(sheet["x"] + x, sheet["y"] + y)
            actions.w3c_actions.pointer_action.pointer_up() if i else actions.click_and_hold()
        actions.perform()

    def enter(key, text):
        find(f"[name={key}]").send_keys(Keys.CONTROL, "a", Keys.NULL, text or Keys.DELETE, Keys.TAB)

    sees("#fields", "<b>name</b>")
    drag((320, 320), (900, 400))
    drag((902, 402), (962, 412))  # by its corner
    enter("name", "tel")
    Select(find("[name=type]")).select_by_value("phone")
    drag((500, 200), (500, 230))
    find("#undo").click()
    find("#sheet").send_keys(Keys.ARROW_RIGHT)

    enter("pattern", "[0-9")
    find("#save").click()
    sees("#status", 'field "<b>name</b>": "pattern" is not a regular expression')
    enter("pattern", "")

    scan = paper.blank("other.png")
    paper.put(scan, write("03-1234-5678"), 350, 340)
    Image.fromarray(scan).rotate(3, fillcolor=235).save(tmp_path / "scan.png")
    find("#scan").send_keys(str(tmp_path / "scan.png"))
    sees("#fields", "03-1234-5678 = 0312345678")

    find("#language").click()
    find("#save").click()
    sees("#status", "保存しました")
    saved = json.loads((tmp_path / "form.json").read_text("utf-8"))
    name, tel = saved["fields"]
    assert (saved["note"], name) == ("kept", {"name": "<b>name</b>", "box": [321, 170, 640, 90]})
    assert tel == {"name": "tel", "type": "phone", "box": pytest.approx([320, 320, 640, 90], abs=3)}
