"""Reading images that each hold one word or line."""

from collections.abc import Sequence
from itertools import chain, islice

from kerasocr.images.polarity import crop_polarities
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.preprocess import Grey
from kerasocr.results import Item


def read_crop(recogniser: Recogniser, crop: Grey) -> Reading:
    return read_crops(recogniser, [crop])[0]


def read_crops(recogniser: Recogniser, crops: Sequence[Grey]) -> list[Reading]:
    """Read each crop as dark on light. If its polarity is unclear, the surer reading wins."""
    ways = list(map(crop_polarities, crops))
    readings = iter(recogniser.read_crops(list(chain.from_iterable(ways))))
    return [max(islice(readings, len(own)), key=_sureness) for own in ways]


def crop_items(reading: Reading, image: Grey) -> tuple[Item, ...]:
    """The one item of a crop, whose outline is the whole image, or none if it is blank."""
    height, width = image.shape
    corners = ((0, 0), (width, 0), (width, height), (0, height))
    polygon = corners[1:] + corners[:1] if reading.vertical else corners
    return (reading.item(polygon),) if reading.text else ()


def _sureness(reading: Reading) -> float:
    return reading.confidence * bool(reading.text)
