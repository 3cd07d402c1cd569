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

    margins: tuple[float, float] = (0.08, 0.2)  # the least and the most that the first look keeps
    trimmed: float = 0.15  # the margin that takes the place of a wider one
    doubt: float = 0.2  # a character is doubtful if this much of the beam disagrees with it
    settled: float = 0.5  # a stretch gets no further look once a reading has this posterior
    further: tuple[Look, ...] = (Look(0.04, 0.85), Look(0.14, 1.15))
    context: float = 0.6  # heights that a further look shows on either side of the stretch


@dataclass(frozen=True)
class UprightSettings:
    """Finding which way up a page is. A clearly read character gives a vote of about 0.5."""

    max_samples: int = 12  # lines, the longest first
    sample_length: float = 7.0  # line heights
    sure_lead: float = 3.0  # of the best answer over the next, at which no more samples are read
    min_lead: float = 1.5  # over "upright", without which the page is not turned


@dataclass(frozen=True)
class RuleSettings:
    """Telling the rules of tables and boxes from writing. Lengths are in line heights."""

    min_darkness: int = 20  # grey levels below the paper
    faint: float = 0.25  # of the pen's darkness; fainter rules are left to the recogniser
    max_thickness: float = 0.45  # of a stroke or a rule
    min_length: float = 1.8  # of a rule that is not the side of a box
    min_wall: float = 1.15  # the length of a rule that crosses a line, and of a box's longer side
    min_box: tuple[float, float] = (0.5, 0.8)  # the shorter and the longer side
    comb_reach: float = 3.3  # box widths within which a box of a comb has two more
    comb_tolerance: float = 0.12  # the share by which their sides may differ
    box_fill: float = 0.88  # of the smallest rectangle round it; a ring fills 0.79
    min_cell: float = 1.8  # narrower cells are a comb or manuscript paper, and stay one line


@dataclass(frozen=True)
class LoneSettings:
    """Finding characters that stand alone. Lengths are in line heights."""

    gaps: tuple[float, float] = (0.55, 0.25)  # along and across; closer marks belong together
    heights: tuple[float, float] = (0.5, 2.2)
    max_paper_range: int = 30  # grey levels of the paper under a mark
    max_length: float = 5.0
    level_share: float = 0.6  # a column is a table's if this many marks read as numbers or words
    vertical_lead: float = 2.0  # votes, as for `UprightSettings`, that make a page vertical writing
    margin: float = 0.15
    min_confidence: float = 0.5


@dataclass(frozen=True)
class PageSettings:
    """The thresholds of the page pipeline. Lengths are in line heights unless a comment differs."""

    # The search for lines. It is repeated at a better scale if the lines are too small or large.
    first_side: int = 1200  # pixels of the longer side for the first search
    good_heights: tuple[float, float] = (15, 36)  # pixels of a line, as the detector sees it
    best_height: float = 24  # pixels
    max_scale: float = 2.0
    retry_scale: float = 3.0  # how much smaller, then larger, a page without lines is searched
    min_score: float = 0.7  # of the detector
    default_height: float = 0.04  # of the longer side, for a page on which no line is found

    # Joining the pieces of a line.
    min_directed_length: float = 1.5  # a shorter piece takes the direction of the page
    max_gap: float = 1.5
    max_step: float = 0.4  # across the line
    max_height_ratio: float = 1.6

    # Margins above, below and beyond a line. A final stop often lies beyond the detector's core.
    crop_margins: tuple[float, float, float] = (0.18, 0.18, 0.6)
    outline_margins: tuple[float, float, float] = (0.12, 0.12, 0.15)

    min_unclear_characters: int = 5  # a shorter reading is kept only if it is clear
    recurring_bonus: float = 2.5  # the natural logarithm of the odds that a recurring word gains
    number_gap_ratio: float = 2.0  # two digits stand apart at this many times the line's usual gap,
    number_gaps: tuple[float, float] = (0.55, 1.1)  # but never below the first, and always above
    min_point_confidence: float = 0.5  # of a point or dash in such a gap

    looks: LookSettings = LookSettings()
    upright: UprightSettings = UprightSettings()
    rules: RuleSettings = RuleSettings()
    lone: LoneSettings = LoneSettings()
