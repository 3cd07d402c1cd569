"""What decoding returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hypothesis:
    """One reading of a crop."""

    text: str
    ctc_log_prob: float  # the natural log of the CTC probability of `text`
    posterior: float  # its share of the final beam; exp(ctc_log_prob) if there was no search
    character_confidences: tuple[float, ...]  # the network's probability at each of `frames`
    frames: tuple[int, ...]  # where each character peaks
