import cv2
import numpy as np
import pytest
from PIL import Image

from kerasocr.forms import postal
from kerasocr.forms.constraint import Constraint
from kerasocr.forms.decode import Look, Ranking, certain, joined
from kerasocr.forms.digits import digit_lattice
from kerasocr.forms.kinds import standard_value
from kerasocr.forms.template import Field


def ranking(*frames, **keys):
    """Decode a field from frames, each a text that is certain or {character: probability}."""
    choices = [
        choice
        for frame in frames
        for choice in ([frame] if isinstance(frame, dict) else ({c: 1} for c in frame))
    ]
    lattice = joined({0: [(c, np.log(p)) for c, p in choice.items()]} for choice in choices)
    return Ranking([Look(lattice)], Constraint(Field("a", (0, 0, 1, 1), **keys)), None)


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("date", "昭和63年1月25日", "1988-01-25"),
        ("date", "令和元年5月1日", "2019-05-01"),
        ("date", "H31.4.30", "2019-04-30"),
        ("date", "２０２４/2/29", "2024-02-29"),
        ("date", "19880125", "1988-01-25"),
        ("date", "2023年2月29日", None),
        ("date", "昭和70年1月1日", None),
        ("date", "令和0年1月1日", None),
        ("date", "63年1月25日", None),
        ("number", "¥12,000-", "12000"),
        ("number", "△0.5", "-0.5"),
        ("number", "12,00", None),
        ("postal_code", "〒1000001", "100-0001"),
        ("phone", "03(1234)5678", "0312345678"),
        ("phone", "03-1234-567", None),
        ("text", "12", None),
    ],
)
def test_standard_values(kind, text, value):
    assert standard_value(kind, text) == value


@pytest.mark.parametrize(
    ("frames", "keys", "text"),
    [
        (["2024年2月", {"3": 0.6, "2": 0.4}, "0日"], {"kind": "date"}, "2024年2月20日"),
        (["100-000", {"": 0.6, "1": 0.4}], {"kind": "postal_code"}, "100-0001"),
        (["A", {"8": 0.6, "B": 0.4}, "12"], {"pattern": r"[A-Z]{2}\d\d"}, "AB12"),
        ([{"犬": 0.6, "大": 0.4}, "阪"], {"lexicon": ("大阪", "東京")}, "大阪"),
        (["ヤマ", {"万": 0.6, "ガ": 0.4}], {"kind": "kana"}, "ヤマガ"),
    ],
)
def test_the_constraint_decides_between_close_readings(frames, keys, text):
    assert ranking(*frames).item().text != text
    item = ranking(*frames, **keys).item()
    assert (item.text, item.confidence > 0.9) == (text, True)


@pytest.mark.parametrize(("cells", "sure"), [(2, False), (3, True)])
def test_more_characters_than_filled_cells_are_reported_but_doubted(cells, sure):
    looks, field = [Look(certain("A12"))], Field("a", (0, 0, 1, 1))
    item = Ranking(looks, Constraint(field), None, room=cells).item()
    assert (item.text, item.confidence >= 0.9) == ("A12", sure)


@pytest.mark.parametrize("rival", [1e-1, 1e-2, 1e-3, 1e-5])
def test_a_plain_misfit_never_becomes_a_sure_valid_value(rival):
    item = ranking("2024年2月", {"3": 1 - rival, "2": rival}, "0日", kind="date").item()
    assert item.confidence < 0.9
    assert item.text == "2024年2月30日" or rival >= 1e-2


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("不明です", {"type": "number"}),
        ("090-12345", {"type": "postal_code"}),
        ("山田太郎", {"type": "kana"}),
        ("京都府", {"lexicon": ["東京都", "大阪府"]}),
    ],
)
def test_writing_of_another_type_is_reported_as_written(paper, write, text, keys):
    scan = paper.blank()
    paper.put(scan, write(text), 350, 190)
    (item,) = paper.read(scan, keys, image="blank.png")
    assert (item.text, item.confidence < 0.5) == (text, True)


@pytest.mark.parametrize("text", ["1/2", "3/4"])
def test_a_slash_never_becomes_a_sure_digit(paper, write, text):
    scan = paper.blank()
    paper.put(scan, write(text), 400, 190)
    assert paper.read(scan, {"type": "number"}, image="blank.png")[0].confidence < 0.9


def test_a_code_and_its_address_correct_each_other():
    code = ranking("100-000", {"7": 0.7, "1": 0.3}, kind="postal_code")
    address = ranking("東京都千代田区千代", {"由": 0.7, "田": 0.3}, "1-1", kind="address")
    items = postal.cross_check(code, address, 1)
    assert [item.text for item in items] == ["100-0001", "東京都千代田区千代田1-1"]
    assert min(item.confidence for item in items) > 0.9


@pytest.mark.parametrize(
    ("address", "agrees"),
    [("横浜市中区山下町1", True), ("中区山下町1", True), ("大阪市北区梅田1", False)],
)
def test_a_code_and_an_address_of_different_places_are_both_doubtful(address, agrees):
    pair = ranking("231-0023", kind="postal_code"), ranking(address, kind="address")
    items = postal.cross_check(*pair, 1)
    assert [(i.text, i.confidence > 0.9) for i in items] == [
        ("231-0023", agrees),
        (address, agrees),
    ]


@pytest.mark.parametrize("era", ["printed", "fixed", "chosen"])
def test_a_date_is_read_round_its_printed_units(paper, write, tmp_path, era):
    from kerasocr.data_gen.handwriting.printing import Press, load_typefaces

    blank, press = paper.blank(), Press(load_typefaces()[0], 1, 0, 255, False)
    for text, left in [("年", 560), ("月", 700), ("日", 850), ("平成", 335)][
        : 3 + (era == "printed")
    ]:
        paper.put(
            blank, cv2.resize(~press.set(text)[1], None, None, 0.6, 0.6, cv2.INTER_AREA), left, 200
        )
    Image.fromarray(blank).save(tmp_path / "blank.png")
    for text, left in ("12", 460), ("3", 620), ("25", 750):
        paper.put(blank, write(text), left, 190)
    cv2.circle(blank, (465, 365), 24, 0, 2)
    eras = {"type": "choice", "options": {"S": [350, 350, 30, 30], "H": [450, 350, 30, 30]}}
    keys = {"printed": {}, "fixed": {"era": "平成"}, "chosen": {"era": "f2"}}[era]
    date, _ = paper.read(blank, {"type": "date"} | keys, eras, image="blank.png")
    assert (date.text[-8:], date.value) == ("12年3月25日", "2000-03-25")


@pytest.mark.parametrize("colour", [(220, 20, 30), (120, 200, 240), (0, 0, 0)])
@pytest.mark.parametrize("text", ["1000001", "47     ", "47    1"])
def test_separate_boxes_of_any_colour_are_read_as_cells(paper, write, colour, text):
    scan = np.full((160, 620, 3), 255, np.uint8)
    for i, digit in enumerate(text):
        left = 30 + 76 * i + 10 * (i > 2)
        cv2.rectangle(scan, (left, 40, 66, 76), colour, 3)
        if digit != " ":
            paper.put(scan, write(digit)[..., None], left + 12, 54)
    cv2.line(scan, (248, 78), (268, 78), colour, 3)
    kind = "number" if " " in text else "postal_code"
    (item,) = paper.read(scan, {"type": kind, "box": [24, 32, 546, 92]})
    assert item.text == {"1000001": "100-0001", "47     ": "47", "47    1": "47 1"}[text]
    assert (item.confidence > 0.5) == (" " not in item.text)


def test_commas_between_kana_are_kept(paper, write):
    scan = paper.blank()
    for text, left in ("ア", 350), ("ウ", 420), ("オ", 490):
        paper.put(scan, write(text), left, 190)
    for left in 402, 472:
        cv2.line(scan, (left + 4, 226), (left, 237), 0, 2)
    assert paper.read(scan, {"charset": "アイウエオ,"}, image="blank.png")[0].text == "ア,ウ,オ"


@pytest.mark.parametrize(("row", "is_point"), [(36, True), (18, False)])
def test_only_a_dot_on_the_baseline_is_plainly_a_decimal_point(row, is_point):
    line = np.zeros((40, 100), np.uint8)
    for left in 15, 80:
        cv2.ellipse(line, (left, 20), (11, 18), 0, 0, 360, 255, 3)
    cv2.circle(line, (47, row), 2, 255, cv2.FILLED)
    looks = [Look(digit_lattice([line], set(), "00"))]
    scores = Ranking(looks, Constraint(Field("a", (0, 0, 1, 1), "number")), None).scores()
    assert (scores["0.0"] > scores["00"] - 0.1) == is_point


@pytest.mark.parametrize("length", [40, 500])
def test_a_dash_for_no_amount_is_not_the_digit_one(paper, length):
    scan = cv2.line(paper.blank(), (400, 215), (400 + length, 215), 0, 2)
    assert paper.read(scan, {"type": "number"}, image="blank.png")[0].text == "-"
