"""The thresholds and weights of the map sheet pipeline, as a bundle stores them.

Lengths are in capital heights unless a comment says otherwise. The two `...Terms` classes name
the terms of logistic regressions. A bundle stores one instance of each as the weights, and the
pipeline fills in another with the values for each word or pair of words.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class WordTerms:
    """What predicts that a word is really on the sheet, and is read right."""

    bias: float = -3.74
    reading: float = 0.54  # the log-odds of its most confident reading
    characters: float = -0.75  # the mean confidence of that reading's characters
    detector: float = 0.35  # the log-odds of the detector's best score
    agreement: float = 1.83  # the sum of its readings' confidences, per search of its place
    support: float = 1.37  # the logarithm of 1 + that sum
    rival: float = -0.54  # the same for the best other text in its place
    fragment: float = -1.93  # the same for the best longer text that contains it
    length: float = 0.62  # the logarithm of its number of letters and digits
    lone_letter: float = -0.33
    number: float = 0.64
    upright: float = -0.29  # the cosine of its angle from the horizontal
    at_edge: float = -0.49  # it touches the edge of the sheet, so it may be cut off


@dataclass(frozen=True)
class LinkTerms:
    """What predicts that one word follows another in a label, in one line or in the next."""

    bias: float = 0.0
    gap: float = 0.0  # in one line, the logarithm of 1 + the gap; otherwise the line pitch
    misalignment: float = 0.0  # in one line, across it; otherwise between the lines' middles
    indent: float = 0.0  # between two lines: of their starts, middles or ends, whichever is least
    turn: float = 0.0  # radians
    size: float = 0.0  # the absolute logarithm of the ratio of their heights
    pitch: float = 0.0  # the same for their widths per character
    other_case: float = 0.0  # only one of them is in capitals
    numbers: float = 0.0  # how many of the two are numbers
    letters: float = 0.0  # how many of the two are one letter without a stop
    expects_more: float = 0.0  # the first is a word such as "Rue" or "de", or ends in a hyphen
    continues: float = 0.0  # the second is a word such as "Street", or starts with a small letter
    bound_gap: float = 0.0  # `gap`, where either of those two holds
    strung: float = 0.0  # one is the generic term of a street, or a word such as "de"
    strung_gap: float = 0.0  # `gap`, where that holds
    skips: float = 0.0  # in one line, another word stands between them
    clearance: float = 0.0  # the logarithm of 1 + their distance from any other name
    complete: float = 0.0  # the first is a word such as "Street", which ends a name
    fresh: float = 0.0  # the second is a word such as "Rue", which starts a name


_BESIDE = LinkTerms(
    bias=1.54, gap=-2.26, misalignment=-2.74, turn=0.55, size=-3.82, pitch=-2.07, other_case=-3.13,
    numbers=-2.69, letters=-0.14, expects_more=0.5, continues=0.63, bound_gap=0.53, strung=0.23,
    strung_gap=0.32, skips=-4.2, clearance=1.47, complete=-0.18, fresh=-0.41,
)  # fmt: skip
_BELOW = LinkTerms(
    bias=5.19, gap=-3.06, misalignment=-1.44, indent=-1.2, turn=-4.37, size=-3.72, pitch=-2.51,
    other_case=-2.48, numbers=-2.46, letters=-0.93, expects_more=1.56, continues=0.43,
    bound_gap=0.17, strung=-1.18, strung_gap=0.19, clearance=1.87, complete=-0.45, fresh=-1.48,
)  # fmt: skip


@dataclass(frozen=True)
class SearchSettings:
    """Where the detector looks, and at which scales."""

    overview_scale: float = 0.25  # for large lettering
    overview_heights: tuple[float, float] = (9, 75)  # pixels at that scale
    heights: tuple[float, float] = (4, 62)  # pixels that are accepted at any other scale
    min_score: float = 0.7  # of a detection that is read
    second_core_logit: float = -1.0  # above this, a pixel of a window belongs to a detection
    second_min_score: float = 0.45
    hint_logits: tuple[float, float] = (-3.0, 1.8)  # a core that peaks here is a hint of text
    hint_height: float = 16.0  # pixels as searched; hints of larger text are ignored
    sure_confidence: float = 0.9  # a word that reaches this and `sure_score` is not sought again
    sure_score: float = 0.85
    second_heights: tuple[float, ...] = (14.0, 24.0)  # pixels at which doubtful text is sought
    second_scales: tuple[float, ...] = (0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0)
    unread_weight: float = 0.3  # of a doubt in which nothing was read
    window_margin: float = 2.5  # round doubtful text
    edge_margin: float = 0.5  # text nearer than this to a window's edge may be cut off
    same_length: float = 0.5  # two bands whose lengths differ by less show the same word
    free_pixels: float = 1_200_000  # that each scale may search before it has found a word
    shrunk_free_pixels: float = 150_000  # the same, if the survey found only large lettering
    pixels_per_reading: float = 10_000  # that cost as much time as reading one detection
    pixels_per_word: float = 150_000  # more, for each word that it finds
    survey_pixels: int = 8_000_000  # a larger sheet is sampled first, to choose its scale
    survey_height: float = 11.0  # pixels; the first search keeps small lettering this high
    fast_survey_height: float = 8.0
    round_words: int = 64  # a further reading of words is given up once so many have not gained
    end_reach: float = 1.0  # how much further a word is read, to check its ends
    end_confidence: float = 0.8  # of each letter that is gained there
    direction_confidence: float = 0.6  # a less confident word is also read the other way
    ambiguous_length: int = 3  # characters; a word this short may also read well upside down
    level: float = 0.3  # the cosine of the steepest angle at which such a word is taken as it runs
    turn_margin: tuple[float, float] = (1.5, 1.5)  # factor and addend on the words that run right
    reversal_margin: float = 0.4  # of evidence, by which a reading upside down must be better


@dataclass(frozen=True)
class SpacedSettings:
    """How the letters of a widely spaced word are put together."""

    min_gap: float = 0.3  # between the letters of a word that counts as spaced
    max_gap: float = 7.0
    letter_width: float = 0.9
    gap_slack: tuple[float, float] = (1.25, 0.25)  # factor and addend on a word's own letter gap
    drift: tuple[float, float] = (0.25, 0.12)  # across the line: at no gap, and per height of gap
    size_ratio: float = 1.45
    word_gap: tuple[float, float] = (1.6, 0.3)  # factor and addend on the median gap of a row
    listed_gap: float = 1.0  # beyond its letter gaps, between the pieces of a gazetteer's name
    min_letters: int = 3
    min_evidence: float = 0.75  # share of the pieces' evidence that the whole word must keep


@dataclass(frozen=True)
class LinkSettings:
    """Which pairs of words may be linked into a label, and how likely each link is."""

    reach: float = 16.0  # the widest gap within a line
    drift: tuple[float, float] = (0.7, 0.15)  # across the line: at no gap, and per height of gap
    in_the_way: float = 0.4  # share of that drift within which a word stands between two others
    line_pitch: tuple[float, float] = (0.7, 3.2)
    size_ratio: float = 2.0
    max_turn: float = 0.8  # radians
    space: float = 1.0  # the widest ordinary gap between two words
    overlap: float = 0.8  # of two words in one line, at most
    legend_step: tuple[float, float] = (
        0.8,
        5.0,
    )  # across and down, from a legend's key to the next
    legend_keys: int = 3  # in a column, at least
    min_probability: float = 0.4
    detector: tuple[float, float] = (2.0, 0.1)  # the weight and neutral value of its link map
    gazetteer: float = 3.0  # log-odds for two words that follow each other in one of its names
    beside: LinkTerms = _BESIDE
    below: LinkTerms = _BELOW


@dataclass(frozen=True)
class SheetSettings:
    """Everything that was tuned, beside the networks, for reading whole map sheets."""

    crop_margins: tuple[float, float, float] = (0.2, 0.3, 0.2)  # above, below and at each end
    outline_margins: tuple[float, float, float] = (0.18, 0.22, 0.12)
    min_confidence: float = 0.3  # of a word that stands alone
    long_word: int = 4  # characters; one this long is worth having even if a letter is wrong
    min_long_confidence: float = 0.1
    min_linked_confidence: float = 0.2  # of a short word whose label has a word that stands alone
    min_piece_confidence: float = 0.03  # of a word that is checked, or merged with others
    search: SearchSettings = field(default_factory=SearchSettings)
    word: WordTerms = field(default_factory=WordTerms)
    spaced: SpacedSettings = field(default_factory=SpacedSettings)
    link: LinkSettings = field(default_factory=LinkSettings)
