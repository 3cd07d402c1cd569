"""What maps say: names, terms, abbreviations, numbers and numerals."""

import string
from collections.abc import Callable, Sequence
from pathlib import Path

from kerasocr.data_gen.maps.phrases import Phrases
from kerasocr.data_gen.packs import ASSETS, load_lines
from kerasocr.data_gen.rng import Rng
from kerasocr.errors import InputError
from kerasocr.text import normalise
from kerasocr.utils.files import read_text

_ACCENTED = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćčďđēėęěğīłńňőœřśşšţťūůűźżžșț"
ALPHABET = (
    string.ascii_letters
    + string.digits
    + " .,'-&()/:;\"°?!"
    + _ACCENTED
    + _ACCENTED.upper()
    + "ßıİ"
)

_ABBREVIATIONS = """
    St Ste Mt Mts Ft Pt Pk Cr Ck Br Bk Fk Riv Isl Is Id Co Cy Sta Stn Jc Jct Junc Spr
    Sprs Ho Ch Sch Cem Res Rd Av Ave Sq Pl La Ter No Nos Gt Lit Up Lr Hd Hr Har Ldg Mtn
    Val Twp Tp Div Ry Vill Fm Wks Pd Lk Sd Ind Nat Mil Hosp Dist Sec Lat Long Mon Fl
    Prom Pen Str Chan Bdy
""".split()
_TERMS = """
    River Creek Lake Bay Cape Point Island Mount Fort Port City Mills Springs Falls Hill
    Park Valley Pass Peak Range Branch Fork Rock County North South East West New Old
    Great Little Upper Lower Road Street Lane Farm Church School Station Junction Ferry
    Bridge Harbour Pond Wood of the and de la du del di von am sur le San Santa Rio
    Monte Lac Sierra Isle Gulf Sea Ocean Canal Railway
""".split()
_LATIN_ENDINGS = (
    "a ia um um ium us us is es i ii æ ae æa œa onia acum anum unum ensis polis".split()
)
_NEW_SCRIPT_SHARE = 0.6  # of all words, if every listed word has new letters
_LONGEST = 60  # characters in a word
_ROMAN_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_ROMAN_TENS = ["", "", "X", "X", "XX", "XX", "XXX", "XL", "L", "LX"]


def _number(random: Rng) -> str:
    """Measured and counted things begin with low figures more often: Benford's law."""
    digits = random.weighted({1: 38, 2: 34, 3: 18, 4: 10})
    if digits > 1 and random.chance(0.6):
        return str(int(random.log_uniform((10 ** (digits - 1), 10**digits))))
    return str(random.randrange(10 ** (digits - 1) if random.chance(0.97) else 0, 10**digits))


def _measure(random: Rng) -> str:
    number = random.randrange(1, random.choice((10, 100, 200, 2000)))
    ordinal = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    decimal = f"{number}.{random.randrange(10)}"
    forms = [decimal, decimal, decimal, f"{number}{ordinal or 'th'}", f"{number}°", f"{number}'"]
    forms += [
        f"{number}.",
        f"{number},{random.randrange(1000):03}",
        f"{number % 8 + 1}/{number % 7 + 2}",
    ]
    return random.choice([*forms, f"{number}{random.choice('ABCNSEWabm')}"])


def _roman(random: Rng) -> str:
    return random.choice(_ROMAN_TENS) + random.choice(_ROMAN_UNITS) or "I"


def _initials(random: Rng) -> str:
    letters = random.choices(
        string.ascii_uppercase + "RRLLSSNEWCMPB", k=random.weighted({1: 7, 2: 2, 3: 1})
    )
    return ".".join(letters) + ("." if random.chance(0.6) else "")


def _abbreviation(random: Rng) -> str:
    return random.choice(_ABBREVIATIONS) + ("." if random.chance(0.85) else "")


class MapText:
    """Draws the text of one map word. `word_lists` add to the shipped names and words.

    Their words may have letters outside the alphabet, if `drawable` says that a font has them.
    They stand in for about half of the place names, and for a further `listed_share` of all text.
    """

    def __init__(
        self,
        word_lists: Sequence[Path] = (),
        alphabet: str = ALPHABET,
        drawable: Callable[[str], bool] = lambda _: False,
        listed_share: float = 0,
    ) -> None:
        self._known = set(alphabet)
        self._letters = [letter for letter in alphabet if letter.isalpha() and letter.islower()]
        self._places, self._words = load_lines(ASSETS / "map_text.npz", "places", "words")
        self.phrases = Phrases()
        self.skipped = 0  # words of the lists that are too long, or that no font can draw
        words = [word for path in word_lists for word in self._read(path, drawable)]
        self._own = [word for word in words if self._known.issuperset(word)]
        foreign = [word for word in words if not self._known.issuperset(word)]
        cased = (form for word in foreign for form in (word, word.capitalize(), word.upper()))
        self.new_words = [word for word in cased if drawable(word)]
        self.alphabet = alphabet + "".join(sorted(set("".join(self.new_words)) - self._known))
        self.new_share = _NEW_SCRIPT_SHARE * len(foreign) / max(1, len(words))
        self._kinds: dict[Callable[[Rng], str], float] = {
            self._place: 30,
            self._phrase_word: 24,
            self._word: 11,
            self._term: 5,
            self._scramble: 5,
            self._pair: 3,
            _abbreviation: 3,
            _initials: 7,
            _number: 24,
            _measure: 5,
            _roman: 4,
        }
        if self._own and listed_share:
            self._kinds[self._listed] = (
                sum(self._kinds.values()) * listed_share / (1 - listed_share)
            )

    def __call__(self, random: Rng) -> str:
        if self.new_words and random.chance(self.new_share):
            return self._new_word(random)
        text = random.weighted(self._kinds)(random)
        if random.chance(0.26) and not text[0].isdigit():
            text = text.upper()
        if random.chance(0.06) and text[-1].isalpha():
            forms = {
                "{}.": 8,
                "{},": 2,
                "{}-": 2,
                "{}'s": 1,
                "({})": 1,
                "({}": 1,
                "{})": 1,
                "-{}": 0.5,
            }
            rare = {'"{}"': 0.3, "{}:": 0.2, "{};": 0.2, "{}?": 0.1, "{}!": 0.1, "&": 1}
            text = random.weighted(forms | rare).format(text)
        return text if self._known.issuperset(text) else self._scramble(random)

    def _read(self, path: Path, drawable: Callable[[str], bool]) -> list[str]:
        words = normalise(read_text(path)).split()
        usable = [
            word
            for word in words
            if len(word) <= _LONGEST and (self._known.issuperset(word) or drawable(word))
        ]
        if not usable:
            raise InputError(
                f"{path}: holds no word that is written in the alphabet; "
                "for another script, add fonts with --fonts"
            )
        self.skipped += len(words) - len(usable)
        return usable

    def _new_word(self, random: Rng) -> str:
        """At times shuffled, so that the network reads letters rather than names."""
        word = random.choice(self.new_words)
        return (
            word[0] + "".join(random.sample(word[1:], len(word) - 1))
            if random.chance(0.2)
            else word
        )

    def _place(self, random: Rng) -> str:
        name = random.choice(self._own if self._own and random.chance(0.55) else self._places)
        if len(name) > 4 and random.chance(0.05):  # in Latin, as classical and early maps have it
            return name.rstrip("aeiouy") + random.choice(_LATIN_ENDINGS)
        return name

    def _listed(self, random: Rng) -> str:
        return random.choice(self._own)

    def _word(self, random: Rng) -> str:
        word = self._words[int(len(self._words) * random.random() ** 2)]  # commonest first
        return word.capitalize() if random.chance(0.65) else word

    def _phrase_word(self, random: Rng) -> str:
        """One word of a phrase, or at times two with the space between them."""
        words = self.phrases(random, self.phrases.language(random), street=random.chance(0.4))
        first = random.randrange(len(words))
        return " ".join(words[first : first + 1 + random.chance(0.12)])

    def _term(self, random: Rng) -> str:
        return random.choice(_TERMS)

    def _pair(self, random: Rng) -> str:
        words = [self._place(random), random.choice((self._term, _abbreviation, _initials))(random)]
        return " ".join(random.sample(words, 2))

    def _scramble(self, random: Rng) -> str:
        """A name with letters replaced, so that the network reads letters rather than names."""
        letters = [
            letter
            if letter in self._known and random.chance(0.6)
            else random.choice(self._letters if random.chance(0.3) else self._letters[:26])
            for letter in self._place(random)[: random.randrange(1, 12)]
        ]
        word = "".join(letters)
        return word.capitalize() if self._known.issuperset(word.capitalize()) else word
