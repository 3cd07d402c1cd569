"""The text of lines on forms: which of it is printed, and which is written by hand."""

from dataclasses import dataclass

from kerasocr.data_gen.handwriting import form_text
from kerasocr.data_gen.handwriting.text import JapaneseText, tidy
from kerasocr.data_gen.rng import Rng


@dataclass(frozen=True)
class Run:
    text: str
    printed: bool = False


@dataclass(frozen=True)
class Entry:
    """A line of a form."""

    runs: tuple[Run, ...]
    in_cells: bool = False  # whether each character stands in a cell of its own

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


def choose_entry(random: Rng, source: JapaneseText, length: int) -> Entry:
    """An entry of at least one character and at most `length`, all in the source's alphabet."""
    kind = random.weighted({_printed: 3, _captioned: 2, _with_units: 2, _in_cells: 3})
    entry, runs, room = kind(random, source, length), [], length
    for run in entry.runs:
        if text := tidy(source.writable(run.text)[:room]):
            runs.append(Run(text, run.printed))
            room -= len(text)
    return Entry(tuple(runs) or (Run(source(random, length)),), entry.in_cells)


def _printed(random: Rng, source: JapaneseText, length: int) -> Entry:
    return Entry((Run(source(random, length), printed=True),))


def _captioned(random: Rng, source: JapaneseText, length: int) -> Entry:
    captions = {
        source.fields.name: "氏名 お名前 名前 担当者 署名 保護者",
        source.fields.reading: "フリガナ ふりがな",
        source.fields.address: "住所 ご住所 現住所 所在地",
        source.fields.e_mail: "メール E-mail",
        form_text.phone_number: "電話 電話番号 連絡先 携帯 FAX",
        form_text.date: "日付 生年月日 記入日",
        form_text.amount: "金額 合計 数量",
        form_text.code: "番号 No. 会員番号",
        form_text.short_answer: "(1) (2) (3) 問1 問2 答 年齢",
    }
    answer = random.choice(list(captions))
    caption = random.choice(captions[answer].split()) + random.choice(("", "", ":"))
    return Entry((Run(caption, printed=True), Run(answer(random))))


def _with_units(random: Rng, source: JapaneseText, length: int) -> Entry:
    """Numbers written into the gaps of a printed text, such as 令和 年 月 日."""
    month, day = (random.randint(1, 12), "月"), (random.randint(1, 31), "日")
    era = random.choice(("令和", "平成", "昭和"))
    blanks = [
        (era, [(random.randint(1, 64), "年"), month, day]),
        ("", [(random.randint(1920, 2050), "年"), month, day]),
        ("", [month, day]),
        ("", [(random.randrange(24), "時"), (random.randrange(60), "分")]),
        (
            "",
            [
                (random.randint(1, 6), "年"),
                (random.randint(1, 9), "組"),
                (random.randint(1, 45), "番"),
            ],
        ),
        ("", [(int(random.log_uniform((1, 1e5))), random.choice("円円歳名点個"))]),
    ]
    opening, numbers = random.choice(blanks)
    runs = [Run(opening, printed=True)]
    for number, unit in numbers:
        runs += Run(str(number)), Run(unit, printed=True)
    return Entry(tuple(runs))


def _in_cells(random: Rng, source: JapaneseText, length: int) -> Entry:
    texts = {
        form_text.digits(random, random.randint(1, 10)): 5.0,
        form_text.postal_code(random).removeprefix("〒"): 1.0,
        form_text.digits(random, 7): 2.0,
        form_text.code(random): 1.0,
        source.fields.reading(random): 1.5,
    }
    return Entry((Run(random.weighted(texts)),), in_cells=True)
