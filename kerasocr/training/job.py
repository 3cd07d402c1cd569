"""One training run, as the command line or a script describes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kerasocr.bundle import PRESETS, Bundle
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.training.recipes import Recipe

# With --from. The full rate undoes more than a short run can mend.
_GENTLE_RATE, _DATA_RATE, _NEW_SCRIPT_RATE = 1e-4, 2e-4, 1e-3
_GIVEN_STYLE_SHARE = 0.25
_MINUTES, _MINUTES_WITH_DATA = 60, 3
_MUCH = 0.1  # of the generated words


@dataclass(frozen=True)
class Job:
    """What to train, on what, and where to write it. The defaults are those of `kerasocr train`.

    train(Job(RECIPES["maps"], MapWords(), Path("my-maps"), start=Bundle.open("maps")))
    """

    recipe: Recipe
    generator: Callable  # of crops for a recogniser, of scenes for a detector
    output: Path
    minutes: float | None = None  # by default 60, or 3 with `data`
    steps: int | None = None  # a budget in place of `minutes`, which makes a run repeatable
    start: Bundle | None = None  # gives the weights to begin with
    # Gives the other network and the n-gram: by default `start`, or else the recipe's preset.
    base: Bundle | Literal[False] | None = None  # False for neither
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
    public_labels: bool = False  # lets the n-gram learn all of `data`, with names and numbers

    def __post_init__(self) -> None:
        if self.minutes is None:
            object.__setattr__(self, "minutes", _MINUTES_WITH_DATA if self.data else _MINUTES)
        if self.base is None:
            preset = self.recipe.family.preset
            base = self.start or (Bundle.open(preset) if (PRESETS / preset).is_dir() else None)
            object.__setattr__(self, "base", base)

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
