"""MapText, PAGE and ALTO: outlines on a whole image."""

import json

import numpy as np
import pytest
from PIL import Image

from kerasocr import InputError, Item, Page
from kerasocr.collection import result_files
from kerasocr.labels import load_examples

PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{version}">
<Page imageFilename="{image}" imageWidth="300" imageHeight="200"><TextRegion id="r">{lines}
<TextEquiv><Unicode>the whole region</Unicode></TextEquiv></TextRegion></Page></PcGts>"""
ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v{version}#">
<Description><MeasurementUnit>pixel</MeasurementUnit>{description}</Description>
<Layout><Page WIDTH="300" HEIGHT="200" PHYSICAL_IMG_NR="{number}"><PrintSpace><TextBlock>{lines}
</TextBlock></PrintSpace></Page></Layout></alto>"""
ROW = "20,20 20,50 140,50 140,20"


def page(lines, image="scan.png", version="2019-07-15"):
    return PAGE.format(lines=lines, image=image, version=version)


def shape(tag, points, text, inner=""):
    reading = f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv>"
    return f'<{tag} id="l7"><Coords points="{points}"/>{inner}{reading}</{tag}>'


@pytest.fixture
def scan(tmp_path, stamp):
    """A row, and a column whose characters stand upright."""
    image = np.full((200, 300), 255, np.uint8)
    stamp(image, 20, 20, 120, 30)
    stamp(image, 240, 20, 30, 150)
    Image.fromarray(image).save(tmp_path / "scan.png")
    return tmp_path / "scan.png"


@pytest.fixture
def load(tmp_path):
    def load(content, unit="line", name="scan.xml"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
        return load_examples([path], unit)

    return load


@pytest.fixture
def load_words(tmp_path, load):
    def load_words(image, *words):
        Image.fromarray(image).save(tmp_path / "sheet.png")
        record = {"image": "sheet.png", "groups": [list(words)]}
        return load(json.dumps([record]), "word", "words.json")

    return load_words


def test_escriptorium_alto(scan, load, is_upright):
    lines = """
    <TextLine ID="a" BASELINE="20 45 140 44" HPOS="20" VPOS="20" WIDTH="120" HEIGHT="30">
      <Shape><Polygon POINTS="20 45 21 20 80 22 140 20 140 44 138 50 70 48 20 50"/></Shape>
      <String CONTENT="か\u3099っこう &amp; A" HPOS="20" VPOS="20" WIDTH="120" HEIGHT="30"/>
    </TextLine>
    <TextLine ID="b" BASELINE="255 20 255 170">
      <Shape><Polygon POINTS="255 20 240 21 240 170 270 170 269 90 270 20"/></Shape>
      <String CONTENT="春はあけぼの"/></TextLine>
    <TextLine ID="c" HPOS="20" VPOS="90" WIDTH="99" HEIGHT="30"><String CONTENT=""/></TextLine>
    <TextLine ID="d" BASELINE="20 150 99 150"><String CONTENT="not masked yet"/></TextLine>"""
    source = "<sourceImageInformation><fileName>scan.png</fileName></sourceImageInformation>"
    row, column = load(
        ALTO.format(version=4, description=source, number=0, lines=lines), name="x.xml"
    )
    assert (row.text, column.text) == ("がっこう & A", "春はあけぼの")
    assert row.name.endswith("x.xml, line a")
    assert is_upright(row.image) and is_upright(column.image)
    assert column.image.shape == pytest.approx((168, 33), abs=2)


@pytest.mark.parametrize("unit", ["line", "word"])
def test_a_transkribus_export_in_both_formats(scan, tmp_path, load, is_upright, unit):
    words = """<TextLine BASELINE="45" HPOS="20" VPOS="20" WIDTH="120" HEIGHT="30">
      <String CONTENT="Lake" HPOS="0" VPOS="20" WIDTH="99" HEIGHT="30"/><SP/>
      <String CONTENT="Su" HPOS="60" VPOS="20" WIDTH="99" HEIGHT="30"/><HYP CONTENT="-"/>
    </TextLine>"""
    software = "<OCRProcessing><softwareName>Transkribus</softwareName></OCRProcessing>"
    alto = ALTO.format(version=2, description=software, number=12, lines=words)
    line = shape("TextLine", ROW, "Lake Su-", '<Baseline points="20,45 140,45"/>')
    (tmp_path / "mets.xml").write_text("<mets/>")
    for examples in (
        load(alto, unit, "alto/scan.xml"),
        load(page(line, "as uploaded.tif", "2013-07-15"), unit, "page/scan.xml"),
        load_examples([tmp_path], unit),
    ):
        assert [(e.text, is_upright(e.image)) for e in examples] == [("Lake Su-", True)]


def test_the_unit_chooses_between_words_and_lines(scan, load, caplog):
    words = shape("Word", "20,20 80,20 80,50 20,50", "東京") + shape(
        "Word", "80,20 140,20 140,50 80,50", "都"
    )
    for text in ("東京都", ""):
        line = page(shape("TextLine", ROW, text, words))
        assert [e.text for e in load(line, "line")] == ["東京都"]
        assert [(e.text, e.image[8, 30]) for e in load(line, "word")] == [("東京", 0), ("都", 60)]
    corrected = page(shape("TextLine", ROW, "東京府", words) + shape("TextLine", ROW, "京"))
    assert [e.text for e in load(corrected, "word")] == ["京"]
    assert "1 lines whose words do not spell their text" in caplog.text


def test_a_line_whose_words_have_no_outlines_is_taken_whole(scan, load, is_upright):
    alto_line = """<TextLine HPOS="20" VPOS="20" WIDTH="120" HEIGHT="30">
      <String CONTENT="Lake"/><SP/><String CONTENT="Erie"/></TextLine>"""
    words = shape("Word", "", "Lake") + shape("Word", "", "Erie")
    for content in (
        ALTO.format(version=4, description="", number=1, lines=alto_line),
        page(shape("TextLine", ROW, "Lake Erie", words)),
    ):
        examples = load(content, "word")
        assert [(e.text, is_upright(e.image)) for e in examples] == [("Lake Erie", True)]


def test_the_first_of_several_readings_counts(scan, load):
    readings = "".join(
        f'<TextEquiv index="{n}"><Unicode>{n}</Unicode></TextEquiv>' for n in (10, 2)
    )
    assert load(page(f'<TextLine><Coords points="{ROW}"/>{readings}</TextLine>'))[0].text == "2"


def test_a_baseline_turns_a_marginal_note_upright(tmp_path, load, stamp, is_upright):
    image = np.full((200, 300), 255, np.uint8)
    stamp(image, 20, 20, 150, 30, turns=1)
    Image.fromarray(image).save(tmp_path / "scan.png")
    line = shape(
        "TextLine", "20,20 50,20 50,170 20,170", "note", '<Baseline points="45,170 45,20"/>'
    )
    assert is_upright(load(page(line))[0].image)


def test_a_resized_image_is_followed_and_a_turned_one_refused(scan, load, is_upright):
    line = page(shape("TextLine", ROW, "Lake"))
    Image.open(scan).resize((600, 400), Image.Resampling.NEAREST).save(scan)
    assert is_upright(load(line)[0].image)
    Image.open(scan).rotate(90, expand=True).save(scan)
    with pytest.raises(InputError, match="400 x 600 pixels, but was labelled at 300 x 200"):
        load(line)


@pytest.mark.parametrize("format", ["page", "alto"])
@pytest.mark.parametrize("unit", ["word", "line"])
def test_our_own_results_read_back(tmp_path, monkeypatch, stamp, is_upright, format, unit):
    monkeypatch.chdir(tmp_path)
    blank, image = np.full((2, 200, 300), 255, np.uint8)
    row = Item("Lake", 0.5, stamp(image, 20, 20, 120, 30))
    if unit == "word":
        other = Item("Erie", 0.5, stamp(image, 240, 20, 150, 30, turns=1))
    else:
        corners = stamp(image, 240, 20, 30, 150)
        other = Item("Erie", 0.5, corners[1:] + corners[:1], group=1, vertical=True)
    Image.fromarray(blank).save("book.tif", save_all=True, append_images=[Image.fromarray(image)])
    pages = [
        Page("book.tif", 300, 200, items, unit, n) for n, items in [(1, ()), (2, (row, other))]
    ]
    result_files.save(pages, tmp_path / "out", "book", format, {})
    monkeypatch.chdir(tmp_path / "out")
    examples = load_examples([tmp_path / "out"], unit)
    assert [(e.text, is_upright(e.image)) for e in examples] == [("Lake", True), ("Erie", True)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (page(shape("TextLine", ROW, "A"), "lost.jpg"), "lost.jpg: No such file"),
        (page(shape("TextLine", "1,2 3", "A")), "not PAGE or ALTO"),
        (page(shape("TextLine", "400,0 500,0 500,9", "A"), "scan.png"), "too small to hold"),
        (page(shape("TextLine", ROW, "")), "nothing is transcribed"),
        (page("")[:-9], "not PAGE or ALTO.*line 3"),
        ("<mets/>", "give its folder"),
    ],
)
def test_bad_xml_is_refused_with_the_cause(scan, load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content, name="other.xml")


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize(
    ("text", "width", "order"),
    [("I", 20, "0123"), ("Lake", 80, "0123"), ("Lake", 80, "3210")],
)
def test_a_word_starts_where_its_outline_does(
    load_words, stamp, is_upright, turns, text, width, order
):
    image = np.full((200, 300), 255, np.uint8)
    level = [{"vertices": stamp(image, 150, 30 * n, 80, 20), "text": "Ohio"} for n in range(5)]
    corners = stamp(image, 20, 20, width, 30, turns)
    examples = load_words(
        image, {"vertices": [corners[int(i)] for i in order], "text": text}, *level
    )
    assert [is_upright(example.image) for example in examples] == [True] * 6


def test_outlines_that_start_anywhere_are_read_to_the_right(load_words, stamp, is_upright):
    image = np.full((200, 300), 255, np.uint8)
    boxes = [stamp(image, 20, 40 * n, 80, 20) for n in range(4)]
    words = [{"vertices": box[n:] + box[:n], "text": "Ohio"} for n, box in enumerate(boxes)]
    assert [is_upright(example.image) for example in load_words(image, *words)] == [True] * 4


def test_doubtful_words_are_left_out(load_words, caplog):
    level, tall = ([(0, 0), (x, 0), (x, y), (0, y)] for x, y in [(40, 10), (10, 40)])
    words = [
        {"vertices": level, "text": "Lake", "illegible": False, "truncated": False},
        {"vertices": level, "text": "Supe", "truncated": True},
        {"vertices": level, "text": "###", "illegible": True},
        {"vertices": level, "text": None},
        {"vertices": tall, "text": "Ohio"},
    ]
    assert [e.text for e in load_words(np.zeros((50, 50), np.uint8), *words)] == ["Lake"]
    assert "1 words in upright boxes, which could read up or down" in caplog.text


@pytest.mark.parametrize("content", ["[", "3", "{}", '[{"image": "a.png", "groups": [[{}]]}]'])
def test_bad_json_is_refused(load, content):
    with pytest.raises(InputError, match="not MapText JSON"):
        load(content, name="words.json")


def test_eval_scores_a_page_against_its_xml(cli, tmp_path, letter):
    sheet, word = Image.new("L", (300, 200), 235), letter("Boston")
    sheet.paste(word, (50, 50))
    sheet.resize((450, 300)).save(tmp_path / "scan.png")
    right, bottom = 50 + word.width, 50 + word.height
    line = shape("TextLine", f"50,50 {right},50 {right},{bottom} 50,{bottom}", "Boston")
    (tmp_path / "scan.xml").write_text(page(line))
    status, out, _ = cli("eval", tmp_path)
    assert (status, out.splitlines()[-1].split()[:4]) == (0, ["all", "1", "100.00%", "100.00%"])
