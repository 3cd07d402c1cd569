"""What people write in forms: names, addresses, dates, prices, numbers and codes."""

import string
from collections.abc import Callable

from kerasocr.data_gen.handwriting.alphabet import CIRCLED, GREEK
from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Dice

_UNITS = """
    円 円 個 名 人 回 歳 件 枚 本 点 時間 分 秒 % % ℃ ° g kg mg m cm mm km mL L V A W Hz kHz Ω
""".split()
_NUMERALS = str.maketrans(string.digits, "○一二三四五六七八九")
_CHOICES = (
    "アイウエオ",
    "アイウエオカキクケコ",
    "あいうえお",
    "ABCDE",
    "abcde",
    "123456",
    CIRCLED[:6],
)
_DOMAINS = "gmail.com yahoo.co.jp icloud.com docomo.ne.jp ezweb.ne.jp outlook.jp".split()
_SYLLABLES = [
    *(consonant + vowel for consonant in ("", *"kmnr") for vowel in "aiueo"),
    *"sa shi su se so ta chi tsu te to ha hi fu ho ya yu yo wa da de do ga go ji zu ba n".split(),
]
_VARIANTS = str.maketrans(
    "高崎徳浜柳桑瀬頼緒薫黒寛昇沢辺斉島", "髙﨑德濵栁桒瀨賴緖薰黑寬曻澤邊齋嶋"
)


def digits(dice: Dice, count: int) -> str:
    return "".join(dice.choices(string.digits, k=count))


def phone_number(dice: Dice) -> str:
    area = dice.choice(("090", "080", "070", "03", "06", "0120", "0" + digits(dice, 2)))
    form = dice.choice(("{}-{}-{}", "{}-{}-{}", "{}({}){}", "{}{}{}", "TEL {}-{}-{}"))
    return form.format(area, digits(dice, dice.randint(3, 4)), digits(dice, 4))


def postal_code(dice: Dice) -> str:
    return f"{dice.choice(('〒', ''))}{digits(dice, 3)}-{digits(dice, 4)}"


def date(dice: Dice) -> str:
    year, month, day = dice.randint(1900, 2050), dice.randint(1, 12), dice.randint(1, 31)
    era = f"{dice.choice(('令和', '平成', '昭和', 'R', 'H'))}{dice.randint(1, 40)}"
    time = f"{dice.randrange(24)}:{dice.randrange(60):02}"
    forms = [f"{year}年{month}月{day}日", f"{era}年{month}月{day}日", f"{year}/{month}/{day}", time]
    forms += [f"{year}.{month}.{day}", f"{month}/{day}({dice.choice('月火水木金土日')}){time}〜"]
    return dice.choice(forms)


def amount(dice: Dice) -> str:
    value = int(dice.log_span((1, 1e6)))
    number = dice.choice((f"{value:,}", str(value), f"{value % 1000 / dice.choice((10, 100))}"))
    return f"¥{value:,}" if dice.chance(0.12) else number + dice.choice(_UNITS)


def kanji_number(dice: Dice) -> str:
    """A number, a date or a house number in kanji numerals, as columns and formal papers have."""
    a, b, c = (_spelt(dice, dice.randint(1, top)) for top in (12, 31, 99))
    places = digits(dice, dice.randint(2, 4)).translate(_NUMERALS)
    forms = [
        f"{a}月{b}日",
        f"{c}年{a}月",
        f"{a}丁目{b}番{c}号",
        f"{a}ノ{b}",
        f"{a}-{b}-{c}",
        places,
    ]
    forms += [f"{c}{dice.choice('百千万')}円", f"第{c}{dice.choice('回条号章')}", f"金{c}万円也"]
    return dice.choice(forms)


def _spelt(dice: Dice, number: int) -> str:
    """A number below 100, as 二十五 or as 二五."""
    if number < 10 or dice.chance(0.3):
        return str(number).translate(_NUMERALS)
    tens, ones = (str(digit).translate(_NUMERALS) for digit in divmod(number, 10))
    return f"{tens.replace('一', '')}十{ones.replace('○', '')}"


def short_answer(dice: Dice) -> str:
    """What fills a small box: a number, a letter, or a list of choices such as ア、イ、ウ."""
    if dice.chance(0.45):
        number = int(dice.log_span((1, 1000)))
        return str(dice.choice((number, number, 10 * (number % 10), number / 10)))
    choices = dice.choice(_CHOICES)
    chosen = dice.sample(choices, dice.weighted({1: 4, 2: 2, 3: 2, 4: 1}))
    return dice.choice("、、、,,・→").join(sorted(chosen) if dice.chance(0.6) else chosen)


def code(dice: Dice) -> str:
    pools = (
        string.digits,
        string.digits,
        string.ascii_uppercase,
        string.ascii_uppercase + string.digits,
    )
    parts = [
        dice.choices(dice.choice(pools), k=dice.randint(1, 5)) for _ in range(dice.randint(1, 3))
    ]
    return dice.choice(("-", "")).join(map("".join, parts))


def symbol(dice: Dice) -> str:
    """The name of a variable, a grade or a part."""
    letter = dice.choice(
        dice.weighted({string.ascii_uppercase: 5, string.ascii_lowercase: 3, GREEK: 1})
    )
    return letter + dice.choice(
        ("", "", *dice.choices("0112234", k=2), dice.choice(string.ascii_letters))
    )


def formula(dice: Dice) -> str:
    def term() -> str:
        return (
            symbol(dice)
            if dice.chance(0.55)
            else f"{dice.randrange(1000) / dice.choice((1, 10, 100)):g}"
        )

    forms = [
        "{}={}/{}",
        "{}+{}={}",
        "{}×{}-{}",
        "({}±{})",
        "{}≒{}",
        "{}({})",
        "{}<{}",
        "{}[{}]",
        "{}",
        "{}",
    ]
    return dice.choice(forms).format(term(), term(), term())


def numbering(dice: Dice) -> str:
    a, b = dice.randint(1, 15), dice.randint(1, 9)
    return dice.choice(
        (f"({a})", f"{a}.", f"{b}.{a}", dice.choice(CIRCLED), "・", "→", f"図{a}-{b}")
    )


class FormFields:
    def __init__(self) -> None:
        lists = load_lines(
            ASSETS / "japanese_text.npz", "family", "given", "readings", "towns", "english"
        )
        self._family, self._given, self._readings, self._towns, self._english = lists
        self._kinds: dict[Callable[[Dice], str], float] = {
            self.name: 4, self.reading: 1.5, self.address: 4, self.latin: 4, self.e_mail: 1.5,
            phone_number: 1.5, postal_code: 1, date: 2, amount: 2, code: 2, formula: 1,
            kanji_number: 1.5,
        }  # fmt: skip

    def __call__(self, dice: Dice) -> str:
        return dice.weighted(self._kinds)(dice)

    def name(self, dice: Dice) -> str:
        family = dice.choice(self._family)
        family = family.translate(_VARIANTS) if dice.chance(0.2) else family
        return family + dice.choice(self._given)

    def reading(self, dice: Dice) -> str:
        return dice.choice(self._readings) + dice.choice(self._readings)

    def address(self, dice: Dice) -> str:
        form = dice.choice(("{}-{}-{}", "{}丁目{}番{}号", "{1}-{2}", "{1}{2}番地"))
        lot = form.format(dice.randint(1, 9), dice.randint(1, 40), dice.randint(1, 30))
        return dice.choice(self._towns) + lot

    def latin(self, dice: Dice) -> str:
        if dice.chance(0.25):
            return "".join(dice.choices(string.ascii_uppercase, k=dice.randint(2, 4)))
        words = " ".join(dice.choices(self._english, k=dice.weighted({1: 5, 2: 2, 3: 1})))
        return dice.choice((words, words, words.capitalize(), words.title(), words.upper()))

    def e_mail(self, dice: Dice) -> str:
        name = "".join(dice.choices(_SYLLABLES, k=dice.randint(2, 4)))
        user = dice.choice((name, name, dice.choice(self._english)))
        user += dice.choice(("", "", "_", ".", "-")) + digits(dice, dice.randint(1, 4))
        company = f"{dice.choice(self._english)}.{dice.choice(('jp', 'com', 'co.jp', 'ac.jp'))}"
        return f"{dice.choice((user, name))}@{dice.choice((company, dice.choice(_DOMAINS)))}"
