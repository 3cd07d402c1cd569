"""The generators that suit a model, where the user names none."""

from kerasocr.data_gen.handwriting.lines import HandwrittenLines
from kerasocr.data_gen.handwriting.pages import HandwrittenPages
from kerasocr.data_gen.maps.sheets import MapSheets
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import CropGenerator, SceneGenerator
from kerasocr.text import Unit


def crop_generator(unit: Unit) -> CropGenerator:
    return MapWords() if unit == "word" else HandwrittenLines()


def scene_generator(unit: Unit, crops: CropGenerator, size: int = 384) -> SceneGenerator:
    """Return a generator of square sheets or pages, with the fonts and text of `crops`.

    If `crops` is not one of the package's generators, the default fonts and text are used.
    """
    if unit == "word":
        return MapSheets(crops if isinstance(crops, MapWords) else MapWords(), size)
    lines = crops if isinstance(crops, HandwrittenLines) else HandwrittenLines()
    return HandwrittenPages(lines, size)
