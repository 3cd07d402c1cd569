"""One training run, as the command line or a script describes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kerasocr.bundle import Bundle
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.training.recipes import Recipe


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    generator: Callable  # of crops for a recogniser, of scenes for a detector
    output: Path
    minutes: float = 60
    steps: int | None = None  # a budget in place of `minutes`, which makes a run repeatable
    start: Bundle | None = None  # gives the weights to begin with
    base: Bundle | None = None  # gives the other network and the n-gram
    ngram: NGram | None = None
    validation: Sequence[Crop] = ()
    style: str | Path | None = None  # the shipped one, if a share is styled and none is given
    styled_share: float | None = None  # of the generated samples
    distinct_batches: int | None = None  # a fixed set to go round, in place of an endless one
    seed: int = 0
    workers: int = 1
    batch: int | None = None
    echo: float = 1.0
    learning_rate: float | None = None
    precision: str | None = None
    credits: tuple[str, ...] = ()
    command: str = ""  # for the model card

    @property
    def run_folder(self) -> Path:
        return self.output.with_name(self.output.name + ".run")
