"""Reading an image that holds one word or line."""

from kerasocr.images.polarity import crop_polarities
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.preprocess import Grey


def read_crop(recogniser: Recogniser, crop: Grey) -> Reading:
    """Read a crop as dark on light. If its polarity is unclear, the surer reading wins."""
    return max(
        map(recogniser.read, crop_polarities(crop)), key=lambda r: r.confidence * bool(r.text)
    )
