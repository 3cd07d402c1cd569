"""One training run, as the command line or a script describes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from kerasocr.bundle import PRESETS, Bundle
from kerasocr.data_gen.defaults import scene_generator
from kerasocr.data_gen.maps.words import MapWords
from kerasocr.data_gen.samples import Crop
from kerasocr.decoding import NGram
from kerasocr.errors import InputError
from kerasocr.labels import LabelledPage
from kerasocr.training.recipes import DETECTORS, Recipe

# The rates with `start`. The full rate would undo more than a short run can repair.
_GENTLE_RATE, _DATA_RATE, _NEW_SCRIPT_RATE = 1e-4, 2e-4, 1e-3
_GIVEN_STYLE_SHARE = 0.25
_MINUTES, _MINUTES_WITH_DATA = 60, 3
_MUCH_NEW_SCRIPT = 0.1  # of the generated words


@dataclass(frozen=True)
class Job:
    """What to train, on what, and where to write it. The defaults are those of `kerasocr train`.

    train(Job(RECIPES["maps"], MapWords(), Path("my-maps"), start=Bundle.open("maps")))
    """

    recipe: Recipe
    generator: Callable  # of crops for a recogniser, or of scenes for a detector
    output: Path
    minutes: float | None = None  # per network; by default 60, or 3 with `data` or `pages`
    steps: int | None = None  # a number of batches in place of `minutes`, for a repeatable run
    start: Bundle | None = None  # gives the weights to begin with
    # Gives the other network, the n-gram and the settings. The default is `start`, or else the
    # recipe's preset. With False, the new bundle holds the trained network alone.
    base: Bundle | Literal[False] | None = None
    ngram: NGram | None = None
    data: Sequence[Crop] = ()  # real crops to train on, mixed with generated ones
    validation: Sequence[Crop] = ()  # real crops to judge by; by default a part of `data`
    style: str | Path | None = None  # a file of `kerasocr style`; by default the shipped style
    styled_share: float | None = None  # of the generated samples
    distinct_batches: int | None = None  # repeat this many batches, in place of endless new ones
    seed: int = 0
    workers: int = 1
    batch: int | None = None
    echo: float = 1.0
    learning_rate: float | None = None  # the peak of the schedule
    precision: str | None = None
    credits: tuple[str, ...] = ()
    command: str = ""  # for the model card
    public_labels: bool = False  # lets the n-gram learn all of `data`, with names and numbers
    pages: Sequence[LabelledPage] = ()  # labelled sheets or pages to train the detector on
    validation_pages: Sequence[LabelledPage] = ()  # others to judge the detector by
    real_share: float = 0.4  # of each batch; the generated rest preserves what the network knew
    hold_out: bool = True  # with False, all labels are trained on and the result is not tested
    accumulate: int = 1  # batches whose gradients are averaged for each update
    # A Keras optimiser or its name. It keeps its own learning rate, unless `learning_rate` is set.
    optimizer: Any = None
    callbacks: Sequence[Any] = ()  # Keras callbacks; an epoch is 50 steps

    def __post_init__(self) -> None:
        if self.optimizer is not None and self.accumulate > 1:
            raise InputError("with your own optimizer, set its gradient_accumulation_steps")
        object.__setattr__(self, "output", Path(self.output))
        if self.minutes is None:
            minutes = _MINUTES_WITH_DATA if self.has_labels else _MINUTES
            object.__setattr__(self, "minutes", minutes)
        if self.base is None:
            preset = self.recipe.family.preset
            base = self.start or (Bundle.open(preset) if (PRESETS / preset).is_dir() else None)
            object.__setattr__(self, "base", base)

    def for_detector(self, start: Bundle) -> "Job":
        """Return the job that fine-tunes the detector of `start` after this job's recogniser."""
        recipe = DETECTORS[start.unit]
        return replace(
            self,
            recipe=recipe,
            generator=scene_generator(start.unit, self.generator, recipe.width),
            start=start,
            base=start,
            data=(),
            validation=(),
            batch=None,
        )

    @property
    def has_labels(self) -> bool:
        return bool(self.data or self.pages)

    @property
    def new_script(self) -> tuple[Sequence[str], float]:
        """The generator's words with letters that its alphabet lacked, and their share."""
        if not isinstance(self.generator, MapWords):
            return (), 0
        return self.generator.text.new_words, self.generator.text.new_share

    @property
    def share_to_style(self) -> float:
        """The recipe's share by default, and none if the run learns the user's labels or script."""
        if self.styled_share is not None:
            return self.styled_share
        if self.style:
            return _GIVEN_STYLE_SHARE
        own = self.data or self.new_script[0] or not isinstance(self.generator, MapWords)
        return 0 if own else self.recipe.styled_share

    @property
    def rate(self) -> float:
        """The peak learning rate of the default optimiser."""
        if self.learning_rate or not self.start:
            return self.learning_rate or self.recipe.learning_rate
        words, share = self.new_script
        if share > _MUCH_NEW_SCRIPT and set("".join(words)) - set(self.start.recogniser.alphabet):
            return _NEW_SCRIPT_RATE
        return self.recipe.fine_tuning_rate or (_DATA_RATE if self.has_labels else _GENTLE_RATE)

    @property
    def run_folder(self) -> Path:
        return self.output.with_name(self.output.name + ".run")
