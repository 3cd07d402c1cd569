"""Label tables and .gt.txt files."""

import csv
import random
import unicodedata

import pytest
from PIL import Image

from kerasocr import InputError
from kerasocr.labels import label_line, load_examples, read_labels


def loaded(*paths, **options):
    return [(e.image[0, 0], e.text) for e in load_examples(paths, "line", **options)]


@pytest.mark.parametrize(
    "content",
    [
        'sub/a.png\t"O\nb.png\tが, 1\n',
        '\ufeffsub/a.png\t"O\r\n\r\n\ufeffb.png\tか\u3099,\u200b\xa0１\r\n',
        'image\ttext\nsub\\a.png\t"""O"\t\n\t\nimage\ttext\nb.png\tが, 1',
        'sub/a.png,"""O"\rb.png, "が, 1" \r',
        'Atlas, 1880\n\nファイル;文字\nsub/a.png;"""O"\n;\nb.png;が, 1\n',
        'id,Text,path,by\n1,"""O",sub/a.png,me\n2,"が, 1",b.png,\n',
        '"O\tsub/a.png\nが, 1\tb.png\n',
    ],
)
def test_tables_read_as_people_save_them(tmp_path, content):
    (path := tmp_path / "labels.txt").write_bytes(content.encode())
    assert [(label.image, label.text) for label in read_labels(path)] == [
        (tmp_path / "sub" / "a.png", '"O'),
        (tmp_path / "b.png", "が, 1"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_any_text_survives_our_writer_and_a_spreadsheet_s(tmp_path, seed):
    rng = random.Random(seed)
    texts = [" ".join("".join(rng.choices('aが""\',;\\= ', k=n)).split()) for n in range(12)]
    rows = [(f"{n} ガ.png", text) for n, text in enumerate(texts)]
    ours, theirs = tmp_path / "labels.tsv", tmp_path / "labels.csv"
    ours.write_text("".join(label_line(*row) for row in rows), "utf-8")
    with theirs.open("w", encoding=rng.choice(["utf-8", "utf-8-sig"]), newline="") as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        writer = csv.writer(file, delimiter=rng.choice("\t,;"), quoting=quoting)
        writer.writerows([("file", "label")] * rng.randrange(2) + rows)
    for path in (ours, theirs):
        assert [(label.image.name, label.text) for label in read_labels(path)] == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a.png\tLake\nb.png Erie", "line 2: expected a path, one tab"),
        (b"a.png,Lake, Erie", "line 1: has more than.*in quotes"),
        (b"a.png\tLake\t0.9", 'line 1: has more than.*"text"'),
        (b'a.png,"O\nb.png,O"', "line 1: a quote does not close"),
        (b"image,text,label\na.png,Lake,water", "line 1: more than one column"),
        ("a.png\tあ".encode("cp932"), "not UTF-8.*--encoding"),
        ("a.png\tあ".encode("utf-16"), "not UTF-8.*--encoding"),
        ("a.png\tCaf\ufffd".encode(), "line 1.*garbled"),
        (b"0001\tLake", "no labels.*extension"),
        (b"\n", "no labels"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "labels.tsv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_labels(path)


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_another_encoding_can_be_named(tmp_path, swatch, encoding):
    swatch("表.png", 7)
    (path := tmp_path / "labels.csv").write_text("表.png,ｶﾞｽ\n", encoding)
    assert loaded(path, encoding=encoding) == [(7, "ガス")]
    with pytest.raises(InputError, match="shift-jiss: not a known encoding"):
        loaded(path, encoding="shift-jiss")


@pytest.mark.parametrize(("listed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_file_names_match_whether_or_not_their_kana_are_composed(tmp_path, swatch, listed, stored):
    swatch("パン/" + unicodedata.normalize(stored, "が.png"), 7)
    (tmp_path / "labels.tsv").write_text(unicodedata.normalize(listed, "パン\\が.png\tが"), "utf-8")
    (pair := tmp_path / "パン" / unicodedata.normalize(listed, "が.gt.txt")).write_text(
        "が", "utf-8"
    )
    assert loaded(tmp_path / "labels.tsv") == loaded(pair) == [(7, "が")]


def test_a_folder_of_images_with_their_texts(tmp_path, swatch, caplog):
    names = "a.v2.tif", "b.png", "c.bin.png", "c.nrm.png", "sub/d.PNG", "todo.png", "alone.png"
    for grey, name in enumerate(names):
        swatch(name, grey)
    texts = {
        "a.v2": "\ufeffA\r\n",
        "b.png": "B",
        "c": "C\n\n",
        "sub/d": "D",
        "todo": "",
        "._b": "x",
    }
    for name, text in texts.items():
        (tmp_path / f"{name}.gt.txt").write_bytes(text.encode())
    assert loaded(tmp_path) == [(0, "A"), (1, "B"), (3, "C"), (4, "D")]
    assert "left out 1 images with an empty text" in caplog.text


@pytest.mark.parametrize(
    ("images", "text", "cause"),
    [
        (["a.png", "a.jpg"], "A", "text of a.jpg or of a.png"),
        (["a.png"], "A\nB", "several lines"),
        ([], "A", "a.png: No such file"),
        (["a.png"], "", "nothing is transcribed"),
    ],
)
def test_a_doubtful_pair_is_refused(tmp_path, swatch, images, text, cause):
    for name in images:
        swatch(name)
    (tmp_path / "a.gt.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        loaded(tmp_path)


def test_bad_images_are_listed_together(tmp_path, swatch):
    swatch("good.png")
    (tmp_path / "cut.png").write_bytes(swatch("whole.png").read_bytes()[:-25])
    page = Image.new("L", (9, 9))
    page.save(tmp_path / "book.tif", save_all=True, append_images=[page])
    names = "good.png", "cut.png", "book.tif", *(f"{n}.png" for n in range(23))
    (path := tmp_path / "labels.tsv").write_text("".join(label_line(name, "A") for name in names))
    with pytest.raises(InputError) as raised:
        loaded(path)
    title, cut, book, *missing, rest = str(raised.value).splitlines()
    assert (title, len(missing), rest) == ("25 images cannot be used:", 18, "  and 5 more")
    assert "line 2" in cut and "damaged" in cut and "several pages" in book


def test_an_image_counts_once_and_has_one_text(tmp_path, swatch):
    swatch("a.png", 7)
    (path := tmp_path / "labels.tsv").write_text("a.png\tLake\n./a.png\tLake\n")
    assert loaded(path, tmp_path) == [(7, "Lake")]
    (tmp_path / "a.gt.txt").write_text("Lane")
    with pytest.raises(InputError, match=r'"Lane", but .*line 1 reads "Lake"'):
        loaded(tmp_path)


@pytest.mark.parametrize(
    ("name", "advice"), [("x.zip", "unpack"), ("x.xlsx", "CSV"), (".", "holds no")]
)
def test_other_files_get_advice(tmp_path, name, advice):
    with pytest.raises(InputError, match=advice):
        loaded(tmp_path / name)


def test_eval_takes_the_same_sources(cli, tmp_path, letter):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        letter("Boston").save(tmp_path / folder / "word.png")
    (tmp_path / "a" / "word.gt.txt").write_text("Boston", "utf-16")
    (tmp_path / "b" / "words.csv").write_text("word.png,Austin", "utf-16")
    sources = tmp_path / "a", tmp_path / "b" / "words.csv"
    status, out, _ = cli("eval", *sources, "--encoding", "utf-16")
    assert status == 0
    assert [line.split()[2] for line in out.splitlines()[1:]] == ["100.00%", "0.00%", "50.00%"]


def test_a_first_label_without_its_tab_is_not_dropped_in_silence(tmp_path, caplog):
    (table := tmp_path / "labels.tsv").write_text("a.png Lake\nb.png\tRiver\n")
    assert [label.text for label in read_labels(table)] == ["River"]
    assert "line 1" in caplog.text
