"""The thresholds of the handwritten page pipeline, as a bundle stores them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageSettings:
    """Lengths are in line heights unless a comment says otherwise."""

    first_side: int = 1200  # pixels of the longer side for the first search
