"""Cutting absolute paths down to their last name, in text that is passed on with a model.

A path tells who trained the model, and on which machine or share.
"""

import re

_ROOT = r"(?:file:/+(?:[A-Za-z]:/)?|[A-Za-z]:[/\\]+|~[\w.-]*[/\\]|\\\\|/+)"

_ARGUMENT = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")
_FOLDERS_OF_ARGUMENT = re.compile(
    rf"""^(?P<kept>(?:['"]?(?:[\w-]+=|-\w))?['"]?){_ROOT}(?:.*[/\\])?(?=[^'"/\\])"""
)

# Prose does not quote its paths, so a folder's name is taken to have three words at most.
_FOLDER = r"(?:[^\s/\\]+|[^\s/\\.,;:)]+(?: [^\s/\\,;:]+){1,2})[/\\]+"
_START = rf"(?<![\w./\\<*)\]-]){_ROOT}|(?<=[^\x00-\x7f])(?:[A-Za-z]:[/\\]|/(?=[A-Za-z]+/))"
_PROSE = re.compile(
    r"`(?P<command>[^`\n]+)`"
    r"|(?P<address>\b(?!file:)[a-z]{2,8}://\S+)"
    rf"|(?:{_START})(?:{_FOLDER})*(?=[^\s/\\])"
)


def redact_command(command: str) -> str:
    """A shell command without the folders of its absolute paths.

    >>> redact_command("train --data '/home/ann/My scans/labels.csv' --fonts fonts/old")
    "train --data 'labels.csv' --fonts fonts/old"
    """
    return _ARGUMENT.sub(lambda word: _FOLDERS_OF_ARGUMENT.sub(r"\g<kept>", word[0]), command)


def redact_text(text: str) -> str:
    """Prose or Markdown without the folders of its absolute paths. Web addresses are kept.

    >>> redact_text("Scans in /mnt/archive/box-1, from https://example.org/maps/")
    'Scans in box-1, from https://example.org/maps/'
    """

    def replacement(match: re.Match[str]) -> str:
        if match["command"]:
            return f"`{redact_command(match['command'])}`"
        return match["address"] or ""

    return _PROSE.sub(replacement, text)
