"""Telling a new scan of the same page from another page that has taken its file name."""

from collections.abc import Iterable, Sequence

from kerasocr.collection.index import words
from kerasocr.collection.sources import Source
from kerasocr.collection.store import Collection
from kerasocr.errors import InputError
from kerasocr.forms.kinds import MARKS
from kerasocr.labels.edits import identify, scale_between
from kerasocr.labels.shapes import covered
from kerasocr.results import Item, Page

_RUN = 5  # characters; different pages in one language share most shorter runs
_MIN_SHARE = 0.3  # of the runs of the reading that has fewer


def require_same_pages(collection: Collection, source: Source, pages: Sequence[Page]) -> None:
    """Refuse a reading if the corrections of one of its pages would land on other text."""
    for page in pages:
        id = collection.database.value(
            "SELECT pages.id FROM pages JOIN edits USING (source, number) "
            "WHERE source = ? AND number = ? AND NOT undone LIMIT 1",
            *(source.id, page.number),
        )
        if id is None:
            continue
        read, corrected = collection.reading(id).values(), collection.items(id).values()
        if not (_are_alike(read, page.items) or _are_alike(corrected, page.items)):
            problem = "is not the page that was corrected"
        elif not _line_up(collection.page(id), page):
            problem = "was cropped, shifted or turned since it was corrected"
        else:
            continue
        raise InputError(
            f"{source.scan}: page {page.number} {problem}; give the new scan another name, or "
            "give --reread to apply the corrections to it all the same"
        )


def _line_up(old: Page, new: Page) -> bool:
    """Whether most text stands where it stood. Form fields are matched by name instead."""
    scale = scale_between((old.width, old.height), (new.width, new.height)) or 1
    outlines = [[(x * scale, y * scale) for x, y in item.polygon] for item in old.items]
    found = identify(item for item in new.items if item.field is None)
    return 2 * len(covered(found, outlines)) >= min(len(found), len(outlines))


def _are_alike(first: Iterable[Item], second: Iterable[Item]) -> bool:
    fewer, more = sorted((_runs(first), _runs(second)), key=len)
    return len(fewer & more) >= _MIN_SHARE * len(fewer)


def _runs(items: Iterable[Item]) -> set[str]:
    texts = ("".join(words(item.text)) for item in items if item.kind not in MARKS)
    return {t[i : i + _RUN] for t in texts if t for i in range(max(1, len(t) - _RUN + 1))}
