"""The characters of the handwriting recogniser, and the scripts that they belong to."""

import contextlib
import string
from enum import IntEnum

from kerasocr.text import between


class Script(IntEnum):
    KANJI = 0
    HIRAGANA = 1
    KATAKANA = 2
    LATIN = 3  # with digits and Greek
    SIGN = 4


def _jis_kanji() -> str:
    """Levels 1 and 2 of JIS X 0208: its rows 16 to 84."""
    kanji = []
    for row in range(16, 85):
        for cell in range(1, 95):
            with contextlib.suppress(UnicodeDecodeError):
                kanji.append(bytes((0xA0 + row, 0xA0 + cell)).decode("euc_jp"))
    return "".join(kanji)


HIRAGANA = between("ぁ", "ん") + "ゝゞ"
KATAKANA = between("ァ", "ヶ")
NAME_VARIANTS = "髙﨑德濵栁桒瀨賴彅曻昻琦緖萊薰鄧靍鷗黑寬剝頰塡"
KANJI = _jis_kanji() + NAME_VARIANTS + "々"
GREEK = "αβγδεθλμπρστφωΔΣΩ"
CIRCLED = between("①", "⑳")
SIGNS = "、。・ー〜…「」『』【】〈〉《》〒〆※○◎△□☆♪→←↑↓⇒×÷±≒≠≦≧∞√°℃¥" + CIRCLED
ALPHABET = (
    " " + string.digits + string.ascii_letters + string.punctuation
    + GREEK + SIGNS + HIRAGANA + KATAKANA + KANJI
)  # fmt: skip
COMMON = ALPHABET[: ALPHABET.index("弌")] + "々"  # less level 2 of JIS: about the paper's classes

SMALL_KANA = dict(
    zip(
        "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶ",
        "あいうえおつやゆよわアイウエオツヤユヨワカケ",
        strict=True,
    )
)


def script_of(character: str) -> Script:
    if character in HIRAGANA:
        return Script.HIRAGANA
    if character in KATAKANA:
        return Script.KATAKANA
    if character >= "\u3400" or character == "々":
        return Script.KANJI
    return Script.LATIN if character.isalnum() and character not in SIGNS else Script.SIGN
