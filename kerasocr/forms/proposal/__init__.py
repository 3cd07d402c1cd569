"""Proposing the fields of a template from a picture of the blank form."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from kerasocr.forms.align import Blank
from kerasocr.forms.proposal.fields import find_places
from kerasocr.forms.proposal.layout import Layout
from kerasocr.forms.proposal.names import describe
from kerasocr.inference.recogniser import Recogniser
from kerasocr.preprocess import Grey

_FILLED = 3  # handwritten strokes within the tables of a page


class Proposal(NamedTuple):
    fields: list[dict[str, Any]]  # as a template lists them
    looks_filled: bool  # whether there seems to be handwriting on the page


def propose(pages: Sequence[Grey], recogniser: Recogniser) -> list[Proposal]:
    """Return a proposal for each page of a form. No two of their fields share a name."""
    used: Counter[str] = Counter()
    proposals = []
    for blank in map(Blank, pages):
        layout = Layout(blank.image, recogniser)
        fields = describe(find_places(layout), layout, 1 / blank.scale, used)
        written = sum(blank.count_handwriting(cell.box) for cell in layout.cells)
        proposals.append(Proposal(fields, written >= _FILLED))
    return proposals
