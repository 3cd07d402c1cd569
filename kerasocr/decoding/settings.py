"""The weights and thresholds of decoding, as a bundle stores them."""

from dataclasses import dataclass

from kerasocr.errors import InputError


@dataclass(frozen=True)
class DecoderSettings:
    """How the beam search weighs and prunes readings.

    Scores, bonuses and margins are natural logarithms.

    >>> DecoderSettings(lm_weight=0.8, beam_width=8).length_bonus
    1.0
    """

    lm_weight: float = 0.5
    length_bonus: float = 1.0  # per character, to offset the n-gram's cost; unused without one
    lm_floor: float = -10.0  # the least that a character scores, so rare names are not vetoed
    lm_give_up: float | None = None  # below this mean score per character, the n-gram is dropped
    end_weight: float = 1.0  # 1 if a crop is a whole text, 0 if it may start and stop anywhere
    lexicon_bonus: float = 3.0  # per listed word

    beam_width: int = 12
    beam_margin: float = 10.0  # a prefix this far below the best is dropped
    candidate_margin: float = 9.0  # a class this far below the best of its frame is ignored
    max_candidates: int = 12  # per frame
    certainty: float = 0.995  # a greedy reading more probable than this is taken without a search

    def __post_init__(self) -> None:
        for name in ("beam_width", "beam_margin", "candidate_margin", "max_candidates"):
            if not getattr(self, name) > 0:
                raise InputError(f"the decoder's {name} must be positive")
        if not 0 <= self.end_weight <= 1:
            raise InputError("the decoder's end_weight must be between 0 and 1")
