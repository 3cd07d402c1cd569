"""A blank application form of 30 fields, with every type of field on it."""

from typing import Any

import cv2
import numpy as np

from kerasocr.data_gen.handwriting.printing import Press, load_typefaces, stamp
from kerasocr.preprocess import Grey

_SIZE = (1240, 1754)  # A4 at 150 dots per inch
_LEFT, _ANSWER, _RIGHT, _TOP, _ROW = 90, 330, 1150, 190, 74
_TYPE = 26  # pixels of a printed character
_CELL = 54

# Each row has a caption, the type of its field, and the number of its cells or its options.
_ROWS: list[tuple[str, str, int | str]] = [
    ("申込日", "date", 0),
    ("フリガナ", "kana", 0),
    ("氏名", "name", 0),
    ("生年月日", "date", 0),
    ("性別", "choice", "男 女"),
    ("郵便番号", "postal_code", 7),
    ("住所", "address", 0),
    ("電話番号", "phone", 0),
    ("会員番号", "number", 8),
    ("金額", "number", 0),
    ("人数", "number", 0),
    ("支払方法", "choice", "現金 振込 カード"),
    ("回数", "choice", "1 2 3 4 5"),
    ("代理人氏名", "name", 0),
    ("連絡先電話", "phone", 0),
    ("曜日", "checkbox", "月曜 火曜 水曜 木曜 金曜"),
    ("講座", "checkbox", "書道 茶道 料理 水泳 英語"),
    ("案内", "checkbox", "郵送 電話 メール 不要"),
    ("備考", "text", 0),
]


def application_form() -> tuple[Grey, list[dict[str, Any]]]:
    """Return the picture of the form, and its fields as a template lists them."""
    ink, press = np.zeros(_SIZE[::-1], np.uint8), Press(load_typefaces()[0], 1, 0, 255, False)

    def put(text: str, left: int, middle: int, size: int = _TYPE) -> list[int]:
        letters = press.set(text)[1]
        width, top = size * letters.shape[1] // len(letters), middle - size // 2
        stamp(ink[top:][: size + 2], letters, complex(left, 0), complex(left + width, size))
        return [left, top, width, size]

    put("市民講座受講申込書", 420, 110, 44)
    put("太枠の中をはっきりと記入し、当てはまるものに印を付けてください。", _LEFT, 1640)
    fields: list[dict[str, Any]] = []
    for row, (caption, kind, parts) in enumerate(_ROWS):
        top, middle = _TOP + row * _ROW, _TOP + row * _ROW + _ROW // 2
        for left, right in (_LEFT, _ANSWER), (_ANSWER, _RIGHT):
            cv2.rectangle(ink, (left, top), (right, top + _ROW), 255, 2)
        put(caption, _LEFT + 24, middle)
        box = [_ANSWER, top, _RIGHT - _ANSWER, _ROW]
        field: dict[str, Any] = {"name": caption, "type": kind, "box": box}
        places = dict(zip(str(parts).split(), range(_ANSWER + 40, _RIGHT, 155), strict=False))
        if kind == "checkbox":
            for label, left in places.items():
                cv2.rectangle(ink, (left, middle - 12), (left + 24, middle + 12), 255, 1)
                put(label, left + 34, middle)
                fields.append({"name": label, "type": kind, "box": [left, middle - 12, 25, 25]})
            continue
        if kind == "choice":
            field["options"] = {label: put(label, x, middle) for label, x in places.items()}
            for x in list(places.values())[1:]:
                put("・", x - 60, middle)
        elif kind == "date":
            for unit, left in zip("年月日", (560, 700, 840), strict=True):
                put(unit, left, middle)
        elif isinstance(parts, int) and parts:
            field["box"] = [_ANSWER, top, parts * _CELL, _ROW]
            for left in range(_ANSWER, _ANSWER + parts * _CELL + 1, _CELL):
                cv2.line(ink, (left, top), (left, top + _ROW), 255, 1)
        fields.append(field)
    return np.invert(ink), fields
