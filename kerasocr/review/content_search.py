"""Answers in the IIIF Content Search API 2.0."""

from starlette.datastructures import URL, QueryParams

from kerasocr.collection import Collection, Hit
from kerasocr.formats import iiif
from kerasocr.images.iiif import Json

CONTEXT = "http://iiif.io/api/search/2/context.json"
PAGE_SIZE = 100  # annotations
_IGNORED = ("motivation", "date", "user")


def answer(collection: Collection, url: URL, number: int, page: int | None, base_url: str) -> Json:
    """Return one numbered page of the hits in the collection, or in one of its pages.

    Canvases have the same ids as in the `iiif` and `manifest` formats with that `base_url`.
    """
    parameters, start = QueryParams(url.query), (number - 1) * PAGE_SIZE
    hits = collection.search(parameters.get("q", ""), start + PAGE_SIZE + 1, page)[start:]
    reply: Json = {
        "@context": [iiif.GRANULARITY, CONTEXT],
        "id": str(url),
        "type": "AnnotationPage",
    }
    if ignored := [name for name in _IGNORED if name in parameters]:
        reply["ignored"] = ignored

    def link(number: int) -> Json:
        return {"id": str(url.include_query_params(page=number)), "type": "AnnotationPage"}

    if number > 1 or len(hits) > PAGE_SIZE:
        whole = {"id": str(url.remove_query_params("page")), "type": "AnnotationCollection"}
        reply |= {**link(number), "partOf": {**whole, "first": link(1)}, "startIndex": start}
    if number > 1:
        reply["prev"] = link(number - 1)
    if len(hits) > PAGE_SIZE:
        reply["next"] = link(number + 1)
    return reply | {"items": [_annotation(hit, base_url) for hit in hits[:PAGE_SIZE]]}


def _annotation(hit: Hit, base_url: str) -> Json:
    page, outlines = hit.page.empty_page(), [item.polygon for item in hit.items]
    id = iiif.address(base_url, f"annotation/{hit.page.id}/{'-'.join(hit.ids)}")
    return iiif.annotation(id, hit.text, outlines, page, iiif.canvas(page, base_url))
