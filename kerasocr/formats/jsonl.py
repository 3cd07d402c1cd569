"""JSON Lines: one object per page, with everything that was read."""

from collections.abc import Iterable, Iterator

from kerasocr.formats._values import probability, to_json, vertices
from kerasocr.results import Item, Page


def render(pages: Iterable[Page]) -> Iterator[str]:
    for page in pages:
        record = {
            "image": page.image,
            "page": page.number,
            "width": page.width,
            "height": page.height,
            "text": page.text,
            "items": [_item(item) for item in page.items],
        }
        yield to_json(record) + "\n"


def _item(item: Item) -> dict[str, object]:
    record: dict[str, object] = {
        "text": item.text,
        "confidence": probability(item.confidence),
        "polygon": vertices(item),
        "group": item.group,
        "character_confidences": [probability(value) for value in item.character_confidences],
    }
    if item.alternatives:
        record["alternatives"] = [
            {"text": other.text, "confidence": probability(other.confidence)}
            for other in item.alternatives
        ]
    if item.field is not None:
        record["field"] = item.field
    if item.vertical:
        record["vertical"] = True
    return record
