"""IIIF sources, fetched from a server on loopback."""

import json

import numpy as np
import pytest
from iiif_server import serving
from PIL import Image

from kerasocr import InputError, images
from kerasocr.images import remote

PICTURE = np.random.default_rng(0).integers(0, 256, (100, 150, 3), dtype=np.uint8)
TILE = "/a/64,0,64,64/64,64/0/default.jpg"


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(remote.time, "sleep", (pauses := []).append)
    return pauses


@pytest.fixture
def server(tmp_path, monkeypatch, pauses):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(remote, "_sources", {})
    with serving() as server:
        yield server


def assert_picture(source, page=1, expected=PICTURE):
    np.testing.assert_array_equal(images.load(source, page, mode="RGB"), expected)


@pytest.mark.parametrize("tile", [64, 256])
@pytest.mark.parametrize("version", [2, 3])
def test_a_service_by_url_or_path(version, tile, server, tmp_path):
    server.service("a", PICTURE, version, tile)
    (tmp_path / "info.json").write_text(json.dumps(server.files["/a/info.json"]), "utf-8-sig")
    for source in (f"{server.url}/a", f"{server.url}/a/info.json", tmp_path / "info.json"):
        assert_picture(source)
    tiles = [path for path in server.requests if path.endswith(".jpg")]
    assert sorted(tiles) == sorted(path for path in server.files if path.endswith(".jpg"))


@pytest.mark.parametrize("version", [2, 3])
def test_a_manifest_loads_only_the_page_that_is_wanted(version, server):
    bodies = [
        {"service": [server.service("a", PICTURE, 3)]},
        {"service": server.service("b", ~PICTURE, 2)},
        {"id": server.add("/plain.jpg", Image.fromarray(PICTURE[:50]))},
    ]
    bodies.append({"type": "Choice", "items": bodies[1:]})
    url = server.manifest(bodies, (300, 200), version)
    assert images.count_pages(url) == 4
    assert_picture(url, 2, ~PICTURE)
    assert not any(path.startswith("/a/") for path in server.requests)
    for number, expected in [(1, PICTURE), (3, PICTURE[:50]), (4, ~PICTURE)]:
        assert_picture(url, number, expected)
    assert len(server.requests) == len(set(server.requests))


@pytest.mark.parametrize(
    ("version", "changes"),
    [
        (3, {"profile": "level1", "maxWidth": 64}),
        (2, {"profile": ["http://iiif.io/api/image/2/level2.json", {"maxArea": 64 * 64}]}),
    ],
)
def test_a_service_without_tiles_is_asked_within_its_limits(version, changes, server):
    server.service("a", PICTURE, version, tiles=[], **changes)
    assert_picture(f"{server.url}/a/info.json")


def test_passing_faults_are_tried_again_after_the_pause_that_was_asked_for(server, pauses):
    server.service("a", PICTURE)
    cut_short = 200, {"Content-Length": 99_999}, b"\xff\xd8"
    server.faults[TILE] = [(503, {}, b""), (429, {"Retry-After": 7}, b""), cut_short]
    assert_picture(f"{server.url}/a/info.json")
    assert pauses == [0.5, 7, 3]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((503, {}, b""), "status 503"),
        ((404, {}, b""), "status 404"),
        ((200, {}, b"<html>Please log in"), "web page"),
        ((200, {}, b"nonsense"), "not a tile"),
    ],
)
def test_a_lost_tile_is_an_error_and_is_not_cached(fault, message, server):
    server.service("a", PICTURE)
    server.faults[TILE] = [fault] * 4
    with pytest.raises(InputError, match=f"info.json: .*{TILE}.*{message}"):
        images.load(f"{server.url}/a/info.json")
    server.faults.clear()
    assert_picture(f"{server.url}/a/info.json")


def test_the_cache_serves_while_the_server_is_down_but_a_change_is_noticed(server):
    bodies = [{"service": server.service("a", PICTURE)}]
    url = server.manifest(bodies, (150, 100))
    assert_picture(url)
    before = remote.stamp(url)
    server.faults = {path: [(503, {}, b"")] * 9 for path in server.files}
    assert remote.stamp(url) == before
    assert_picture(url)
    server.faults.clear()
    assert remote.stamp(server.manifest(bodies * 2, (150, 100))) != before


def test_the_cache_keeps_to_its_size(server, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "_CACHE_BYTES", 30_000)
    for name in "abcde":
        remote.fetch(remote.Link(server.add(f"/{name}", bytes(10_000)), trusted=True)).close()
    assert sum(path.stat().st_size for path in tmp_path.glob("cache/*/iiif/*")) == 30_000


def test_a_manifest_cannot_lead_to_a_local_file(server, tmp_path):
    Image.fromarray(PICTURE).save(own := tmp_path / "own.png")
    server.faults["/moved"] = [(302, {"Location": own.as_uri()}, b"")]
    for body in (
        {"id": str(own)},
        {"id": own.as_uri()},
        {"id": f"{server.url}/moved"},
        {"service": {"id": tmp_path.as_uri(), "type": "ImageService3"}},
    ):
        remote.stamp(url := server.manifest([body], (150, 100)))
        with pytest.raises(InputError, match=r"not an http or https|not a valid web address"):
            images.load(url)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"width": 10**6, "height": 10**6}, "above the limit"),
        ({"width": 9000, "tiles": [{"width": 1, "scaleFactors": [1]}]}, "50,000 tiles"),
        ({"tiles": [{"width": 0, "scaleFactors": [1]}]}, "not a valid image service"),
    ],
)
def test_an_absurd_service_is_refused_before_any_tile(changes, message, server):
    server.service("a", PICTURE, **changes)
    with pytest.raises(InputError, match=message):
        images.load(f"{server.url}/a/info.json")
    assert server.requests == ["/a/info.json"]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b'{"type": "Manif', "not valid JSON"),
        (b"<!DOCTYPE html>", "a web page"),
        (b" " * 2000, "larger than the limit"),
        ({"name": "x"}, "not a IIIF manifest"),
        ({"type": "Collection"}, "addresses of its manifests"),
        ({"type": "Manifest"}, "'items' is missing"),
        ({"type": "Manifest", "items": []}, "no canvases"),
        ({"type": "Manifest", "items": [3]}, "wrong kind"),
    ],
)
def test_a_bad_manifest_gets_one_line(document, message, server, monkeypatch):
    monkeypatch.setattr(remote, "MAX_DOCUMENT_BYTES", 1000)
    url = server.add("/manifest.json", document)
    with pytest.raises(InputError, match=f"^{url}: .*{message}.*$"):
        images.load(url)


def test_urls_stay_strings(tmp_path):
    url = "https://example.org/a//manifest.json"
    assert images.find_sources([url, str(tmp_path / "a.png"), url]) == [url, tmp_path / "a.png"]
