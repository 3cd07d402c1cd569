"""Choosing a writer's patterns, and giving each its size and place on the line."""

import itertools
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from kerasocr.data_gen.handwriting.alphabet import SMALL_KANA, Script, script_of
from kerasocr.data_gen.handwriting.patterns import GRID, Writer, load_writers
from kerasocr.data_gen.handwriting.radicals import Radicals
from kerasocr.data_gen.packs import ASSETS, load_pack
from kerasocr.data_gen.rng import Rng

_VOICING = {
    "\u3099": np.array([(0, 0.05, 1), (0.1, 0.22, 0), (0.15, 0, 1), (0.25, 0.16, 0)]),
    "\u309a": np.array(
        [
            (0.11 + 0.11 * np.sin(t), 0.11 + 0.11 * np.cos(t), t == 0)
            for t in np.linspace(0, -6.3, 9)
        ]
    ),
}
_COMPOSED_CHANCE = 0.7  # of a voiced kana, from its plain kana and a freely placed mark

# Characters that hands do not tell apart, so that each may borrow the other's patterns.
_ALIKE = {
    "へ": "ヘ",
    "ヘ": "へ",
    "0": "O",
    "O": "0",
    "ロ": "口",
    "カ": "力",
    "エ": "工",
    "ニ": "二",
    "タ": "夕",
}


class PatternDatabase:
    """The shipped writers, and any others."""

    def __init__(self, writers: Sequence[Writer] = ()) -> None:
        self.writers = [*load_writers(ASSETS / "writers.npz"), *writers]
        # These are kept apart from the writers, because only a hand with habits uses them.
        self.quick_kana, self.digits, short_radicals = load_writers(ASSETS / "quick_forms.npz")
        self.radicals = Radicals(self.writers[0], short_radicals)
        codes, boxes = load_pack(ASSETS / "character_boxes.npz", "codes", "boxes")
        # A character's usual diagonal and the height of its middle, in ems from the line's middle.
        self.boxes = dict(zip(map(chr, codes.tolist()), boxes.tolist(), strict=True))
        self._knowing: dict[str, list[Writer]] = {}
        for writer in self.writers:
            for character in writer.patterns:
                self._knowing.setdefault(character, []).append(writer)
        self._odds = {
            character: list(itertools.accumulate(writer.weight for writer in knowing))
            for character, knowing in self._knowing.items()
        }
        self._scripts = {character: script_of(character) for character in self._knowing}

    def __contains__(self, character: str) -> bool:
        return character in self._knowing or character == " "

    def script(self, character: str) -> Script:
        return self._scripts[character]

    def writer_of(self, random: Rng, character: str) -> Writer:
        """One of the writers who have this character."""
        return random.choice_cumulative(self._knowing[character], self._odds[character])

    def pattern(
        self,
        random: Rng,
        character: str,
        hand: dict[Script, Writer],
        mixing: float,
        own_form: Callable[[str], np.ndarray | None] | None = None,
    ) -> np.ndarray:
        """The character's strokes (points, 3) on the pattern grid.

        `hand` remembers the line's writer for each script. A character that this writer lacks, and
        a share `mixing` of the others, comes from another. `own_form` is asked first, and may
        return None.
        """
        character = SMALL_KANA.get(character, character)
        parts = unicodedata.normalize("NFD", character)
        if parts[1:] in _VOICING and parts[0] in self and random.chance(_COMPOSED_CHANCE):
            plain = self.pattern(random, parts[0], hand, mixing, own_form)
            return _voice(random, plain, _VOICING[parts[1]])
        if own_form and (form := own_form(character)) is not None:
            return form
        if character in _ALIKE and random.chance(0.1):
            character = _ALIKE[character]
        script = self._scripts[character]
        writer = hand.get(script)
        if writer is None or character not in writer.patterns or random.chance(mixing):
            writer = self.writer_of(random, character)
            hand.setdefault(script, writer)
        return random.choice(writer.patterns[character])


def _voice(random: Rng, kana: np.ndarray, mark: np.ndarray) -> np.ndarray:
    size = GRID * random.uniform(0.8, 1.6)
    at = kana[:, 0].max() + GRID * random.uniform(-0.12, 0.2), GRID * random.uniform(-0.25, 0.18), 0
    return np.concatenate([kana, mark * (size, size, 1) + at])
