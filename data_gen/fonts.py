"""Drawing a font's glyphs, and only those that it really has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import ImageFont

from kerasocr.errors import InputError
from kerasocr.preprocess import Grey
from kerasocr.utils.files import walk

SUFFIXES = {".otf", ".ttc", ".ttf", ".woff", ".woff2"}


def find_fonts(paths: Iterable[Path]) -> Iterator[Path]:
    """The named files, and the fonts below the named folders."""
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := [file for file in walk(path) if file.suffix.lower() in SUFFIXES]:
            yield from found
        else:
            raise InputError(f"{path}: holds no font")


class Font:
    def __init__(self, path: Path, size: float) -> None:
        from fontTools.ttLib import TTFont, TTLibError

        try:
            with TTFont(path, fontNumber=0, lazy=True) as tables:
                self.characters = set(map(chr, tables.getBestCmap() or ()))
            self._font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
        except (OSError, TTLibError) as error:
            raise InputError(f"{path}: missing, or not a font") from error

    def draw(self, character: str) -> tuple[Grey, int, int] | None:
        """The ink, and its left and top edges from the pen's place on the baseline."""
        if character not in self.characters:
            return None
        mask, (left, top) = self._font.getmask2(character, "L", anchor="ls")
        box = mask.getbbox()
        if box is None:
            return None
        ink = np.array(mask, np.uint8).reshape(mask.size[::-1])
        return ink[box[1] : box[3], box[0] : box[2]], left + box[0], top + box[1]

    def advance(self, character: str) -> float:
        return self._font.getlength(character)
