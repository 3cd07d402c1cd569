import io
import json
import re
import signal
import subprocess
import sys
import urllib.request
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from iiif_server import serving
from PIL import Image

from kerasocr import formats
from kerasocr.collection import Collection
from kerasocr.review import content_search

BASE_URL = "https://example.org/ocr"


def correction(item, text):
    return {"id": f"to {text}", "before": [item], "after": [item | {"text": text}]}


def test_every_format_downloads_with_the_edits(serve, sheet):
    app = serve(sheet, base_url=BASE_URL)
    app.json("/api/pages/1/edits", correction(app.json("/api/pages/1")["items"][2], "Boston"))
    for name, format in formats.FORMATS.items():
        response = app.request(f"/api/download?format={name}")
        assert response.headers["Content-Disposition"].endswith(f"''sheet{format.suffix}"), name
        assert format.binary or (b"Boston" in response.body and b"Bostan" not in response.body)


def test_a_iiif_source_is_shown_read_searched_and_downloaded(serve, sheet):
    pixels = np.array(Image.open(sheet.source))
    with serving() as server:
        url = server.manifest([{"service": [server.service("a", pixels, tile=512)]}], (900, 600))
        app = serve(replace(sheet, image=url, source=url), base_url=BASE_URL)
        denver = [(598, 488), (730, 488), (730, 536), (598, 536)]
        assert app.json("/api/pages/1/read", {"polygon": denver})["text"] == "Denver"
        tile = np.array(Image.open(io.BytesIO(app.request("/api/pages/1/tiles/0/0/0").body)))
        assert np.abs(tile.astype(int) - pixels[: len(tile), : len(tile)]).mean() < 2
        (hit,) = app.json("/iiif/search?q=bostan")["items"]
        assert hit["target"]["source"]["id"] == f"{server.url}/book/canvas/1"
        for name in formats.FORMATS:
            assert app.request(f"/api/download?format={name}").status == 200, name


def test_scans_of_one_name_get_a_file_each_in_the_archive(serve, sheet, tmp_path):
    other = replace(sheet, source=tmp_path / "box 2" / "Sheet.png", items=sheet.items[:1])
    archive = zipfile.ZipFile(
        io.BytesIO(serve(sheet, other).request("/api/download?format=alto").body)
    )
    assert len({name.lower() for name in archive.namelist()}) == 2
    assert sorted(archive.read(name).count(b"<String ") for name in archive.namelist()) == [1, 7]


def test_an_outline_is_read_in_its_own_direction(serve, sheet, letter, tmp_path):
    scan = letter("Denver", 300, angle=90)  # so large that it is cut from a coarser level
    scan.save(path := tmp_path / "upwards.png")
    app = serve(replace(sheet, width=scan.width, height=scan.height, items=(), source=path))
    polygon = [(0, scan.height), (0, 0), (scan.width, 0), scan.size]
    assert app.json("/api/pages/1/read", {"polygon": polygon})["text"] == "Denver"


def test_content_search_names_the_published_canvas_and_pages(serve, sheet, collection, monkeypatch):
    app = serve(sheet, base_url=BASE_URL)
    (canvas,) = app.json("/api/download?format=manifest")["items"]
    reply = app.json("/iiif/pages/1/search?q=lane+superior&user=x")
    assert reply["@context"][-1] == "http://iiif.io/api/search/2/context.json"
    assert (reply["type"], reply["ignored"]) == ("AnnotationPage", ["user"])
    (hit,) = reply["items"]
    assert hit["body"]["value"] == "Lane Superior"
    assert hit["target"]["source"]["id"] == canvas["id"]
    assert hit["target"]["selector"][0]["value"] == "xywh=60,60,298,44"

    collection.add(sheet.source.with_name("copy.png"), [sheet])
    monkeypatch.setattr(content_search, "PAGE_SIZE", 1)
    ids, link = [], {"id": "/iiif/search?q=bostan"}
    while link:
        reply = app.json(link["id"].removeprefix(app.url))
        assert reply["partOf"]["first"]["id"].endswith("page=1") and reply["startIndex"] == len(ids)
        ids, link = ids + [hit["id"] for hit in reply["items"]], reply.get("next")
    assert len(set(ids)) == len(ids) == 2


def test_a_bad_request_gets_one_line_and_changes_nothing(serve, sheet, collection):
    app = serve(sheet)
    item = app.json("/api/pages/1")["items"][0]
    far = [[0, 0], [1e9, 0], [1e9, 1e9], [0, 1e9]]
    for path, body, status, cause in [
        ("/api/pages/9", None, 400, "no page"),
        (f"/api/pages/{10**30}", None, 400, "whole number"),
        ("/api/pages?limit=-1", None, 400, "whole number"),
        ("/api/pages/1/tiles/0/9/0", None, 400, "no such tile"),
        ("/api/pages/1/edits", b"{", 400, "not JSON"),
        ("/api/pages/1/edits", [], 400, "not an edit"),
        ("/api/pages/1/edits", correction(item | {"text": "old"}, "new"), 409, "has changed"),
        ("/api/pages/1/read", {}, 400, "no outline"),
        ("/api/pages/1/read", {"polygon": far}, 400, "outside the page"),
        ("/api/edits/x/undo", {}, 400, "no edit"),
        ("/api/download?format=doc", None, 400, "not a format"),
        ("/api/download?format=iiif", None, 400, "web address"),
        ("/../sheet.png", None, 404, "Not Found"),
        (f"/{collection.database.path.name}", None, 404, "Not Found"),
    ]:
        response = app.request(path, body)
        assert response.status == status and re.fullmatch(f".*{cause}.*", response.body.decode()), (
            path
        )
    stale = app.request("/api/pages/1/edits", correction(item, "Lake"), {"X-Collection": "other"})
    assert stale.status == 400 and collection.history() == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_command_keeps_each_edit_however_it_ends(ending, sheet, cli, tmp_path):
    assert cli("read", sheet.source, "-o", f"{tmp_path}/out/", "--format", "text")[0] == 0
    command = [sys.executable, "-m", "kerasocr", "review", tmp_path / "out", "--port", "0"]
    root, opener = (
        Path(__file__).parents[2],
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
    )
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            item = json.load(opener.open(f"{url}/api/pages/1"))["items"][0]
            opener.open(f"{url}/api/pages/1/edits", json.dumps(correction(item, "Oslo")).encode())
        finally:
            process.send_signal(ending)
    with Collection(tmp_path / "out") as collection:
        assert "Oslo" in collection.page(1).text
    if ending == signal.SIGINT:
        assert process.returncode == 0 and "Oslo" in (tmp_path / "out" / "sheet.txt").read_text()


def test_a_folder_that_is_no_collection_gets_one_line(cli, tmp_path):
    status, _, error = cli("review", tmp_path)
    assert status == 1 and error.count("\n") == 1 and "collection" in error
    assert list(tmp_path.iterdir()) == []
