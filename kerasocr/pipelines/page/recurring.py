"""Words that recur on a page help their doubtful twins.

Japanese has no spaces, so a word is any two kanji, three katakana or two Latin letters in a row.
Hiragana are left to the n-gram, and digits get no help, so that one number never alters another.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from kerasocr.pipelines.context import Candidate, ReadContext

_WORDS = re.compile("(?=([\u4e00-\u9fff]{2}|[\u30a1-\u30f6\u30fc]{3}|[A-Za-z]{2}))")  # they overlap


def with_recurring_words(context: ReadContext, lines: Sequence[Candidate]) -> list[Candidate]:
    """Weigh each line's rival readings again, in favour of the words that other lines hold."""
    words = [set(_WORDS.findall(line.reading.text)) for line in lines]
    holders = Counter(word for own in words for word in own)

    def reconsidered(line: Candidate, own: set[str]) -> Candidate:
        def favour(text: str) -> float:
            known = sum(holders[word] > (word in own) for word in _WORDS.findall(text))
            return context.page.recurring_bonus * known

        return replace(line, reading=context.recogniser.reconsider(line.reading, favour))

    return [reconsidered(line, own) for line, own in zip(lines, words, strict=True)]
