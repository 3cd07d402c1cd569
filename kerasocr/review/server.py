"""The review app's web interface. Its client is kerasocr/formats/assets/server/store.js."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from dataclasses import asdict
from hashlib import sha256
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from kerasocr import formats
from kerasocr.collection import Collection, Conflict, PageInfo
from kerasocr.errors import InputError
from kerasocr.formats._front_end import Record, document, page_record, shown_item
from kerasocr.formats._pyramid import Address
from kerasocr.formats._values import printable
from kerasocr.labels.edits import Edit, Items
from kerasocr.labels.records import outline
from kerasocr.review import content_search, downloads
from kerasocr.review.drawn import OutlineReader
from kerasocr.review.result_updates import ResultUpdater
from kerasocr.review.tiles import Tiles

_TILE_PATIENCE = 0.5  # seconds, after which the browser is told to ask again
_LARGEST_NUMBER = 2**31 - 1


def create_app(collection: Collection, base_url: str | None = None) -> Starlette:
    """Return the review app. Serve it with `kerasocr.review.guard.serve`.

    `base_url` is where the collection's IIIF files are published, if they are.
    """
    review = _Review(collection, base_url)
    routes = {
        "GET /": review.front_end,
        "GET /api/summary": review.summary,
        "GET /api/pages": review.pages,
        "GET /api/pages/{id}": review.page,
        "GET /api/pages/{id}/tiles/{level}/{column}/{row}": review.tile,
        "GET /api/pages/{id}/last-edit": review.last_edit,
        "POST /api/pages/{id}/edits": review.edit,
        "POST /api/pages/{id}/read": review.read,
        "POST /api/edits/{edit}/undo": review.undo,
        "POST /api/edits/{edit}/redo": review.redo,
        "GET /api/doubtful": review.doubtful,
        "GET /api/search": review.search,
        "GET /api/download": review.download,
        "GET /api/download-hits": review.download_hits,
        "GET /iiif/search": review.content_search,
        "GET /iiif/pages/{id}/search": review.content_search,
    }
    return Starlette(
        routes=[review.route(*pair) for pair in routes.items()],
        lifespan=review.lifespan,
    )


class _Review:
    """The handlers. Each runs in a thread, and returns a response or a value for JSON."""

    def __init__(self, collection: Collection, base_url: str | None) -> None:
        self._collection, self._base_url = collection, base_url
        # A tab that was left open must not edit another collection that is served later.
        self._key = sha256(bytes(collection.folder)).hexdigest()[:16]

    @asynccontextmanager
    async def lifespan(self, app: Starlette) -> AsyncIterator[None]:
        with (
            closing(ResultUpdater(self._collection)) as self._updater,
            closing(Tiles(self._collection.folder)) as self._tiles,
        ):
            self._reader = OutlineReader(self._collection, self._tiles)
            yield

    def route(self, method_and_path: str, handler: Callable[[Request], Any]) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                if request.headers.get("x-collection", self._key) != self._key:
                    raise InputError("another collection is being served now; reload this page")
                request.state.body = await _body(request)
                result = await run_in_threadpool(handler, request)
            except (InputError, OSError) as error:
                status = 409 if isinstance(error, Conflict) else 400
                result = PlainTextResponse(printable(str(error)), status)
            response = result if isinstance(result, Response) else JSONResponse(result)
            response.headers["Cache-Control"] = "no-store"
            return response

        method, path = method_and_path.split()
        return Route(path, endpoint, methods=[method])

    def front_end(self, request: Request) -> Response:
        about = {
            "title": printable(self._collection.folder.name),
            "key": self._key,
            "baseUrl": self._base_url,
            "formats": {name: format.options for name, format in formats.FORMATS.items()},
        }
        return HTMLResponse("".join(document("server", about)))

    def summary(self, request: Request) -> Record:
        fields = [field._asdict() for field in self._collection.fields()]
        return {**self._collection.summary()._asdict(), "fields": fields}

    def pages(self, request: Request) -> list[Record]:
        name = request.query_params.get("name", "")
        offset, limit = _number(request, "offset") or 0, _number(request, "limit")
        return list(map(self._page, self._collection.list_pages(name, offset, limit)))

    def page(self, request: Request) -> Record:
        info = self._info(request)
        return self._entry(info, self._collection.items(info.id))

    def tile(self, request: Request) -> Response:
        tile = Address(*(_number(request, part) or 0 for part in Address._fields))
        jpeg = self._tiles.get(self._info(request), tile, _TILE_PATIENCE)
        return Response(jpeg, media_type="image/jpeg") if jpeg else Response(status_code=202)

    def last_edit(self, request: Request) -> Record | None:
        history = self._collection.history(self._info(request).id, None)
        return next((entry.edit.record() for entry in history if not entry.undone), None)

    def edit(self, request: Request) -> Record:
        info = self._info(request)
        items = self._collection.edit(info.id, Edit.parse(request.state.body))
        self._updater.notify()
        return self._entry(info, items)

    def read(self, request: Request) -> Record:
        try:
            polygon = outline(request.state.body["polygon"])
        except (ValueError, KeyError, TypeError):
            raise InputError("the request holds no outline") from None
        return asdict(self._reader.read(self._info(request), polygon))

    def undo(self, request: Request) -> None:
        self._collection.undo(request.path_params["edit"])
        self._updater.notify()

    def redo(self, request: Request) -> None:
        self._collection.redo(request.path_params["edit"])
        self._updater.notify()

    def doubtful(self, request: Request) -> list[Record]:
        field, page = request.query_params.get("field"), _number(request, "page")
        found = self._collection.doubtful(field, page, limit=_number(request, "limit") or 100)
        return [self._entry(page, {id: item}) for page, id, item in found]

    def search(self, request: Request) -> list[Record]:
        query, limit = request.query_params.get("q", ""), _number(request, "limit") or 100
        return [
            self._entry(hit.page, dict(zip(hit.ids, hit.items, strict=True)))
            for hit in self._collection.search(query, limit)
        ]

    def download(self, request: Request) -> Response:
        given = request.query_params
        options: formats.Options = {
            "base_url": given.get("base_url") or self._base_url,
            "crs": given.get("crs") or None,
            "per_label": "per_label" in given,
        }
        page, format = _number(request, "page"), given.get("format", "")
        return downloads.results(self._collection, page, format, options)

    def download_hits(self, request: Request) -> Response:
        query, format = (request.query_params.get(name, "") for name in ("q", "format"))
        return downloads.search_hits(self._collection, query, format)

    def content_search(self, request: Request) -> Record:
        page = self._info(request).id if request.path_params else None
        number, base_url = (
            _number(request, "page") or 1,
            self._base_url or f"{request.base_url}iiif",
        )
        return content_search.answer(self._collection, request.url, number, page, base_url)

    def _info(self, request: Request) -> PageInfo:
        return self._collection.info(_number(request, "id") or 0)

    def _page(self, info: PageInfo) -> Record:
        return {
            **page_record(info.empty_page()),
            "id": info.id,
            "key": f"{self._key} {info.id}",
            "name": printable(info.name),
            "items": info.items,
            "checked": info.checked,
        }

    def _entry(self, info: PageInfo, items: Items) -> Record:
        return {"page": self._page(info), "items": [shown_item(*pair) for pair in items.items()]}


async def _body(request: Request) -> Any:
    try:
        return await request.json() if await request.body() else None
    except (ValueError, RecursionError):
        raise InputError("the request is not JSON") from None


def _number(request: Request, name: str) -> int | None:
    """Return a whole number from the request's path or query, if it is there."""
    text = request.path_params.get(name, request.query_params.get(name))
    if text is None:
        return None
    if not (text.isdecimal() and len(text) <= 10 and int(text) <= _LARGEST_NUMBER):
        raise InputError(f"{name} must be a whole number up to {_LARGEST_NUMBER}")
    return int(text)
