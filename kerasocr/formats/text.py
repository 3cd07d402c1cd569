"""Plain text. With several images, each line starts with its image's path and a tab."""

from collections.abc import Iterable, Iterator
from itertools import chain

from kerasocr.formats._values import printable
from kerasocr.results import Page


def render(pages: Iterable[Page]) -> Iterator[str]:
    pages = iter(pages)
    held: list[Page] = []
    for page in pages:
        if held and (page.image != held[-1].image or page.number <= held[-1].number):
            yield from map(_with_path, chain(held, [page], pages))
            return
        held.append(page)
    yield "\f".join(page.text + "\n" for page in held)


def _with_path(page: Page) -> str:
    path = printable(page.image) + (f"#{page.number}" if page.number > 1 else "")
    return "".join(f"{path}\t{line}\n" for line in page.text.split("\n"))
