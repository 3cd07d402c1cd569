"""One training run, as the command line or a script describes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kerasocr.bundle import Bundle
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.training.recipes import Recipe

# With --from. The full rate undoes more than a short run can mend.
_GENTLE_RATE, _DATA_RATE, _NEW_SCRIPT_RATE = 1e-4, 3e-4, 1e-3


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
    data: Sequence[Crop] = ()  # real crops to train on, mixed with generated ones
    validation: Sequence[Crop] = ()  # real crops to judge by; by default a fifth of `data`
    new_words: Sequence[str] = ()  # generated words with letters that the recipe's alphabet lacks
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
    def texts(self) -> list[str]:
        """The user's own text, which the alphabet and the n-gram must take in."""
        return [*(crop.text for crop in self.data), *self.new_words]

    @property
    def rate(self) -> float:
        if self.learning_rate or not self.start:
            return self.learning_rate or self.recipe.learning_rate
        if self.recipe.fine_tuning_rate:
            return self.recipe.fine_tuning_rate
        return _NEW_SCRIPT_RATE if self.new_words else _DATA_RATE if self.data else _GENTLE_RATE

    @property
    def run_folder(self) -> Path:
        return self.output.with_name(self.output.name + ".run")
