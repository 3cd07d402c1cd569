"""Reading an image that holds one word or line."""

from kerasocr.images.polarity import crop_polarities
from kerasocr.inference.recogniser import Reading, Recogniser
from kerasocr.preprocess import Grey


def read_crop(recogniser: Recogniser, crop: Grey) -> Reading:
    """Read it dark on light. If that could be either way, the more confident reading wins."""
    return max(
        map(recogniser.read, crop_polarities(crop)), key=lambda r: r.confidence * bool(r.text)
    )
