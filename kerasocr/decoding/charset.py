"""The characters that a form field may hold."""

import re

from kerasocr.errors import InputError
from kerasocr.text import between, normalise

NAMED_CHARSETS = {
    "digits": between("0", "9"),
    "katakana": between("ァ", "ヺ") + "ー・ヽヾ",
    "hiragana": between("ぁ", "ゖ") + "ーゝゞ",
}


def resolve_charset(spec: str) -> str:
    """The characters of a named set, or else those of `spec` itself, folded as labels are.

    >>> resolve_charset("digits"), resolve_charset("ＡＢ-")
    ('0123456789', 'AB-')
    """
    if spec in NAMED_CHARSETS:
        return NAMED_CHARSETS[spec]
    if spec.lower().rstrip("s") in (name.rstrip("s") for name in NAMED_CHARSETS):
        raise InputError(f"charset {spec!r}: the names are {', '.join(NAMED_CHARSETS)}")
    characters = normalise(spec)
    if re.search("[01]-9|[aA]-[zZ]|[ぁあ]-ん|[ァア]-[ンヶ]", characters):
        raise InputError(f"charset {spec!r}: ranges are not understood; list every character")
    space = " " if any(map(str.isspace, spec)) else ""  # `normalise` strips one at either end
    return "".join(dict.fromkeys(characters + space))
