"""The thresholds for reading handwritten lines and pages, as a bundle stores them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    """One way to show a line to the network."""

    margin: float  # above and below the ink, in its heights
    stretch: float  # of the width


@dataclass(frozen=True)
class LookSettings:
    """How a line is framed, and when a part of it is read again. `--fast` uses none of this."""

    margins: tuple[float, float] = (0.06, 0.16)  # the least and the most that the first look keeps
    doubt: float = 0.15  # a character is doubtful if this much of the beam disagrees with it
    settled: float = 0.6  # a stretch gets no further look once a reading has this posterior
    further: tuple[Look, ...] = (Look(0.04, 0.85), Look(0.14, 1.15))
    context: float = 0.6  # heights that a further look shows on either side of the stretch


@dataclass(frozen=True)
class PageSettings:
    """Lengths are in line heights unless a comment says otherwise."""

    looks: LookSettings = LookSettings()
    first_side: int = 1200  # pixels of the longer side for the first search
    outline_margins: tuple[float, float, float] = (0.12, 0.12, 0.15)
