"""One training run, as the command line or a script describes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kerasocr.bundle import Bundle
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.training.recipes import Recipe

# With --from. The full rate undoes more than a short run can mend.
_GENTLE_RATE, _DATA_RATE, _NEW_SCRIPT_RATE = 1e-4, 2e-4, 1e-3
_GIVEN_STYLE_SHARE = 0.25
_MUCH = 0.1  # of the generated words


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
    def new_script(self) -> tuple[Sequence[str], float]:
        """The generator's words with letters that its alphabet lacked, and their share."""
        if not isinstance(self.generator, MapWords):
            return (), 0
        return self.generator.text.new_words, self.generator.text.new_share

    @property
    def share_to_style(self) -> float:
        """By default the recipe's, unless the run is to learn the user's own labels or script."""
        if self.styled_share is not None:
            return self.styled_share
        if self.style:
            return _GIVEN_STYLE_SHARE
        own = self.data or self.new_script[0] or not isinstance(self.generator, MapWords)
        return 0 if own else self.recipe.styled_share

    @property
    def rate(self) -> float:
        if self.learning_rate or not self.start:
            return self.learning_rate or self.recipe.learning_rate
        words, share = self.new_script
        if share > _MUCH and set("".join(words)) - set(self.start.recogniser.alphabet):
            return _NEW_SCRIPT_RATE
        return self.recipe.fine_tuning_rate or (_DATA_RATE if self.data else _GENTLE_RATE)

    @property
    def run_folder(self) -> Path:
        return self.output.with_name(self.output.name + ".run")
