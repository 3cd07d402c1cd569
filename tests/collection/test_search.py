import csv
import io
import json
import random
from dataclasses import replace

import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein


@pytest.fixture
def found(collection):
    return lambda query: [hit.text for hit in collection.search(query, None)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("St.-ÉTIENNE", "st etienne"),
        ("Straße", "STRASSE"),
        ("Łódź", "lodz"),
        ("O'Fallon", "ofallon"),
        ("N.Y.", "ny"),
        ("A", "a"),
        ("Logansport", "logans"),
        ("Logansport", "Logans Port"),
        ("INDIANAPOLT8", "Indianapolis"),
        ("1874", "１８７４"),
        ("IN DIANA POLIS", "Indianapolis"),
        ("O H I O", "Ohio"),
        ("LOGAN SPQRT", "Logansport"),
        ("Sl. Paul", "St. Paul"),
        ("Terre Haute", "terre hau"),
        ("TerreHaute", "Terre Houte"),
        ("Москва", "Масква"),
        ("3丁目12番", "丁目12"),
    ],
)
def test_what_is_ignored(add, word, found, text, query):
    add(word(text, 0, 0), word("Other", 500, 500))
    assert found(query) == [text]


@pytest.mark.parametrize("query", ["1875", "on", "Tray x", "", "...", '" OR *', "NEAR(a b)"])
def test_what_is_not_found(add, word, found, query):
    add(word("1874", 0, 0), word("Boston", 500, 500))
    assert found(query) == []


def test_one_error_anywhere_is_found_as_brute_force_finds_it(add, word, collection):
    rng = random.Random(0)
    texts = list({"".join(rng.choices("abcd", k=rng.randint(3, 11))): 0 for _ in range(600)})
    add(*(word(text, 0, 100 * n) for n, text in enumerate(texts)))
    for text in rng.sample([text for text in texts if len(text) > 4], 40):
        at = rng.randrange(len(text))
        query = text[:at] + rng.choice(["", "x", "x" + text[at]]) + text[at + 1 :]
        hits = collection.search(query, None)
        assert {t for t in texts if Levenshtein.distance(t, query) < 2} <= {h.text for h in hits}
        assert [h.score for h in hits] == sorted((h.score for h in hits), reverse=True)


def test_whole_words_come_first_even_with_a_limit(add, word, collection, found):
    add(*(word(t, 0, 100 * n) for n, t in enumerate(["Bostan"] * 150 + ["Bostonia", "Boston"])))
    assert found("boston")[:3] == ["Boston", "Bostonia", "Bostan"]
    assert [hit.text for hit in collection.search("boston", 2)] == ["Boston", "Bostonia"]


@pytest.mark.parametrize("turn", [1, 1j, 0.8 - 0.6j])
def test_phrases_of_unlinked_words(add, word, found, collection, turn):
    items = [
        word("Haute", 5, 26),
        word("Terre", 0, 0),
        word("Creek", 60, 0),
        *(word(t, x, 300) for t, x in [("Woods", 140), ("of", 55), ("Lake", 0), ("the", 95)]),
        word("Logans-", 0, 500),
        word("port", 10, 524),
        word("Fort", 0, 700),
        word("Wayne", 600, 700),
    ]
    points = [[complex(*point) * turn for point in item.polygon] for item in items]
    add(
        *(
            replace(i, polygon=tuple((p.real, p.imag) for p in ps))
            for i, ps in zip(items, points, strict=True)
        )
    )
    for phrase in ("Terre Haute", "Terre Creek", "Lake of the Woods", "Logansport"):
        assert found(phrase) == [phrase]
    assert found("Fort Wayne") == found("Haute Terre") == []
    if turn == 1:
        assert collection.search("terre haute")[0].polygon == ((0, 0), (55, 0), (55, 46), (0, 46))


def test_japanese(add, word, found):
    lines = ["昨日は東京", "タワーで山田太郎と", "ガスの話をした。"]
    add(*(word(line, 0, 300 * n) for n, line in enumerate(lines)), unit="line")
    assert found("京") == found("東京") == lines[:1]
    assert found("山田大郎") == found("山本太郎") == found("山田太一郎") == lines[1:2]
    assert found("ｶﾞｽ") == lines[2:] and found("カス") == found("京都") == []
    assert found("東京タワー") == [" ".join(lines[:2])]


def test_the_index_follows_edits(add, word, change, collection, found):
    page = add(word("Xyzzy", 0, 0), word("Troy", 0, 500))
    edit = change(page, ["Xyzzy"], [word("New", 0, 0), word("York", 40, 0)])
    assert (found("xyzzy"), found("new york"), found("troy")) == ([], ["New York"], ["Troy"])
    collection.undo(edit)
    assert (found("xyzzy"), found("york"), found("troy")) == (["Xyzzy"], [], ["Troy"])


def test_the_formats_of_the_command(cli, add, word, collection, tmp_path):
    for name, text in (("a.png", "Bostan"), ("b.png", "=<Boston>")):
        Image.new("L", (100, 100), 255).save(tmp_path / name)
        (tmp_path / name).with_suffix(".pgw").write_text("0.01\n0\n0\n-0.01\n10.005\n49.995\n")
        add(word(text, 0, 0), name=name, size=100)

    def search(format):
        options = "--format", format, "--crs", "EPSG:4326"
        status, out, err = cli("search", collection.folder, "boston", *options)
        assert (status, err) == (0, "")
        return out

    assert search("text").splitlines()[1].endswith("a.png\t30,10\t0.83\tBostan")
    best = json.loads(search("jsonl").splitlines()[0])
    box = [[0, 0], [90, 0], [90, 20], [0, 20]]
    assert best.items() >= {"page": 1, "text": "=<Boston>", "polygon": box, "score": 1}.items()
    rows = list(csv.DictReader(io.StringIO(search("csv"))))
    assert [(r["text"], r["score"]) for r in rows] == [("\t=<Boston>", "1.0"), ("Bostan", "0.833")]
    assert float(rows[1]["longitude"]) == pytest.approx(10.3)
    features = json.loads(search("geojson"))["features"]
    assert [feature["properties"]["score"] for feature in features] == [1, 0.833]
    assert [10, 50] in features[0]["geometry"]["coordinates"][0]
    assert search("html").count("<img") == 2 and "=&lt;Boston&gt;" in search("html")
    (tmp_path / "a.png").unlink()
    status, out, err = cli("search", collection.folder, "boston", "--format", "html")
    assert (status, out.count("<img"), "Bostan" in out, err.count("\n")) == (1, 1, True, 1)
