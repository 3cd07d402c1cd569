"""The types of field: what each may hold, and the standard form of its value."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass

from kerasocr.text import normalise

# The first day of each era, by its name, its first character and its initial.
ERAS = {
    name: datetime.date(*first_day)
    for names, first_day in {
        "明治 明 M": (1868, 1, 1),
        "大正 大 T": (1912, 7, 30),
        "昭和 昭 S": (1926, 12, 25),
        "平成 平 H": (1989, 1, 8),
        "令和 令 R": (2019, 5, 1),
    }.items()
    for name in names.split()
}
_LEEWAY = datetime.timedelta(366)  # papers go on using an era's name in the year after it ends

_AMOUNT = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"
_NUMBER = rf"(?P<minus>[-△])?¥?(?P<amount>{_AMOUNT})(?:円|\.?-)?"
_DATE = (
    rf"(?:西暦|(?P<era>{'|'.join(ERAS)})\.?)?(?P<year>(?:18|19|20|21)\d\d|\d\d?|元)[年./-]"
    r"(?P<month>0?[1-9]|1[0-2])[月./-](?P<day>0?[1-9]|[12]\d|3[01])日?"
)
_DATE_IN_CELLS = (
    r"(?P<era>[MTSHR])?(?P<year>(?:19|20)?\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)"
)
_PHONE = r"\(?(?:0|\+81)(?:[-()]{0,2}\d){9,10}|\d{2,4}-\d{4}"


def _number(text: str) -> str | None:
    match = re.fullmatch(_NUMBER, text)
    return match and "-" * bool(match["minus"]) + match["amount"].replace(",", "")


def _date_parts(text: str) -> re.Match[str] | None:
    return re.fullmatch(_DATE, text) or re.fullmatch(_DATE_IN_CELLS, text)


def _date(text: str) -> str | None:
    if not (parts := _date_parts(text)):
        return None
    year, start = int(parts["year"].replace("元", "1")), ERAS.get(parts["era"])
    if (year < 100) != bool(start):
        return None
    try:
        year += start.year - 1 if start else 0
        day = datetime.date(year, int(parts["month"]), int(parts["day"]))
    except ValueError:
        return None
    if start:
        end = min((later for later in ERAS.values() if later > start), default=None)
        if day.year < start.year or (end and day >= end + _LEEWAY):
            return None
    return day.isoformat()


def _is_date(text: str) -> bool:
    """A year without its era gives no ISO date, but its month and day can still be checked."""
    if (parts := _date_parts(text)) and not parts["era"] and len(parts["year"]) < 4:
        text = f"2000-{parts['month']}-{parts['day']}"
    return _date(text) is not None


def _postal_code(text: str) -> str | None:
    match = re.fullmatch(r"〒?(\d{3})-?(\d{4})", text)
    return match and f"{match[1]}-{match[2]}"


def _phone(text: str) -> str | None:
    return re.sub(r"[-()]", "", text) if re.fullmatch(_PHONE, text) else None


@dataclass(frozen=True)
class Kind:
    """What one type of field may hold."""

    pattern: str | None = None  # which the whole text matches
    numeric: bool = False  # whether it is mostly digits, about which the n-gram knows nothing
    value: Callable[[str], str | None] | None = None
    check: Callable[[str], bool] | None = None  # what a pattern cannot express


MARKS = ("checkbox", "choice")
KINDS = {
    "text": Kind(),
    "number": Kind(_NUMBER, True, _number),
    "date": Kind(f"{_DATE}|{_DATE_IN_CELLS}", True, _date, _is_date),
    "postal_code": Kind(r"〒?\d{3}-?\d{4}", True, _postal_code),
    "phone": Kind(_PHONE, True, _phone),
    "name": Kind(r"[\p{Han}\p{Hiragana}\p{Katakana}ー・ ]+|[\p{Latin} .,'-]+"),
    "kana": Kind(r"[\p{Katakana}ー・ ()]+|[\p{Hiragana}ー・ ]+"),
    "address": Kind(),
    **dict.fromkeys(MARKS, Kind()),
}


def standard_value(kind: str | None, text: str) -> str | None:
    """Return the standard form of a field's text, or None if the text or the type has none.

    >>> standard_value("date", "昭和63年1月25日"), standard_value("number", "¥12,000-")
    ('1988-01-25', '12000')
    """
    value = KINDS.get(kind or "text", Kind()).value
    return value(normalise(text).replace(" ", "")) if value else None
