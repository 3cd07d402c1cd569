import gzip
import json

import numpy as np
import pytest
import rasterio
from PIL import Image

from kerasocr import InputError, Reader
from kerasocr.gazetteer import Area, Gazetteer, index, match_labels
from kerasocr.results import Place

TABLE = """id,name,latitude,longitude
1,Springfield,39.8,-89.6
2,Springfield,42.1,-72.6
3,Mount Holyoke,42.3,-72.6
4,Chicopee,42.2,-72.6
5,Westfield,42.1,-72.8
6,Saint-Étienne,45.4,4.4
"""


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "places.csv").write_text(TABLE, "utf-8")
    return path


def ids(places):
    return [place and place.id for place in places]


def test_names_match_whatever_their_case_accents_and_abbreviations(table):
    found = match_labels(
        Gazetteer(table), ["MT. HOLYOKE", "St Etienne", "Holyoke", "Chicopee Road"]
    )
    assert ids(found) == ["3", "6", None, None]


@pytest.mark.parametrize("name", ["AT.txt", "AT.txt.gz"])
def test_a_geonames_dump_is_read_with_its_other_names(tmp_path, name):
    row = "\t".join(["2761369", "Wien", "Wien", "VIE,Vienna,Вена", "48.2", "16.37", *[""] * 13])
    (path := tmp_path / name).write_bytes((gzip.compress if ".gz" in name else bytes)(row.encode()))
    gazetteer = Gazetteer(path)
    assert gazetteer.places("VIENNA") == [Place("2761369", "Wien", 48.2, 16.37)]
    assert gazetteer.places("Vie") == []


def test_an_ambiguous_name_is_settled_by_the_sheets_other_names_or_not_at_all(table):
    gazetteer = Gazetteer(table)
    assert ids(match_labels(gazetteer, ["Springfield"])) == [None]
    names = ["Springfield", "Chicopee", "Westfield", "Mount Holyoke", "Saint-Etienne"]
    assert ids(match_labels(gazetteer, names)) == ["2", "4", "5", "3", None]


def test_an_area_may_cross_the_antimeridian(tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "name;lat;lon\nLabasa;-16,4;179,4\nLakeba;-18;-178,8\nQuito;-17;-78"
    )
    area = Area.around([(179, -16), (-179, -18)])
    assert Gazetteer(path).lexicon(area).words == ["labasa", "lakeba"]
    assert area.holds(-17, -179.5) and not area.holds(-17, 0)


def test_the_index_is_built_once_and_again_after_a_change(table, monkeypatch):
    Gazetteer(table)
    with monkeypatch.context() as patch:
        patch.delattr(index, "read_places")
        assert ids(Gazetteer(table).places("Chicopee")) == ["4"]
    table.write_text(TABLE + "7,Agawam,42.1,-72.6\n", "utf-8")
    assert ids(Gazetteer(table).places("Agawam")) == ["7"]


@pytest.mark.parametrize("position", ["142.1,-72.6", "42°06'N,72°36'W", "42.1,"])
def test_a_position_that_is_not_in_degrees_is_named(table, position):
    table.write_text(f"{TABLE}7,Agawam,{position}\n", "utf-8")
    with pytest.raises(InputError, match=r"places\.csv, line 8"):
        Gazetteer(table)


@pytest.mark.parametrize(("west", "north", "wanted"), [(-89.7, 39.9, "1"), (-72.7, 42.2, "2")])
def test_a_georeferenced_sheet_gets_the_place_that_is_near(
    cli, table, letter, tmp_path, west, north, wanted
):
    sheet = Image.new("L", (400, 200), 235)
    sheet.paste(letter("SPRINGFIELD"), (60, 80))
    transform = rasterio.Affine(0.001, 0, west, 0, -0.001, north)
    with rasterio.open(
        path := tmp_path / "sheet.tif", "w", "GTiff", 400, 200, 1, "EPSG:4326", transform, "uint8"
    ) as file:
        file.write(np.array(sheet), 1)
    output = cli("read", path, "--gazetteer", table, "--format", "jsonl")[1]
    (item,) = json.loads(output)["items"]
    assert item["text"] == "SPRINGFIELD"
    assert (item["place"]["id"], item["place"]["name"]) == (wanted, "Springfield")


def test_a_gazetteer_settles_close_calls_in_decoding(maps, words, tmp_path):
    rng = np.random.default_rng(0)
    crops = [crop for _ in range(400) if (crop := words(rng)).text.isalpha() and len(crop.text) > 4]
    (path := tmp_path / "names.txt").write_text("\n".join(crop.text for crop in crops), "utf-8")
    plain, guided = (
        sum(reader.read(crop.image, crop=True).text == crop.text for crop in crops)
        for reader in (maps, Reader(gazetteer=path))
    )
    assert guided > plain


def test_an_area_with_very_many_places_uses_the_stored_lexicon(table, monkeypatch):
    gazetteer, massachusetts = Gazetteer(table), Area(42, 43, -73, -72)
    monkeypatch.setattr(index, "_MAX_LOCAL_PLACES", 4)
    assert "Saint-Étienne" not in gazetteer.lexicon(massachusetts)
    monkeypatch.setattr(index, "_MAX_LOCAL_PLACES", 3)
    assert gazetteer.lexicon(massachusetts) is gazetteer.lexicon()


@pytest.mark.parametrize("row", ["7,Lyon,45.8,4.8", "7,Lyon,４５．８,４．８"])
def test_positions_are_kept_under_an_unknown_heading_for_the_names(tmp_path, row):
    (path := tmp_path / "a.csv").write_text(f"id,commune,lat,lon\n{row}\n", "utf-8")
    assert Gazetteer(path).places("Lyon") == [Place("7", "Lyon", 45.8, 4.8)]
    assert Gazetteer(path).places("commune") == []


def test_a_label_without_a_position_gets_no_ambiguous_place(table):
    names, nowhere, area = ["Springfield", "Chicopee"], (np.nan, np.nan), Area(30, 50, -95, -70)
    assert ids(match_labels(Gazetteer(table), names, [nowhere] * 2, area)) == [None, "4"]
