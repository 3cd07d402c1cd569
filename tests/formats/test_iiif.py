"""Annotation pages and manifests."""

import json
from dataclasses import replace

import numpy as np
import pytest
from iiif_server import serving

from kerasocr import InputError, formats, images

BASE = "https://example.org/ocr/"
PICTURE = np.random.default_rng(0).integers(0, 256, (300, 400), dtype=np.uint8)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving() as server:
        yield server


def saved(pages, path, **options):
    formats.save(pages, path, base_url=BASE, **options)
    return json.loads(path.read_bytes())


def test_an_annotation_per_word(sheet, tmp_path):
    document = saved([sheet], tmp_path / "old map.iiif.json")
    assert document["id"] == "https://example.org/ocr/old%20map.iiif.json"
    assert len({annotation["id"] for annotation in document["items"]}) == 3
    lake, _, edge = document["items"]
    assert (lake["motivation"], lake["textGranularity"]) == ("supplementing", "word")
    assert lake["body"]["value"] == "Lake"
    assert lake["target"]["source"]["id"] == "https://example.org/ocr/canvas/sheet.png/1"
    box, outline = (selector["value"] for selector in lake["target"]["selector"])
    assert box == "xywh=10,40,50,20"
    assert 'd="M10.0,40.0 L60.0,40.0 L60.0,60.0 L10.0,60.0 Z"' in outline
    assert edge["target"]["selector"][0]["value"] == "xywh=380,0,20,20"


@pytest.mark.parametrize("address", [None, "example.org/ocr", "https://example.org/?a=1"])
def test_a_base_url_is_needed(address, sheet, tmp_path):
    with pytest.raises(InputError, match="--base-url"):
        formats.save([sheet], tmp_path / "a.iiif.json", base_url=address)


@pytest.mark.parametrize("version", [2, 3])
def test_annotations_are_tied_to_the_source_canvas(version, sheet, server, tmp_path):
    bodies = [{"service": server.service("a", PICTURE, version, 256)}] * 2
    url = server.manifest(bodies, (800, 600), version)
    page = replace(sheet, image=url, source=url, number=2)
    document = saved([page], tmp_path / "book.iiif-pages" / "0002.iiif.json")
    assert document["id"] == f"{BASE}book.iiif-pages/0002.iiif.json"
    target = document["items"][0]["target"]
    assert target["source"]["id"] == f"{server.url}/book/canvas/2"
    assert target["source"]["partOf"] == [{"id": url, "type": "Manifest"}]
    assert target["selector"][0]["value"] == "xywh=20,80,100,40"


def test_a_manifest_shows_the_same_images_and_keeps_their_credit(sheet, server, tmp_path):
    bodies = [{"service": server.service("a", PICTURE, 2, 256)}]
    url = server.manifest(bodies, (800, 600), 2, label="Atlas", attribution="Town Library")
    page, path = replace(sheet, image=url, source=url), tmp_path / "atlas.manifest.json"
    document = saved([page], path, search_service=f"{BASE}search")
    assert document["label"] == {"none": ["Atlas"]}
    assert document["requiredStatement"]["value"] == {"none": ["Town Library"]}
    assert document["service"] == [{"id": f"{BASE}search", "type": "SearchService2"}]
    words = document["items"][0]["annotations"][0]["items"]
    assert [word["body"]["value"] for word in words] == ["Lake", "Superior", "Île"]
    np.testing.assert_array_equal(images.load(path), PICTURE)


def test_a_manifest_of_local_scans(sheet, letter, tmp_path):
    (canvas,) = saved([sheet], path := tmp_path / "a.manifest.json")["items"]
    assert canvas["items"][0]["items"][0]["body"]["id"] == f"{BASE}sheet.png"
    for pages, message in [([letter], "only JPEG and PNG"), ([sheet, sheet], "same name")]:
        with pytest.raises(InputError, match=message):
            saved(pages, path)


def test_a_service_that_is_named_like_a_file_is_still_the_target(sheet, server, tmp_path):
    url = server.service("sheet.jp2", PICTURE, tile=256)["id"]
    document = saved([replace(sheet, image=url, source=url)], tmp_path / "a.iiif.json")
    assert document["items"][0]["target"]["source"]["id"] == url
