"""What people write in forms: names, addresses, dates, prices, numbers and codes."""

import string
from collections.abc import Callable

from kerasocr.data_gen.handwriting.alphabet import CIRCLED, GREEK
from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Rng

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


def digits(random: Rng, count: int) -> str:
    return "".join(random.choices(string.digits, k=count))


def phone_number(random: Rng) -> str:
    area = random.choice(("090", "080", "070", "03", "06", "0120", "0" + digits(random, 2)))
    form = random.choice(("{}-{}-{}", "{}-{}-{}", "{}({}){}", "{}{}{}", "TEL {}-{}-{}"))
    return form.format(area, digits(random, random.randint(3, 4)), digits(random, 4))


def postal_code(random: Rng) -> str:
    return f"{random.choice(('〒', ''))}{digits(random, 3)}-{digits(random, 4)}"


def date(random: Rng) -> str:
    year, month, day = random.randint(1900, 2050), random.randint(1, 12), random.randint(1, 31)
    era = f"{random.choice(('令和', '平成', '昭和', 'R', 'H'))}{random.randint(1, 40)}"
    time = f"{random.randrange(24)}:{random.randrange(60):02}"
    forms = [f"{year}年{month}月{day}日", f"{era}年{month}月{day}日", f"{year}/{month}/{day}", time]
    forms += [f"{year}.{month}.{day}", f"{month}/{day}({random.choice('月火水木金土日')}){time}〜"]
    return random.choice(forms)


def amount(random: Rng) -> str:
    value = int(random.log_uniform((1, 1e6)))
    number = random.choice((f"{value:,}", str(value), f"{value % 1000 / random.choice((10, 100))}"))
    return f"¥{value:,}" if random.chance(0.12) else number + random.choice(_UNITS)


def kanji_number(random: Rng) -> str:
    """A number, a date or a house number in kanji numerals, as columns and formal papers have."""
    a, b, c = (_spelt(random, random.randint(1, top)) for top in (12, 31, 99))
    places = digits(random, random.randint(2, 4)).translate(_NUMERALS)
    forms = [
        f"{a}月{b}日",
        f"{c}年{a}月",
        f"{a}丁目{b}番{c}号",
        f"{a}ノ{b}",
        f"{a}-{b}-{c}",
        places,
    ]
    forms += [
        f"{c}{random.choice('百千万')}円",
        f"第{c}{random.choice('回条号章')}",
        f"金{c}万円也",
    ]
    return random.choice(forms)


def _spelt(random: Rng, number: int) -> str:
    """A number below 100, as 二十五 or as 二五."""
    if number < 10 or random.chance(0.3):
        return str(number).translate(_NUMERALS)
    tens, ones = (str(digit).translate(_NUMERALS) for digit in divmod(number, 10))
    return f"{tens.replace('一', '')}十{ones.replace('○', '')}"


def short_answer(random: Rng) -> str:
    """What fills a small box: a number, a letter, or a list of choices such as ア、イ、ウ."""
    if random.chance(0.45):
        number = int(random.log_uniform((1, 1000)))
        return str(random.choice((number, number, 10 * (number % 10), number / 10)))
    choices = random.choice(_CHOICES)
    chosen = random.sample(choices, random.weighted({1: 4, 2: 2, 3: 2, 4: 1}))
    return random.choice("、、、,,・→").join(sorted(chosen) if random.chance(0.6) else chosen)


def code(random: Rng) -> str:
    pools = (
        string.digits,
        string.digits,
        string.ascii_uppercase,
        string.ascii_uppercase + string.digits,
    )
    parts = [
        random.choices(random.choice(pools), k=random.randint(1, 5))
        for _ in range(random.randint(1, 3))
    ]
    return random.choice(("-", "")).join(map("".join, parts))


def symbol(random: Rng) -> str:
    """The name of a variable, a grade or a part."""
    letter = random.choice(
        random.weighted({string.ascii_uppercase: 5, string.ascii_lowercase: 3, GREEK: 1})
    )
    return letter + random.choice(
        ("", "", *random.choices("0112234", k=2), random.choice(string.ascii_letters))
    )


def formula(random: Rng) -> str:
    def term() -> str:
        return (
            symbol(random)
            if random.chance(0.55)
            else f"{random.randrange(1000) / random.choice((1, 10, 100)):g}"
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
    return random.choice(forms).format(term(), term(), term())


def numbering(random: Rng) -> str:
    a, b = random.randint(1, 15), random.randint(1, 9)
    return random.choice(
        (f"({a})", f"{a}.", f"{b}.{a}", random.choice(CIRCLED), "・", "→", f"図{a}-{b}")
    )


class FormFields:
    def __init__(self) -> None:
        lists = load_lines(
            ASSETS / "japanese_text.npz", "family", "given", "readings", "towns", "english"
        )
        self._family, self._given, self._readings, self._towns, self._english = lists
        self._kinds: dict[Callable[[Rng], str], float] = {
            self.name: 4, self.reading: 1.5, self.address: 4, self.latin: 4, self.e_mail: 1.5,
            phone_number: 1.5, postal_code: 1, date: 2, amount: 2, code: 2, formula: 1,
            kanji_number: 1.5,
        }  # fmt: skip

    def __call__(self, random: Rng) -> str:
        return random.weighted(self._kinds)(random)

    def name(self, random: Rng) -> str:
        family = random.choice(self._family)
        family = family.translate(_VARIANTS) if random.chance(0.2) else family
        return family + random.choice(self._given)

    def reading(self, random: Rng) -> str:
        return random.choice(self._readings) + random.choice(self._readings)

    def address(self, random: Rng) -> str:
        form = random.choice(("{}-{}-{}", "{}丁目{}番{}号", "{1}-{2}", "{1}{2}番地"))
        lot = form.format(random.randint(1, 9), random.randint(1, 40), random.randint(1, 30))
        return random.choice(self._towns) + lot

    def latin(self, random: Rng) -> str:
        if random.chance(0.25):
            return "".join(random.choices(string.ascii_uppercase, k=random.randint(2, 4)))
        words = " ".join(random.choices(self._english, k=random.weighted({1: 5, 2: 2, 3: 1})))
        return random.choice((words, words, words.capitalize(), words.title(), words.upper()))

    def e_mail(self, random: Rng) -> str:
        name = "".join(random.choices(_SYLLABLES, k=random.randint(2, 4)))
        user = random.choice((name, name, random.choice(self._english)))
        user += random.choice(("", "", "_", ".", "-")) + digits(random, random.randint(1, 4))
        company = f"{random.choice(self._english)}.{random.choice(('jp', 'com', 'co.jp', 'ac.jp'))}"
        return f"{random.choice((user, name))}@{random.choice((company, random.choice(_DOMAINS)))}"
