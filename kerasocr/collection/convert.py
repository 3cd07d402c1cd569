"""Stored results with their corrections, ready to be written in another format."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from kerasocr.collection.contents import corrected
from kerasocr.collection.records import PageInfo
from kerasocr.collection.recovery import LOSSES
from kerasocr.collection.sources import as_scan, claim_stem
from kerasocr.collection.store import Collection
from kerasocr.errors import InputError
from kerasocr.formats import jsonl
from kerasocr.formats._values import printable
from kerasocr.images.remote import is_url
from kerasocr.labels.corrections import read_edits
from kerasocr.labels.edits import Edit, Items, identify, published
from kerasocr.labels.records import find_image
from kerasocr.results import Page

Fail = Callable[[InputError], None]


class Document(NamedTuple):
    """The pages of one file or URL, and the stem for its result."""

    stem: str
    pages: list[Page]


def from_collection(
    collection: Collection, corrections: Sequence[Path], fail: Fail, with_scans: bool = False
) -> Iterator[Document]:
    """The collection's text with its own edits, and then with those of the corrections files.

    With `with_scans`, a scan that is missing or has changed since it was read is an error.
    """
    sources = {source.scan: source for source in collection.sources.select()}
    old = Counter(source.stamp.recovered_from for source in sources.values() if source.stamp)
    for format, count in old.items():
        if format and (loss := LOSSES.get(format, "their text")):
            logging.getLogger("kerasocr").warning(
                f"{count:,} scans have only old {format} results, which lack {loss}; "
                "`read --reread` restores that"
            )
    infos = collection.list_pages()
    edits = _new_edits(collection, infos, corrections, fail)
    for scan, group in groupby(enumerate(infos), lambda pair: pair[1].scan):
        numbered = list(group)
        try:
            if with_scans:
                collection.require_same_scan(numbered[0][1])
        except InputError as error:
            fail(error)
            continue
        pages = [
            _edited(info.empty_page(), collection.items(info.id), edits.get(n, []))
            for n, info in numbered
        ]
        yield Document(sources[scan].stem, pages)


def from_jsonl(path: Path, corrections: Sequence[Path], fail: Fail) -> Iterator[Document]:
    """The pages of a JSON Lines file, with the edits of the corrections files."""
    edits = {}
    if corrections:
        pages = [replace(page, items=()) for page in _load(path)]
        edits = _edits_by_page(corrections, pages, fail)
    taken: set[str] = set()
    for image, group in groupby(enumerate(_load(path)), lambda pair: pair[1].image):
        pages = [_edited(page, identify(page.items), edits.get(n, [])) for n, page in group]
        yield Document(claim_stem(as_scan(image or "image"), taken, set()), pages)


def store_corrections(collection: Collection, corrections: Sequence[Path], fail: Fail) -> None:
    """Add the edits of corrections files to the collection's own. None is added twice."""
    infos = collection.list_pages()
    edits = _new_edits(collection, infos, corrections, fail)
    with collection.database.transaction():
        for n, of_page in edits.items():
            collection.log(infos[n], of_page)


def _new_edits(
    collection: Collection, infos: Sequence[PageInfo], corrections: Sequence[Path], fail: Fail
) -> dict[int, list[Edit]]:
    """The edits for each index into `infos`, without those that the collection has already."""
    new = {}
    for n, edits in _edits_by_page(corrections, [i.empty_page() for i in infos], fail).items():
        try:
            collection.require_positions(infos[n])
        except InputError as error:
            fail(error)
        else:
            known = {entry.edit.id for entry in collection.history(infos[n].id, None)}
            new[n] = [edit for edit in edits if edit.id not in known]
    return new


def _load(path: Path) -> Iterator[Page]:
    """A relative image is sought from here, from the file's folder and from the one above it."""
    for page in jsonl.load(path):
        if page.image and not is_url(page.image) and not Path(page.image).is_file():
            scan = find_image([Path(), path.parent, path.resolve().parent.parent], page.image)
            page = replace(page, image=str(scan) if scan.is_file() else page.image)
        yield replace(page, source=as_scan(page.image) if page.image else None)


def _edited(page: Page, items: Items, edits: Sequence[Edit]) -> Page:
    return published(page, corrected(items, edits, page).values())


def _edits_by_page(
    corrections: Sequence[Path], pages: Sequence[Page], fail: Fail
) -> dict[int, list[Edit]]:
    """The edits for each index into `pages`.

    A corrections file may have been made in another folder or on another computer, so the page
    whose path has the longest ending in common with the file's name for it is taken.
    """
    namesakes: dict[tuple[str, int], list[int]] = {}
    for n, page in enumerate(pages if corrections else ()):
        namesakes.setdefault((_parts(page.image)[0], page.number), []).append(n)

    @cache
    def best(image: str, number: int) -> list[int]:
        fits = {n: _fit(image, pages[n]) for n in namesakes.get((_parts(image)[0], number), [])}
        return [n for n in fits if fits[n] == max(fits.values())]

    found: dict[int, list[Edit]] = {}
    problems: set[str] = set()
    for edit, file, image, number, _ in read_edits(corrections):
        match best(image, number):
            case [n] if edit.scale(pages[n].width, pages[n].height):
                found.setdefault(n, []).append(edit)
                continue
            case [_]:
                problem = "the scan of that name has another shape"
            case []:
                problem = "it is not in the results"
            case _:
                problem = "several results have that name"
        problems.add(f"{file}: corrects {image}, page {number}, but {problem}")
    for problem in sorted(problems):
        fail(InputError(problem))
    return found


def _fit(image: str, page: Page) -> tuple[bool, int]:
    pairs = zip(_parts(image), _parts(str(page.source)), strict=False)
    same = [ours == theirs for ours, theirs in pairs]
    return image == printable(page.image), [*same, False].index(False)


def _parts(image: str) -> tuple[str, ...]:
    """The parts of a path from any system, last first. The viewer calls a nameless scan "image"."""
    return PureWindowsPath(printable(image)).parts[::-1] or ("image",)
