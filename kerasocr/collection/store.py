"""A collection: the readings of many scans, and the edits that people have made to them."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from kerasocr.collection import contents, result_files
from kerasocr.collection.database import Database, decode, locate_scan
from kerasocr.collection.records import (
    Conflict,
    FieldInfo,
    Hit,
    Located,
    LoggedEdit,
    PageInfo,
    Summary,
)
from kerasocr.collection.schema import OLD_INDEX, SCHEMA, rows_of
from kerasocr.collection.search import Match, find
from kerasocr.collection.sources import Scan, Source, Sources, as_scan, file_name, image_name
from kerasocr.collection.stamps import Stamp
from kerasocr.errors import InputError
from kerasocr.formats._values import path_from
from kerasocr.formats.jsonl import parse_item
from kerasocr.labels.edits import Edit, Items, Word, fingerprint, identify, published
from kerasocr.results import Item, Page
from kerasocr.utils.files import COLLECTION_DATABASE

_PAGES = "pages JOIN sources ON sources.id = source"


class Collection:
    """The database in a folder that `kerasocr read -o FOLDER` wrote.

    With `create`, a folder that is not a collection yet becomes one. Threads may share a
    collection, and several processes may open the same one. Pages are known by their ids.

        with Collection("results") as collection:
            for hit in collection.search("Terre Haute"):
                print(hit.page.name, hit.text, hit.polygon)
    """

    def __init__(self, folder: str | os.PathLike[str], create: bool = False) -> None:
        self.folder = Path(folder).resolve()
        is_old = (self.folder / OLD_INDEX).is_file()
        self.database = Database(Path(folder), SCHEMA if create or is_old else None)
        self.sources = Sources(self.database, self.folder)
        if is_old and not self.database.value("SELECT 1 FROM sources LIMIT 1"):
            from kerasocr.collection.migration import take_over

            take_over(self)

    @staticmethod
    def exists(folder: Path) -> bool:
        """Whether a folder is a collection, of this version or an older one."""
        return (folder / COLLECTION_DATABASE).is_file() or (folder / OLD_INDEX).is_file()

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Browsing

    def summary(self) -> Summary:
        (row,) = self.database.rows(
            "SELECT count(DISTINCT source), count(*), total(items), total(checked) FROM pages"
        )
        return Summary(*map(int, row))

    def fields(self) -> list[FieldInfo]:
        """The form fields, in the order in which they were first read."""
        rows = self.database.rows(
            "SELECT field, count(*), sum(checked) FROM items WHERE field IS NOT NULL "
            "GROUP BY field ORDER BY min(id)"
        )
        return [FieldInfo(*row) for row in rows]

    def list_pages(
        self, name: str = "", offset: int = 0, limit: int | None = None
    ) -> list[PageInfo]:
        """The pages whose file name contains `name`, sorted by that name."""
        return self._select(
            "instr(name, ?) ORDER BY name, path, number LIMIT ? OFFSET ?",
            *(name.casefold(), -1 if limit is None else limit, offset),
        )

    def count_pages(self, name: str = "") -> int:
        query = f"SELECT count(*) FROM {_PAGES} WHERE instr(name, ?)"
        return int(self.database.value(query, name.casefold()))

    def info(self, page: int) -> PageInfo:
        for info in self._select("pages.id = ?", page):
            return info
        raise InputError(f"{self.folder}: has no page with the id {page}")

    def items(self, page: int) -> Items:
        """A page's items with the edits applied. Those marked as not text have an empty text."""
        with self.database.transaction(write=False) as connection:
            return contents.load(connection, page)

    def reading(self, page: int) -> Items:
        """A page's items as the model read them."""
        with self.database.transaction(write=False) as connection:
            return contents.load_reading(connection, page)

    def page(self, page: int) -> Page:
        """A page with the edits applied, ready for any output format."""
        return published(self.info(page).empty_page(), self.items(page).values())

    def pages(self, source: Source | None = None) -> Iterator[Page]:
        """Every page, or those of one source, with the edits applied."""
        infos = self._select("source = ? ORDER BY number", source.id) if source else None
        for info in self.list_pages() if infos is None else infos:
            yield published(info.empty_page(), self.items(info.id).values())

    def doubtful(
        self, field: str | None = None, page: int | None = None, offset: int = 0, limit: int = 100
    ) -> list[Located]:
        """The unchecked items, least confident first: all, or those of one field or page."""
        values: list[object] = [] if field is None else [field]
        condition = "NOT checked" if field is None else "field = ? AND checked = 0"
        if page is not None:
            condition, values = f"{condition} AND id BETWEEN ? AND ?", [*values, *rows_of(page)]
        with self.database.transaction(write=False):
            rows = self.database.rows(
                f"SELECT page, name, record FROM items {'' if page is None else 'NOT INDEXED'} "
                f"WHERE {condition} ORDER BY confidence, id LIMIT ? OFFSET ?",
                *(*values, limit, offset),
            )
            infos = {id: self.info(id) for id in {row[0] for row in rows}}
            return [Located(infos[id], name, decode(item, parse_item)) for id, name, item in rows]

    def search(self, query: str, limit: int | None = 50, page: int | None = None) -> list[Hit]:
        """The places where a word or phrase stands, best first.

        Case, accents and punctuation are ignored, and a letter may be wrong or missing.
        """
        with self.database.transaction(write=False):
            matches = find(self.database, query, limit, page)
            infos = {id: self.info(id) for id in {match.page for match in matches}}
            return [self._hit(infos[match.page], match) for match in matches]

    # Editing

    def edit(self, page: int, edit: Edit) -> Items:
        """Store an edit, and return the page's items. Storing it a second time changes nothing.

        Raises `Conflict` if the items that it replaces have changed since they were shown.
        """
        with self.database.transaction() as connection:
            info, old = self.info(page), self.items(page)
            if self.database.value("SELECT 1 FROM edits WHERE name = ?", edit.id):
                return old
            self.require_positions(info)
            _require_current(edit, old)
            edit = replace(edit, reading=None)  # it is made on the present one
            self._append(info, [edit], old)
            items = contents.corrected(old, [edit], info.empty_page())
            contents.store(connection, page, info.unit, items, old)
            return items

    def log(self, page: PageInfo, edits: Iterable[Edit]) -> None:
        """Store edits that were made elsewhere. They are matched to the page's items by place."""
        with self.database.transaction():
            self._append(page, edits, self.items(page.id))
            self._store(page.id, page.empty_page(), self.reading(page.id))

    def require_positions(self, page: PageInfo) -> None:
        """Refuse to correct a page whose words were recovered without their outlines."""
        old = (stamp := self._stamp(page)) and stamp.recovered_from
        if old in ("text", "geojson") and page.items > 1:  # a single item may be a whole crop
            raise InputError(
                f"{page.name}: its old {old} result does not say where each word stands; "
                "run `kerasocr read` with --reread before you correct it"
            )

    def require_same_scan(self, page: PageInfo) -> None:
        """Refuse to pair a page's text with a picture that it was not read from."""
        stamp = self._stamp(page)
        if stamp and isinstance(page.scan, Path) and stamp.is_replaced(page.scan):
            raise InputError(f"{page.scan}: has changed since it was read; read it again")

    def undo(self, edit: str) -> int:
        """Take back the edit with this id, and return its page's id."""
        return self._set_undone(edit, True)

    def redo(self, edit: str) -> int:
        """Restore an edit that was undone, and return its page's id."""
        return self._set_undone(edit, False)

    def history(self, page: int | None = None, limit: int | None = 100) -> list[LoggedEdit]:
        """The edits of the collection or of one page, newest first."""
        rows = self.database.rows(
            "SELECT pages.id, record, time, undone FROM edits JOIN pages USING (source, number) "
            f"WHERE {'? IS NULL' if page is None else 'pages.id = ?'} "
            "ORDER BY edits.id DESC LIMIT ?",
            *(page, -1 if limit is None else limit),
        )
        with self.database.naming_faults():
            return [
                LoggedEdit(id, decode(record, Edit.parse), time, bool(undone))
                for id, record, time, undone in rows
            ]

    def update_results(self) -> list[InputError]:
        """Rewrite the result files that lack an edit. Return the errors of those that failed."""
        return result_files.update_all(self)

    # Storing readings

    def add(self, scan: Scan | Source, pages: Sequence[Page]) -> None:
        """Store the reading of a file or URL. Edits of an earlier reading are applied to it."""
        with self.database.transaction() as connection:
            source = scan if isinstance(scan, Source) else self.sources.register([as_scan(scan)])[0]
            stored = dict(
                self.database.rows("SELECT number, id FROM pages WHERE source = ?", source.id)
            )
            for page in pages:
                values = page.width, page.height, page.unit, page.rotation, page.template
                id = connection.execute(
                    "REPLACE INTO pages "
                    "(id, source, number, width, height, unit, rotation, template) "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (stored.pop(page.number, None), source.id, page.number, *values),
                ).lastrowid
                assert id is not None
                connection.execute("DELETE FROM readings WHERE page = ?", [id])
                self._store(id, page, identify(page.items))
            for id in stored.values():
                contents.store(connection, id, "word", {})
                connection.execute("DELETE FROM readings WHERE page = ?", [id])
                connection.execute("DELETE FROM pages WHERE id = ?", [id])
            connection.execute(
                "UPDATE sources SET revision = revision + 1 WHERE id = ?", [source.id]
            )

    def options(self) -> dict[str, Any]:
        """The arguments of the `Reader` that last read into the collection."""
        stored = self.database.value("SELECT value FROM settings WHERE name = 'reader'")
        if stored is None:
            unit = self.database.value("SELECT unit FROM pages LIMIT 1")
            return {"model": "handwriting" if unit == "line" else "maps"}
        with self.database.naming_faults():
            options = decode(stored, dict)
        return {
            name: self.folder / value["path"] if isinstance(value, dict) else value
            for name, value in options.items()
        }

    def set_options(self, options: dict[str, Any]) -> None:
        """Record the reader's arguments. Paths are stored relative to the folder."""
        stored = json.dumps(options, default=lambda path: {"path": path_from(self.folder, path)})
        self.database.rows("REPLACE INTO settings VALUES ('reader', ?)", stored)

    def _select(self, condition: str, *values: object) -> list[PageInfo]:
        rows = self.database.rows(
            "SELECT pages.id, path, given, number, width, height, unit, rotation, template, "
            f"items, checked FROM {_PAGES} WHERE {condition}",
            *values,
        )
        infos = []
        for id, path, given, *more in rows:
            scan = locate_scan(self.folder, path)
            infos.append(PageInfo(id, file_name(scan), scan, image_name(scan, given), *more))
        return infos

    def _stamp(self, page: PageInfo) -> Stamp | None:
        (source,) = self.sources.select("id = (SELECT source FROM pages WHERE id = ?)", page.id)
        return source.stamp

    def _hit(self, page: PageInfo, match: Match) -> Hit:
        query, first = "SELECT name, record FROM items WHERE id = ?", rows_of(page.id)[0]
        rows = [self.database.rows(query, first + position)[0] for position in match.positions]
        items = published(page.empty_page(), (decode(row[1], parse_item) for row in rows)).items
        return Hit(page, tuple(row[0] for row in rows), items, match.score)

    def _set_undone(self, name: str, undone: bool) -> int:
        with self.database.transaction():
            page = self.database.value(
                "SELECT pages.id FROM edits JOIN pages USING (source, number) WHERE name = ?", name
            )
            if page is None:
                raise InputError(f"{self.folder}: has no edit with the id {name}")
            later: set[str] = set()
            for entry in self.history(page, None):
                ids = {word.id for word in (*entry.edit.before, *entry.edit.after)}
                if entry.edit.id == name:
                    break
                later |= set() if entry.undone else ids
            if entry.undone != undone:
                if ids & later:
                    raise Conflict("a later edit changed the same text; undo that one first")
                if not undone and entry.edit.reading == fingerprint(self.reading(page)):
                    _require_current(entry.edit, self.items(page))
                self.database.rows("UPDATE edits SET undone = ? WHERE name = ?", undone, name)
                self._store(page, self.info(page).empty_page(), self.reading(page))
                self._count_revision(page)
            return int(page)

    def _append(self, page: PageInfo, edits: Iterable[Edit], items: Items) -> None:
        """Add edits to the log, with all that is needed to match them to a later reading."""
        with self.database.transaction() as connection:
            reading = contents.keep_reading(connection, page.id, items)
            for edit in edits:
                edit = replace(
                    edit,
                    before=_with_fields(edit.before, items),
                    after=_with_fields(edit.after, items),
                    width=edit.width or page.width,
                    height=edit.height or page.height,
                    reading=edit.reading or reading,
                )
                connection.execute(
                    "INSERT OR IGNORE INTO edits (name, source, number, record) "
                    "SELECT ?, source, number, ? FROM pages WHERE id = ?",
                    (edit.id, json.dumps(edit.record()), page.id),
                )
            self._count_revision(page.id)

    def _count_revision(self, page: int) -> None:
        self.database.rows(
            "UPDATE sources SET revision = revision + 1 "
            "WHERE id = (SELECT source FROM pages WHERE id = ?)",
            page,
        )

    def _store(self, id: int, page: Page, reading: Items) -> None:
        """Apply a page's whole log to a reading, and store the outcome."""
        with self.database.transaction() as connection:
            edits = [entry.edit for entry in self.history(id, None)[::-1] if not entry.undone]
            if edits:
                contents.keep_reading(connection, id, reading)
            contents.store(connection, id, page.unit, contents.corrected(reading, edits, page))


def _with_fields(words: Iterable[Word], items: Items) -> tuple[Word, ...]:
    """Name each word's form field, by which a later reading is matched."""
    return tuple(replace(w, field=items[w.id].field) if w.id in items else w for w in words)


def _require_current(edit: Edit, items: Items) -> None:
    shown = {word.id: word for word in edit.before}
    if any(word.id in items and word.id not in shown for word in edit.after) or not all(
        id in items and _is_as_shown(items[id], word) for id, word in shown.items()
    ):
        raise Conflict("the text has changed since it was shown; look at it again")


def _is_as_shown(item: Item, word: Word) -> bool:
    return item.text.split() == word.text.split() and item.polygon == word.polygon
