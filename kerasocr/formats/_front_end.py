"""The page that the offline HTML file and the review app share, and the records that it takes."""

import json
from base64 import b64encode
from importlib.resources import files
from string import Template
from typing import Any, Literal

from kerasocr.formats._pyramid import TILE
from kerasocr.formats._scan import SURE
from kerasocr.formats._values import printable, to_json
from kerasocr.formats.jsonl import item_record
from kerasocr.results import Item, Page

Record = dict[str, Any]


def document(store: Literal["offline", "server"], about: Record) -> tuple[str, str]:
    """Return the page with its style and scripts inlined, in two parts. Data may go between them.

    The scripts stay JavaScript modules, which import each other through an import map.
    """
    assets = files(__package__) / "assets"
    modules = {
        file.name.removesuffix(".js"): "data:text/javascript;charset=utf-8;base64,"
        + b64encode(file.read_bytes() + f"//# sourceURL={file.name}".encode()).decode()
        for folder in ("app", store)
        for file in sorted((assets / folder).iterdir(), key=str)
        if file.name.endswith(".js")
    }
    head, tail = (assets / "index.html").read_text("utf-8").split("$data\n")
    head = Template(head).substitute(
        store=store,
        connect="'self'" if store == "server" else "'none'",
        style=(assets / "style.css").read_text("utf-8"),
        modules=json.dumps({"imports": modules}, indent=0),
    )
    return head + data_element("about", {"sure": SURE, "tile": TILE, **about}), tail


def data_element(kind: str, record: Record) -> str:
    data = to_json(record).replace("<", "\\u003c")  # so that no text can end the element
    return f'<script type="application/json" class="{kind}">{data}</script>\n'


def page_record(page: Page) -> Record:
    return {
        "number": page.number,
        "width": page.width,
        "height": page.height,
        "unit": page.unit,
        "rotation": page.rotation,
    }


def shown_item(id: str, item: Item) -> Record:
    record = {"id": id, **item_record(item), "text": printable(item.text)}
    for unused in ("character_confidences", "alternatives"):
        record.pop(unused, None)
    return record
