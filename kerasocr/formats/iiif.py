"""A IIIF Presentation 3 annotation page, with one annotation per word or line."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, cast
from urllib.parse import quote

from kerasocr import images
from kerasocr.formats._values import printable, to_json
from kerasocr.images import iiif, remote
from kerasocr.images.iiif import Json
from kerasocr.results import Page, Point

GRANULARITY = "http://iiif.io/api/extension/text-granularity/context.json"
CONTEXT = [GRANULARITY, "http://iiif.io/api/presentation/3/context.json"]


class Canvas(NamedTuple):
    """What a page's annotations point at."""

    id: str
    width: int
    height: int
    manifest: str | None = None  # the id of the manifest that the canvas came from


def render(
    page: Page,
    base_url: str,
    search_service: str | None,
    file_name: str | None,
    folder: Path | None,
) -> str:
    name = file_name or f"{_name(page)}-{page.number}.iiif.json"
    if folder and folder.name.endswith(".iiif-pages"):  # a collection's folder for one book
        name = f"{folder.name}/{name}"
    annotations = annotation_page(address(base_url, name), page, canvas(page, base_url))
    return to_json({"@context": CONTEXT, **annotations, **services(search_service)}) + "\n"


def canvas(page: Page, base_url: str) -> Canvas:
    """Return the canvas that the page was read from, or else a new one below `base_url`."""
    if own := source_canvas(page):
        return Canvas(own.id, own.width, own.height, iiif.id_of(own.manifest) or None)
    return Canvas(address(base_url, f"canvas/{_name(page)}/{page.number}"), page.width, page.height)


def source_canvas(page: Page) -> iiif.Canvas | None:
    """Return the page's IIIF canvas, if it has one. An ordinary scan need not be present."""
    source = cast(images.Source, page.source)
    is_local = not remote.is_url(source)  # the address of a service often ends in .jp2 or .tif
    if is_local and Path(images.name_of(source)).suffix.lower() in images.SUFFIXES:
        return None
    with images.naming(source):
        return iiif.canvas_of(source, page.number)


def annotation_page(id: str, page: Page, canvas: Canvas) -> Json:
    separator = "-" if "#" in id else "#"
    annotations = [
        annotation(f"{id}{separator}{number}", item.text, [item.polygon], page, canvas)
        for number, item in enumerate(page.items, 1)
        if item.text
    ]
    return {"id": id, "type": "AnnotationPage", "items": annotations}


def annotation(
    id: str, text: str, polygons: Iterable[Sequence[Point]], page: Page, canvas: Canvas
) -> Json:
    """Return an annotation that ties a text to one or more outlines, given in the page's pixels.

    It has both a box and the exact outline, since many viewers draw only boxes.
    """
    across, down = canvas.width / page.width, canvas.height / page.height
    outlines = [
        [(_clip(x * across, canvas.width), _clip(y * down, canvas.height)) for x, y in polygon]
        for polygon in polygons
    ]
    xs, ys = zip(*(point for outline in outlines for point in outline), strict=True)
    left, top = round(min(xs)), round(min(ys))
    width, height = max(1, round(max(xs)) - left), max(1, round(max(ys)) - top)
    path = " ".join("M" + " L".join(f"{x},{y}" for x, y in outline) + " Z" for outline in outlines)
    source: Json = {"id": canvas.id, "type": "Canvas"}
    if canvas.manifest:
        source["partOf"] = [{"id": canvas.manifest, "type": "Manifest"}]
    selectors = [
        {
            "type": "FragmentSelector",
            "conformsTo": "http://www.w3.org/TR/media-frags/",
            "value": f"xywh={left},{top},{width},{height}",
        },
        {
            "type": "SvgSelector",
            "value": f'<svg xmlns="http://www.w3.org/2000/svg"><path d="{path}"/></svg>',
        },
    ]
    return {
        "id": id,
        "type": "Annotation",
        "motivation": "supplementing",
        "textGranularity": page.unit,
        "body": {"type": "TextualBody", "value": printable(text), "format": "text/plain"},
        "target": {"type": "SpecificResource", "source": source, "selector": selectors},
    }


def services(search_service: str | None) -> Json:
    return {"service": [{"id": search_service, "type": "SearchService2"}]} if search_service else {}


def address(base_url: str, name: str) -> str:
    base = quote(base_url.rstrip("/"), safe="%/:@[]!$&'()*+,;=")
    return f"{base}/{quote(name, errors='surrogateescape')}"


def _name(page: Page) -> str:
    return Path(page.image).name or "image"


def _clip(value: float, size: int) -> float:
    return round(min(max(value, 0), size), 1)
