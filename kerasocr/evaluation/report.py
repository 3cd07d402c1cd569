"""Tables of scores, and a page of the errors."""

import base64
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path

import cv2

from kerasocr import images
from kerasocr.labels import Label
from kerasocr.results import Page
from kerasocr.utils.files import atomic_output

Rows = Mapping[str, tuple[int, Mapping[str, float | None]]]

_STYLE = """
body { font: 15px sans-serif }
td, th { padding: 4px 12px; text-align: left }
img { max-width: 50vw; max-height: 160px }
"""


def table(rows: Rows) -> str:
    """Lay out rows of a name, a count and scores. A score that does not apply is shown as "-"."""
    measures = next(iter(rows.values()))[1]
    cells = [["", "count", *measures]] + [
        [name, str(count), *("-" if v is None else f"{v:.2%}" for v in scores.values())]
        for name, (count, scores) in rows.items()
    ]
    first = max(map(len, rows))
    widths = [max(12, len(heading) + 2) for heading in cells[0][1:]]
    return "\n".join(
        name.ljust(first) + "".join(map(str.rjust, row, widths)) for name, *row in cells
    )


def save_errors(path: Path, errors: Iterable[tuple[Label, Page]]) -> None:
    """Write one self-contained HTML page, with the most confident mistakes first."""
    rows = []
    for label, page in sorted(errors, key=lambda error: -_confidence(error[1])):
        picture = base64.b64encode(cv2.imencode(".png", images.load(label.image))[1]).decode()
        cells = label.text, page.text, f"{_confidence(page):.2f}", page.image or label.name
        row = "".join(f"<td>{escape(cell)}" for cell in cells)
        rows.append(f'<tr><td><img alt="" src="data:image/png;base64,{picture}">{row}')
    head = f'<!doctype html><meta charset="utf-8"><title>Errors</title><style>{_STYLE}</style>'
    columns = "<tr><th>image<th>label<th>reading<th>confidence<th>file"
    with atomic_output(path) as scratch:
        body = "\n".join(rows)
        scratch.write_text(
            f"{head}<h1>{len(rows)} errors</h1><table>{columns}\n{body}</table>",
            "utf-8",
            "backslashreplace",
        )


def _confidence(page: Page) -> float:
    return page.items[0].confidence if page.items else 0.0
