"""The web app in which a person adjusts a template and tries it on a scan."""

import base64
import copy
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from kerasocr import images
from kerasocr.errors import InputError
from kerasocr.forms.constraint import Constraint
from kerasocr.forms.kinds import KINDS
from kerasocr.forms.template import Template, corners, parse_template, read_json, save_template
from kerasocr.preprocess import Grey
from kerasocr.results import Page

Read = Callable[[Path, bytes], Iterator[Page]]  # from a template file and a scan to its pages


def editor(path: Path, read: Read) -> Starlette:
    """Return the app for one template file. The file may have mistakes in its fields."""
    blanks = [_blank_of(page, path) for page in _pages(read_json(path), path)]
    pictures = list(map(_data_url, blanks))

    def load(request: Request) -> Response:
        state = {"template": read_json(path), "name": path.name, "types": list(KINDS)}
        return JSONResponse(state | {"blanks": pictures})

    async def save(request: Request) -> Response:
        _checked(stored := await request.json(), path)
        save_template(stored, path)
        return JSONResponse({})

    def trial(stored: Any, scan: bytes) -> dict[str, Any]:
        templates = _checked(stored, path)
        with tempfile.TemporaryDirectory() as folder:
            save_template(_with_full_paths(stored, path), draft := Path(folder) / path.name)
            page = next(read(draft, scan))
        index = [template.name for template in templates].index(page.template or "")
        answers = {item.field: (item.text, item.confidence, item.value) for item in page.items}
        upright = _laid_over(images.load(scan), page, templates[index], blanks[index])
        return {"page": index, "answers": answers, "picture": _data_url(upright)}

    async def try_out(request: Request) -> Response:
        body = await request.json()
        scan = base64.b64decode(body["scan"])
        return JSONResponse(await run_in_threadpool(trial, body["template"], scan))

    def refuse(request: Request, error: Exception) -> Response:
        return JSONResponse({"error": str(error).removeprefix(f"{path}: ")}, 400)

    routes = [
        Route("/template", load),
        Route("/template", save, methods=["PUT"]),
        Route("/trial", try_out, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
    ]
    return Starlette(routes=routes, exception_handlers={InputError: refuse})


def _pages(stored: Any, path: Path) -> list[dict[str, Any]]:
    pages = stored.get("pages", [stored]) if isinstance(stored, dict) else None
    if not isinstance(pages, list) or not all(
        isinstance(page, dict) and isinstance(page.get("image"), str) for page in pages
    ):
        raise InputError(f'{path}: the editor needs a template with the "image" of its blank form')
    return pages


def _blank_of(page: dict[str, Any], path: Path) -> Grey:
    return images.load(path.parent / page["image"], page.get("image_page") or 1)


def _checked(stored: Any, path: Path) -> list[Template]:
    templates = parse_template(stored, path)
    for template in templates:
        for field in template.fields:
            Constraint(field)  # which reads its list
    return templates


def _with_full_paths(stored: Any, path: Path) -> Any:
    stored = copy.deepcopy(stored)
    for page in _pages(stored, path):
        for owner, key in (page, "image"), *((field, "lexicon") for field in page["fields"]):
            if owner.get(key) and isinstance(owner[key], str):
                owner[key] = str(path.parent.absolute() / owner[key])
    return stored


def _laid_over(scan: Grey, page: Page, template: Template, blank: Grey) -> Grey:
    """The scan in the pixels of the blank form, so that the same boxes fit it."""
    on_scan = np.concatenate([item.polygon for item in page.items])
    on_blank = np.concatenate([corners(field.box) for field in template.fields])
    homography, _ = cv2.findHomography(on_scan, on_blank)
    return cv2.warpPerspective(scan, homography, blank.shape[::-1], borderValue=128)


def _data_url(image: Grey) -> str:
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", image)[1]).decode()
