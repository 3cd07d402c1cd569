"""Storing and loading the items of one page, together with their part of the search index."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kerasocr.collection import index
from kerasocr.collection.database import decode
from kerasocr.collection.schema import PAGE_BITS, rows_of
from kerasocr.errors import InputError
from kerasocr.formats.jsonl import item_record, parse_item
from kerasocr.forms.kinds import standard_value
from kerasocr.labels.edits import Edit, Items, fingerprint, replay
from kerasocr.results import Item, Page
from kerasocr.text import Unit

Row = tuple[Any, ...]  # its first value is its id

MAX_ITEMS = 1 << (PAGE_BITS - 2)  # of a page; it may have several passages per item

_COLUMNS = "id, name, confidence, checked, field, record"
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def corrected(reading: Items, edits: Sequence[Edit], page: Page) -> Items:
    """Apply edits to the reading of a page. A typed form field gets the value of its new text."""
    items = replay(reading, edits, page.width, page.height)
    return items | {
        id: replace(item, value=standard_value(item.kind, item.text))
        for id, item in items.items()
        if item.kind and item.value is None and item is not reading.get(id)
    }


def load(connection: sqlite3.Connection, page: int) -> Items:
    """The page's items as they stand."""
    rows = connection.execute(
        "SELECT name, record FROM items WHERE id BETWEEN ? AND ? ORDER BY id", rows_of(page)
    )
    return {name: decode(record, parse_item) for name, record in rows}


def load_reading(connection: sqlite3.Connection, page: int) -> Items:
    """The page's items as the model read them."""
    for (records,) in connection.execute("SELECT records FROM readings WHERE page = ?", [page]):
        return decode(records, lambda named: {name: parse_item(named[name]) for name in named})
    return load(connection, page)


def keep_reading(connection: sqlite3.Connection, page: int, items: Items) -> str:
    """Keep the items as the model's reading, unless the page has one. Return its fingerprint."""
    query = "SELECT key FROM readings, json_each(records) WHERE page = ?"
    if not connection.execute("SELECT 1 FROM readings WHERE page = ?", [page]).fetchall():
        records = _to_json({name: item_record(item) for name, item in items.items()})
        connection.execute("INSERT INTO readings VALUES (?, ?)", (page, records))
    return fingerprint(name for (name,) in connection.execute(query, [page]))


def store(
    connection: sqlite3.Connection, page: int, unit: Unit, items: Items, old: Items | None = None
) -> None:
    """Make these the page's items. Only the rows that differ are written.

    Giving the `old` items saves time if few of them change.
    """
    if len(items) > MAX_ITEMS:
        raise InputError(f"a page of a collection may have up to {MAX_ITEMS:,} items")
    first = rows_of(page)[0]
    if old and list(old) == list(items):
        changed = [(id, name) for id, name in enumerate(items, first) if items[name] != old[name]]
        rows = [_row(id, name, items[name]) for id, name in changed]
        connection.executemany(f"REPLACE INTO items ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)", rows)
        same_passages = all(_layout(items[name]) == _layout(old[name]) for _, name in changed)
    else:
        rows = [_row(id, *named) for id, named in enumerate(items.items(), first)]
        _update(connection, page, "items", _COLUMNS, rows)
        same_passages = False
    if not same_passages:
        found = index.passages(list(items.values()), unit)
        passages = [(id, *passage) for id, passage in enumerate(found, first)]
        _index(connection, *_update(connection, page, "passages", "id, positions, words", passages))
    connection.execute(
        "UPDATE pages SET items = ?, checked = ? WHERE id = ?",
        (len(items), sum(item.checked for item in items.values()), page),
    )


def _row(id: int, name: str, item: Item) -> Row:
    return id, name, item.confidence, item.checked, item.field, _to_json(item_record(item))


def _layout(item: Item) -> object:
    """All that the passages depend on."""
    return item.text, item.polygon, item.group, item.field


def _update(
    connection: sqlite3.Connection, page: int, table: str, columns: str, rows: list[Row]
) -> tuple[list[Row], list[Row]]:
    """Replace the page's rows of a table. Return those that were removed and those added."""
    query = f"SELECT {columns} FROM {table} WHERE id BETWEEN ? AND ?"
    stored = set(connection.execute(query, rows_of(page)))
    old, new = sorted(stored.difference(rows)), [row for row in rows if row not in stored]
    connection.executemany(f"DELETE FROM {table} WHERE id = ?", [row[:1] for row in old])
    slots = ", ".join("?" for _ in columns.split())
    connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({slots})", new)
    return old, new


def _index(connection: sqlite3.Connection, old: list[Row], new: list[Row]) -> None:
    """Update the indexes after passages were replaced. Triggers would be several times slower."""
    connection.executemany(
        "INSERT INTO passages_index (passages_index, rowid, words) VALUES ('delete', ?, ?)",
        [(id, words) for id, _, words in old],
    )
    connection.executemany(
        "INSERT INTO passages_index (rowid, words) VALUES (?, ?)",
        [(id, words) for id, _, words in new],
    )
    vocabulary = sorted({word for *_, words in new for word in words.split()})
    added = connection.execute(
        "INSERT OR IGNORE INTO vocabulary (word) SELECT value FROM json_each(?) RETURNING id, word",
        [_to_json(vocabulary)],
    ).fetchall()
    connection.executemany("INSERT INTO vocabulary_index (rowid, word) VALUES (?, ?)", added)
