"""What a person writes in each type of field."""

from kerasocr.data_gen.handwriting.form_text import FormFields, digits
from kerasocr.data_gen.handwriting.text import JapaneseText
from kerasocr.data_gen.rng import Rng
from kerasocr.decoding.charset import resolve_charset
from kerasocr.forms import postal
from kerasocr.forms.constraint import Constraint
from kerasocr.forms.template import Field

_TRIES = 20  # at an answer that fits the field, which a pattern may not allow


class Answers:
    """The answers of one person, whose postal code and address agree."""

    def __init__(self, random: Rng, words: FormFields, prose: JapaneseText) -> None:
        self._random, self._words, self._prose = random, words, prose
        while not (towns := postal.towns(code := digits(random, 7))):
            pass
        self._code, self._town = f"{code[:3]}-{code[3:]}", "".join(towns[0])

    def to(self, field: Field, cells: int) -> str:
        """Return an answer that fits a field and its number of cells, or else nothing."""
        constraint = Constraint(field)
        for _ in range(_TRIES):
            text = self._any(field, constraint, cells)
            if constraint.fits(text) and (not cells or len(text.replace("-", "")) <= cells):
                return text
        return ""

    def _any(self, field: Field, constraint: Constraint, cells: int) -> str:
        random = self._random
        if constraint.entries:
            return random.choice(constraint.entries)
        if field.charset:
            length = cells or random.randint(1, 4)
            return "".join(random.choices(resolve_charset(field.charset), k=length)).strip()
        match field.kind:
            case "number":
                amount = int(random.log_uniform((1, 1e6)))
                return digits(random, cells) or random.choice((f"{amount:,}", str(amount)))
            case "date":
                year = random.randint(1, 7) if field.era else random.randint(1940, 2030)
                month, day = random.randint(1, 12), random.randint(1, 28)
                return f"{year}{month:02}{day:02}" if cells else f"{year}年{month}月{day}日"
            case "phone":
                area = random.choice(("090", "080", "03", "06"))
                return ("" if cells else "-").join((area, digits(random, 4), digits(random, 4)))
            case "postal_code":
                return self._code
            case "address":
                return self._town + "-".join(str(random.randint(1, top)) for top in (9, 30, 20))
            case "name":
                return self._words.name(random)
            case "kana":
                return self._words.reading(random)
        return self._prose(random, max(1, min(12, round(field.box[2] / field.box[3]))))
