"""A generated sheet, a running app, and a user at a browser."""

import json
import os
import shutil
import threading
import urllib.request
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError

import pytest
from PIL import Image, ImageDraw, ImageFont
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from kerasocr import Item, Page
from kerasocr.collection import Collection
from kerasocr.review.guard import guarded_server, listen
from kerasocr.review.server import create_app

# The printed text, its reading, the confidence, the group, and the place. Denver is not found.
WORDS = [
    ("Lake", "Lane", 0.3, 0, 60, 60),
    ("Superior", "Superior", 0.95, 0, 190, 60),
    ("Boston", "Bostan", 0.1, 1, 460, 150),
    ("", "ooo", 0.2, 2, 60, 250),
    ("Terre Haute", "TerreHaute", 0.5, 3, 300, 340),
    ("India", "India", 0.6, 4, 60, 500),
    ("napolis", "napolis", 0.7, 5, 185, 500),
    ("Denver", None, 0, 0, 600, 490),
]


@pytest.fixture
def sheet(tmp_path):
    """A page of 900 by 600 pixels, so that some words lie across the seams of its tiles."""
    scan, items = Image.new("RGB", (900, 600), (240, 232, 214)), []
    for printed, reading, confidence, group, x, y in WORDS:
        ImageDraw.Draw(scan).text((x + 4, y), printed, (30, 20, 20), ImageFont.load_default(36))
        right = x + 18 * len(printed or reading) + 24
        polygon = (x, y), (right, y), (right, y + 44), (x, y + 44)
        if reading:
            items.append(Item(reading, confidence, polygon, group=group))
    scan.save(path := tmp_path / "sheet.png")
    return Page(str(path), *scan.size, tuple(items), source=path)


@pytest.fixture
def collection(tmp_path):
    with Collection(tmp_path / "results", create=True) as collection:
        yield collection


class Client:
    """An app that runs behind the guard on a port of its own."""

    def __init__(self, app, port=0):
        listener, self._server = listen(port), guarded_server(app)
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def close(self):
        self._server.should_exit = True
        self._thread.join()

    def request(self, path, body=None, headers=()):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, dict(headers))
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except HTTPError as error:
            response = error
        with response:
            response.body = response.read()
        return response

    def json(self, path, body=None):
        response = self.request(path, body)
        assert response.status == 200, response.body
        return json.loads(response.body)


@pytest.fixture
def run_app():
    with ExitStack() as stack:

        def run_app(app, port=0):
            stack.callback((client := Client(app, port)).close)
            return client

        yield run_app


@pytest.fixture
def serve(collection, run_app):
    """Store pages, and start the review app."""

    def serve(*pages, port=0, base_url=None):
        for page in pages:
            collection.add(page.source, [page])
        return run_app(create_app(collection, base_url), port)

    return serve


class User:
    """Works the front end with real key presses and clicks."""

    def __init__(self, browser, downloads):
        self.browser, self._downloads = browser, downloads

    def __getitem__(self, id):
        return self.browser.find_element("id", id)

    def wait(self, condition):
        ignored = [StaleElementReferenceException]
        return WebDriverWait(self.browser, 40, 0.03, ignored).until(lambda _: condition())

    def sees(self, id, text):
        self.wait(lambda: text in self[id].text)

    def open(self, url):
        self.browser.get("about:blank")
        self.browser.get(url)
        self.wait(lambda: self["page-name"].text)

    def press(self, *keys):
        self.browser.switch_to.active_element.send_keys(*keys)

    def is_offered(self, text):
        """Wait until the editor holds this text, and has shown its picture."""
        self.wait(
            lambda: self.browser.execute_script(
                "const $ = id => document.getElementById(id);"
                "return !$('editor').hidden && $('confirm').ariaDisabled === 'false'"
                " && $('answer').value === arguments[0]",
                text,
            )
        )

    def answers(self, offered, *keys):
        self.is_offered(offered)
        self.press(*keys, Keys.ENTER)

    def rows(self, list):
        return self.browser.execute_script(
            "return [...arguments[0].querySelectorAll('button > span')].map(span =>"
            " [...span.childNodes].filter(node => node.nodeType === 3).map(n => n.data).join(''))",
            self[f"{list}-list"],
        )

    def sees_rows(self, list, *rows):
        self.wait(lambda: self.rows(list) == [*rows])

    def _move(self, actions, point):
        """Go to a point of the page, wherever the view has put it."""
        x, y = self.browser.execute_script(
            """const [[x, y]] = arguments, canvas = document.getElementById("canvas");
            return (async () => {
              for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
              const at = canvas.getContext("2d").getTransform().transformPoint({ x, y });
              const fromMiddle = [at.x - canvas.width / 2, at.y - canvas.height / 2];
              return fromMiddle.map(offset => offset / devicePixelRatio);
            })();""",
            point,
        )
        return actions.move_to_element_with_offset(self["canvas"], round(x), round(y))

    def points_at(self, point):
        self._move(ActionChains(self.browser, 0), point).perform()

    def clicks(self, point):
        self._move(ActionChains(self.browser, 0), point).click().perform()

    def drags(self, start, end):
        actions = self._move(ActionChains(self.browser, 0), start).click_and_hold()
        self._move(actions, end).release().perform()

    def download(self, start):
        """Do something that downloads a file, and return the file."""
        for old in self._downloads.iterdir():
            old.unlink()
        start()

        def finished():
            files = list(self._downloads.iterdir())
            is_whole = len(files) == 1 and files[0].suffix not in (".crdownload", ".part")
            return is_whole and not files[0].name.startswith(".") and files[0].stat().st_size

        self.wait(finished)
        return next(self._downloads.iterdir())


@contextmanager
def chromium(downloads):
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs Chromium and its driver: apt-get install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    preferences = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", preferences)
    flags = "headless disable-gpu disable-dev-shm-usage disable-background-networking"
    flags += " disable-component-update disable-quic lang=en window-size=1280,900"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield User(browser, downloads)


@contextmanager
def firefox(downloads):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (driver := shutil.which("geckodriver"))):
        pytest.skip("needs Firefox and geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    for flag in ("--headless", "--width=1280", "--height=900"):
        options.add_argument(flag)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield User(browser, downloads)


@pytest.fixture(scope="session")
def in_chromium(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("downloads")) as user:
        yield user


@pytest.fixture(scope="session")
def in_firefox(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("downloads")) as user:
        yield user


@pytest.fixture
def user(request):
    """A user of Chromium, or of the browser that the test names, with nothing remembered."""
    user = request.getfixturevalue(f"in_{getattr(request, 'param', 'chromium')}")
    yield user
    user.browser.execute_script("localStorage.clear()")
    user.browser.get("about:blank")
    if user.browser.name != "firefox":
        log = [entry for entry in user.browser.get_log("browser") if entry["source"] != "network"]
        assert log == [], "no script error, and nothing that the security policy blocked"
