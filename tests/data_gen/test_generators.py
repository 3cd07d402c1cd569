import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from kerasocr import InputError
from kerasocr.data_gen.batches import CropBatches, echoed
from kerasocr.data_gen.fonts import find_fonts
from kerasocr.data_gen.handwriting import alphabet
from kerasocr.data_gen.handwriting.hand import Hand, write
from kerasocr.data_gen.handwriting.patterns import GRID, load_writers, save_writers
from kerasocr.data_gen.handwriting.sources import read_writers
from kerasocr.data_gen.handwriting.styles import PAPER
from kerasocr.data_gen.handwriting.text import JapaneseText
from kerasocr.data_gen.maps.faces import CAP, Face
from kerasocr.data_gen.maps.text import ALPHABET, MapText
from kerasocr.data_gen.packs import load_pack, save_pack
from kerasocr.data_gen.rng import Rng
from kerasocr.training.recipes import MAPS

CROSS = [[[0, 50], [100, 50]], [[50, 0], [50, 100]]]


def font_of_crosses(path, characters):
    pen = TTGlyphPen(None)
    for left, bottom, right, top in ((0, 320, 700, 380), (320, 0, 380, 700)):
        pen.moveTo((left, bottom))
        for point in ((left, top), (right, top), (right, bottom)):
            pen.lineTo(point)
        pen.closePath()
    cross, builder = pen.glyph(), FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "cross"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "cross"))
    builder.setupGlyf({".notdef": cross, "cross": cross})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "cross"], (800, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Crosses", "styleName": "Regular"})
    builder.setupPost()
    builder.save(path)
    return path


@pytest.fixture
def random():
    return Rng(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("name", "known"), [("words", ALPHABET), ("lines", alphabet.ALPHABET)], ids=["words", "lines"]
)
def test_a_seed_fixes_a_sample_and_labels_stay_in_the_alphabet(request, name, known):
    generator = request.getfixturevalue(name)
    for seed in range(300):
        first, second = (generator(np.random.default_rng(seed)) for _ in range(2))
        assert first.text == second.text
        assert np.array_equal(first.image, second.image)
        assert set(first.text) <= set(known)


def test_every_character_can_be_drawn(words, lines, random):
    assert [c for c in alphabet.ALPHABET if c not in lines.database] == []
    assert all(c in words.font_sampler.choose(random, c).glyphs for c in ALPHABET.replace(" ", ""))


def test_the_alphabet_has_both_jis_levels_and_name_variants():
    assert len(set(alphabet.KANJI[:6355].encode("shift_jis").decode("shift_jis"))) == 6355
    assert set("髙﨑①〒") <= set(alphabet.ALPHABET)


def test_a_face_has_only_its_fonts_glyphs(tmp_path):
    face = Face.from_font(font_of_crosses(tmp_path / "a.ttf", "Hx"), ALPHABET)
    assert set(face.glyphs) == {"H", "x"}
    assert len(face.glyphs["H"].ink) == pytest.approx(CAP, abs=1)


def test_a_font_without_the_needed_glyphs_is_refused_by_name(tmp_path):
    path = font_of_crosses(tmp_path / "thai.ttf", "ก")
    with pytest.raises(InputError, match=r"thai\.ttf"):
        Face.from_font(path, ALPHABET)
    with pytest.raises(InputError, match=r"thai\.ttf"):
        read_writers([path])


def test_a_word_list_is_used_and_its_misfits_are_counted(tmp_path, random):
    (path := tmp_path / "names.txt").write_text("Zzyzxville\nМосква\n")
    text = MapText([path])
    assert text.skipped == 1
    assert "Zzyzxville" in {text(random) for _ in range(50)}


def test_corpus_characters_outside_the_alphabet_are_counted(tmp_path, random):
    (path := tmp_path / "corpus.txt").write_text("今日は🙂晴れ🙂です\n")
    text = JapaneseText([path], alphabet.ALPHABET)
    assert text.skipped == {"🙂": 2}
    assert "晴れ" in {text(random, 8) for _ in range(200)}


def cross_sources(folder):
    (folder / "a.jsonl").write_text(json.dumps({"char": "十", "writer": "w", "strokes": CROSS}))
    (folder / "a.inkml").write_text(
        '<ink xmlns="http://www.w3.org/2003/InkML"><trace xml:id="t">0 50 0, 100 50 1</trace>'
        '<traceGroup><annotation type="truth">十</annotation><trace>50 0, 50 100</trace>'
        '<traceView traceDataRef="#t"/></traceGroup></ink>'
    )
    (images := folder / "images" / "w" / "U+5341").mkdir(parents=True)
    picture = cv2.polylines(np.full((120, 120), 255, np.uint8), np.array(CROSS) + 10, False, 0, 5)
    cv2.imwrite(str(images / "1.png"), picture)
    font_of_crosses(folder / "a.ttf", "十")
    save_writers(folder / "a.npz", read_writers([folder / "a.jsonl"]))


@pytest.mark.parametrize("name", ["a.jsonl", "a.inkml", "images", "a.ttf", "a.npz"])
def test_every_source_gives_the_same_strokes(tmp_path, name):
    cross_sources(tmp_path)
    (writer,) = read_writers([tmp_path / name])
    (pattern,) = writer.patterns["十"]
    strokes = np.split(pattern[:, :2], np.flatnonzero(pattern[:, 2])[1:])
    ends = sorted([stroke[0].tolist(), stroke[-1].tolist()] for stroke in strokes)
    assert np.allclose(ends, np.array(CROSS) * GRID / 100, atol=5)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bad.jsonl", "{"),
        ("bad.jsonl", '{"char": "a", "strokes": []}'),
        ("bad.jsonl", '{"char": "a", "strokes": [[[NaN, 1]]]}'),
        ("bad.inkml", "<ink>"),
        ("bad.ttf", "no font"),
        ("bad.npz", "no pack"),
    ],
)
def test_a_malformed_source_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=name):
        read_writers([tmp_path / name])


def test_hidden_files_in_a_folder_are_passed_over(tmp_path):
    font = font_of_crosses(tmp_path / "a.ttf", "十")
    for name in ("._a.ttf", "._a.inkml"):  # macOS leaves these in archives and on shared disks
        (tmp_path / name).write_bytes(b"\0\5\26\7")
    assert list(find_fonts([tmp_path])) == [font]
    assert [writer.name for writer in read_writers([tmp_path])] == ["a"]


def test_an_inkml_file_in_the_current_folder_is_named_for_it(tmp_path, monkeypatch):
    cross_sources(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert [writer.name for writer in read_writers([Path("a.inkml")])] == [tmp_path.name]


def test_a_damaged_pack_is_refused_by_name(tmp_path):
    path = tmp_path / "pack.npz"
    save_pack(path, {"numbers": np.arange(9)})
    whole = path.read_bytes()
    for i in range(len(whole)):
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 255]) + whole[i + 1 :])
        try:
            assert load_pack(path, "numbers")[0].tolist() == list(range(9))
        except InputError as error:
            assert "pack.npz" in str(error)
    with path.open("wb") as file:
        np.save(file, np.arange(9))
    with pytest.raises(InputError, match="not this kind of pack"):
        load_pack(path, "numbers")


def test_the_patterns_command_writes_a_weighted_pack(cli, tmp_path):
    cross_sources(tmp_path)
    assert cli("patterns", tmp_path / "a.jsonl", "-o", tmp_path / "b.npz", "--weight", 3)[0] == 0
    assert [(w.name, w.weight) for w in load_writers(tmp_path / "b.npz")] == [("w", 3)]


@pytest.mark.parametrize(("vertical", "side"), [(False, 1), (True, -1)])
def test_a_stop_stands_low_in_a_line_and_right_in_a_column(lines, random, vertical, side):
    hand = Hand.choose(random, PAPER.distortion)
    places = [
        write(random, "。", lines.database, hand, PAPER.distortion, vertical).points.imag.mean()
        for _ in range(20)
    ]
    assert side * np.mean(places) > 0.2


@pytest.mark.parametrize("packed", [False, True])
def test_every_row_has_frames_enough_for_its_labels(words, packed):
    images, labels = CropBatches(words, MAPS.recogniser, 16, 256, packed)(np.random.default_rng(0))
    inside = images[:, 0, :: MAPS.recogniser.stride, 0] > 0
    assert (inside.sum(1) >= (labels > 0).sum(1)).all()
    crops = (np.diff(inside.astype(int), prepend=0) == 1).sum(1)
    assert crops.max() > 1 if packed else (crops == 1).all()


def test_echoing_keeps_every_batch_and_adds_repeats():
    heard = list(echoed(range(100), 2.5))
    assert (len(heard), set(heard)) == (250, set(range(100)))


def test_the_listed_share_of_texts_comes_from_the_word_list(tmp_path, random):
    (path := tmp_path / "names.txt").write_text("Zzyzxville\n")
    usual, listed = (
        np.mean(["zzyzxville" in text(random).lower() for _ in range(4000)])
        for text in (MapText([path]), MapText([path], listed_share=0.4))
    )
    assert listed == pytest.approx(0.4 + 0.6 * usual, abs=0.03)
