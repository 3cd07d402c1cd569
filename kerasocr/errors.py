"""The one exception that stands for a user's mistake rather than a bug."""

from collections.abc import Sequence

_LISTED = 20  # problems in one message


class InputError(ValueError):
    """A file or option cannot be used. The message is one line that names it and the cause."""


def listing(heading: str, problems: Sequence[str]) -> str:
    """Return a message with the first few problems, one per line, and a count of the rest."""
    more = [f"and {len(problems) - _LISTED:,} more"] if len(problems) > _LISTED else []
    return "\n  ".join([heading, *problems[:_LISTED], *more])
