"""The canvases of a IIIF document: a manifest, an image service or a georeference annotation.

Versions 2 and 3 of the Presentation and Image APIs are understood.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, BinaryIO

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.images import headers, remote
from kerasocr.images.remote import Link

Json = dict[str, Any]


@dataclass(frozen=True)
class Canvas:
    """One page. Its size has no unit, and may differ from that of its image."""

    id: str
    width: int
    height: int
    service: Json | None = None  # the image service, or only a reference to it
    image: str | None = None  # the URL of the whole image, which serves if there is no service
    record: Json = field(default_factory=dict, repr=False)  # the canvas as the document gives it
    manifest: Json = field(default_factory=dict, repr=False)  # empty without a manifest
    fault: str | None = None  # why its picture cannot be read
    trusted: bool = False  # whether its document may name private addresses


def canvas_of(source: object, number: int) -> Canvas | None:
    """Return the canvas that a page was read from, or None if its source is not IIIF."""
    if not images.is_file(source):
        return None
    with images.open_file(source) as file:
        if headers.kind(file) != "IIIF":
            return None
        found = canvases(file)
    if not 1 <= number <= len(found):
        raise InputError(f"has no page {number}")
    return found[number - 1]


def canvases(file: BinaryIO) -> list[Canvas]:
    return _canvases(_contents(file), remote.is_trusted(file))


def read_json(file: BinaryIO) -> Any:
    return _parse(_contents(file))


def id_of(resource: Any) -> str:
    """Return the id of a resource, or of a reference that is only an id."""
    return resource if isinstance(resource, str) else resource.get("id") or resource.get("@id", "")


def type_of(resource: Json) -> str:
    """Return the type without the prefix that version 2 gives it, as in "sc:Manifest"."""
    return str(resource.get("type") or resource.get("@type") or "").split(":")[-1]


def as_list(value: Any) -> list[Any]:
    """JSON-LD allows a single value wherever a list may stand."""
    return value if isinstance(value, list) else [] if value is None else [value]


def size_of(resource: Json) -> tuple[int, int]:
    width, height = int(resource["width"]), int(resource["height"])
    if min(width, height) < 1:
        raise ValueError("a size must be positive")
    return width, height


def service_url(service: Any) -> str:
    return id_of(service).removesuffix("/info.json").rstrip("/")


def georeference_annotations(document: Any) -> list[Json]:
    """Return the georeference annotations in an annotation, a page of them or a list of either."""
    found = []
    for entry in (entry for entry in as_list(document) if isinstance(entry, dict)):
        if "georeferencing" in as_list(entry.get("motivation")):
            found.append(entry)
        elif type_of(entry) == "AnnotationPage":
            found += georeference_annotations(entry.get("items"))
    return found


def target_of(annotation: Json) -> Json:
    """Return the canvas or the image service that a georeference annotation is about."""
    target = annotation["target"]
    if isinstance(target, dict) and "service" in target and "source" in target:
        return dict(as_list(target["service"])[0])  # the first version of Allmaps
    source = target.get("source", target) if isinstance(target, dict) else target
    return {"id": source.split("#")[0]} if isinstance(source, str) else source


@contextmanager
def expecting(kind: str) -> Iterator[None]:
    """Report a document that lacks what its standard requires as the document's fault."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"not a valid {kind}: {error} is missing") from None
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError, SyntaxError):
        raise InputError(f"not a valid {kind}: a value is of the wrong kind") from None


def _contents(file: BinaryIO) -> bytes:
    file.seek(0)
    data = file.read(remote.MAX_DOCUMENT_BYTES + 1)
    if len(data) > remote.MAX_DOCUMENT_BYTES:
        raise InputError(f"is larger than the limit of {remote.MAX_DOCUMENT_BYTES >> 20} MB")
    return data


def _parse(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({error})") from None


@lru_cache(2)  # each page of a book is loaded from the same manifest
def _canvases(data: bytes, trusted: bool) -> list[Canvas]:
    return [replace(canvas, trusted=trusted) for canvas in _of_document(_parse(data), trusted)]


def _of_document(document: Any, trusted: bool) -> list[Canvas]:
    with expecting("IIIF document"):
        if annotations := georeference_annotations(document):
            return _annotated(annotations, trusted)
        if type_of(document) == "Manifest":
            return _of_manifest(document)
        if type_of(document) == "Collection":
            raise InputError("is a IIIF collection; give the addresses of its manifests instead")
        if _is_image_service(document):
            return [Canvas(service_url(document), *size_of(document), document)]
    raise InputError("not a IIIF manifest, an image service or a georeference annotation")


def _of_manifest(manifest: Json) -> list[Canvas]:
    version_2 = "sequences" in manifest
    records = manifest["sequences"][0]["canvases"] if version_2 else manifest["items"]
    if not records:
        raise InputError("the manifest has no canvases")
    return [_canvas(record, manifest) for record in records]


def _canvas(record: Json, manifest: Json) -> Canvas:
    if "duration" in record:
        raise InputError("the manifest holds sound or video, which cannot be read")
    size, service, image, fault = size_of(record), None, None, None
    if not remote.is_url(id_of(record)):
        raise InputError("not a valid IIIF document: a canvas has no web address as its id")
    pages = record.get("items", [])
    paintings = record.get("images") or [entry for page in pages for entry in page["items"]]
    if paintings:  # several that each fill the canvas are alternatives, such as infrared views
        body = as_list(paintings[0].get("body") or paintings[0]["resource"])[0]
        if type_of(body) == "Choice":
            body = body.get("default") or body["items"][0]
        if "selector" in body or not _fills(paintings[0], size):
            fault = "its image is cropped or covers only part of the canvas, which is not supported"
        service = next(filter(_is_image_service, as_list(body.get("service"))), None)
        image = id_of(body)
    return Canvas(id_of(record), *size, service, image, record, manifest, fault)


def _fills(painting: Json, size: tuple[int, int]) -> bool:
    target = painting.get("target") or painting.get("on") or ""
    if isinstance(target, dict) and "selector" in target:
        return False
    return id_of(target).partition("#xywh=")[2] in ("", "0,0,{},{}".format(*size))


def _is_image_service(service: Any) -> bool:
    if not isinstance(service, dict):
        return False
    signs = str([service.get(key) for key in ("@context", "protocol", "profile")])
    return type_of(service).startswith("ImageService") or "iiif.io/api/image" in signs


def _annotated(annotations: list[Json], trusted: bool) -> list[Canvas]:
    """Return a canvas for each image that the annotations place, with the annotations on it."""
    by_target: dict[str, list[Json]] = {}
    for annotation in annotations:
        by_target.setdefault(service_url(target_of(annotation)), []).append(annotation)
    found = []
    for url, own in by_target.items():
        target = target_of(own[0])
        record = {**target, "annotations": own}
        if type_of(target) != "Canvas":
            size = size_of(target if "width" in target else description(target, trusted)[0])
            found.append(Canvas(url, *size, target, record=record))
        elif "items" in target:
            found.append(_canvas(record, {}))
        else:
            raise InputError(
                "this annotation names a canvas but not its image; read the manifest instead, "
                "with the annotation beside it as a .georef.json file"
            )
    return found


def description(service: Json, trusted: bool) -> tuple[Json, bool]:
    """Return a service's info.json, fetched unless it is at hand, and whether that is trusted."""
    if {"protocol", "profile", "width", "height"} <= service.keys():
        return service, trusted
    url = f"{service_url(service)}/info.json"
    with reading(Link(url, trusted)) as file, expecting("image service"):
        size_of(info := read_json(file))
    return dict(info), trusted and remote.is_trusted(file)


@contextmanager
def reading(link: Link) -> Iterator[BinaryIO]:
    """Open a URL that a document names. An error names it, and a damaged copy is not kept."""
    try:
        with remote.fetch(link) as file:
            yield file
    except (OSError, ValueError, SyntaxError) as error:
        remote.forget(link)
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"{link.url[:300]!r}: {error}") from None
