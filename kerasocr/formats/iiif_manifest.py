"""A IIIF Presentation 3 manifest with the text embedded, which a viewer opens as it is."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from kerasocr.errors import InputError
from kerasocr.formats import iiif
from kerasocr.formats._values import json_array, printable, to_json
from kerasocr.images import iiif_tiles, remote
from kerasocr.images.iiif import Canvas, Json, as_list, id_of, service_url
from kerasocr.results import Page

_WEB_TYPES = {".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png"}


def render(
    pages: Iterable[Page], base_url: str, search_service: str | None, file_name: str | None
) -> Iterator[str]:
    pages = iter(pages)
    if (first := next(pages, None)) is None:
        raise InputError("no page was read, so there is no manifest to write")
    url, source = iiif.address(base_url, file_name or "manifest.json"), iiif.source_canvas(first)
    original = source.manifest if source else {}
    head = {
        "@context": iiif.CONTEXT,
        "id": url,
        "type": "Manifest",
        "label": _language_map(original.get("label") or _title(first)),
        **_credits(original),
        **{key: original[key] for key in ("viewingDirection",) if key in original},
        **iiif.services(search_service),
    }
    canvases = _canvases(chain([first], pages), url, base_url)
    yield from json_array(canvases, to_json(head).removesuffix("}") + ', "items": ', "}")


def _canvases(pages: Iterable[Page], url: str, base_url: str) -> Iterator[Json]:
    seen = set()
    for number, page in enumerate(pages, 1):
        source = iiif.source_canvas(page)
        canvas = iiif.canvas(page, base_url)._replace(manifest=url)
        if canvas.id in seen:
            raise InputError(f"{page.image}: a manifest cannot hold two pages with the same name")
        seen.add(canvas.id)
        body = _remote_image(source) if source else _own_image(page, base_url)
        painting = {"id": f"{url}#image-{number}", "type": "Annotation", "motivation": "painting"}
        paintings = [{**painting, "body": body, "target": canvas.id}] if body else []
        record = source.record if source else {}
        yield {
            "id": canvas.id,
            "type": "Canvas",
            "label": _language_map(record.get("label") or _title(page)),
            "width": canvas.width,
            "height": canvas.height,
            **_credits(source.manifest if source else {}) | _credits(record),
            "items": [{"id": f"{url}#page-{number}", "type": "AnnotationPage", "items": paintings}],
            "annotations": [iiif.annotation_page(f"{url}#text-{number}", page, canvas)],
        }


def _remote_image(source: Canvas) -> Json | None:
    if (service := source.service) is None:
        return {"id": source.image, "type": "Image"} if source.image else None
    reference = {"@id": service_url(service), "@type": "ImageService2"}
    if iiif_tiles.is_version_3(service):
        reference = {"id": service_url(service), "type": "ImageService3"}
    if levels := [level for level in as_list(service.get("profile")) if isinstance(level, str)]:
        reference["profile"] = levels[0]
    image = source.image or iiif_tiles.whole_url(service)
    return {"id": image, "type": "Image", "service": [reference]}


def _own_image(page: Page, base_url: str) -> Json:
    """Refer to a scan that is not IIIF. A local one is to be published beside the manifest."""
    path = Path(page.image)
    if path.suffix.lower() not in _WEB_TYPES:
        raise InputError(
            f"{page.image or 'image in memory'}: a manifest can show only JPEG and PNG files or "
            "scans that were read from IIIF; write annotation pages with --format iiif instead"
        )
    return {
        "id": page.image if remote.is_url(page.image) else iiif.address(base_url, path.name),
        "type": "Image",
        "format": _WEB_TYPES[path.suffix.lower()],
        "width": page.width,
        "height": page.height,
    }


def _title(page: Page) -> str:
    return printable(
        remote.stem(page.image) if remote.is_url(page.image) else Path(page.image).stem
    )


def _credits(original: Json) -> Json:
    """Return the attribution and rights of a manifest, in the form of version 3."""
    credits: Json = {
        key: original[key] for key in ("requiredStatement", "rights", "provider") if key in original
    }
    terms = [*as_list(original.get("attribution")), *map(id_of, as_list(original.get("license")))]
    if terms:
        label = {"en": ["Attribution"]}
        credits["requiredStatement"] = {"label": label, "value": _language_map(terms)}
    return credits


def _language_map(value: Any) -> Json:
    """Convert a text of version 2, which may be a string, a tagged string or a list of them."""
    if isinstance(value, dict) and "@value" not in value:
        return value
    texts: dict[str, list[str]] = {}
    for entry in as_list(value):
        tagged = entry if isinstance(entry, dict) else {"@value": entry}
        texts.setdefault(tagged.get("@language", "none"), []).append(str(tagged.get("@value", "")))
    return texts
