"""Stamps record what a reading was made from, so that a later run can tell if it is out of date."""

import os
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kerasocr.errors import InputError
from kerasocr.utils.files import checksum

UNREADABLE = "unreadable"  # stands for the format of an old result that could not be parsed


@dataclass(frozen=True)
class Stamp:
    size: int | None = None  # of the scan; None for a URL
    time: int | None = None  # of its last change, in nanoseconds
    contents: int | None = None  # its checksum, if that is known
    sides: list[int] | None = None  # the checksums of its side files, if they are known
    settings: int | None = None  # the checksum of the model and the options, if it is known
    errors: list[str] = field(default_factory=list)  # about pages that were set aside
    # The rest is only for a reading that was recovered from a result file of version 0.3.
    recovered_from: str | None = None  # the file's format
    written: int = 0  # the file's time
    edited: bool = False  # someone had changed the file

    @classmethod
    def of(cls, scan: Path | str, sides: list[int], settings: int) -> "Stamp":
        """The stamp that a scan would get now. A file's contents are not read."""
        if isinstance(scan, str):
            from kerasocr.images import remote

            return cls(contents=remote.stamp(scan), sides=sides, settings=settings)
        try:
            status = os.stat(scan)  # noqa: PTH116
        except OSError as error:
            raise InputError(f"{scan}: {error.strerror}") from None
        return cls(status.st_size, status.st_mtime_ns, None, sides, settings)

    def same_scan(self, scan: Path | str, now: "Stamp") -> bool:
        """A scan's contents are read only if its time has changed, as when it was copied."""
        if isinstance(scan, str):
            return self.contents == now.contents
        if self.size != now.size or self.time == now.time:
            return self.size == now.size
        return self.contents is not None and self.contents == contents_of(scan)

    def is_replaced(self, scan: Path) -> bool:
        """Whether the file is known to differ. Without a checksum, a new time proves nothing."""
        now = Stamp.of(scan, [], 0)
        if self.contents is None:
            return self.size not in (None, now.size)
        return not self.same_scan(scan, now)

    def same_setup(self, now: "Stamp", sides: Sequence[Path], settings: Container[int]) -> bool:
        """Whether the side files are the same, and the settings are among the given ones."""
        if self.settings is not None and self.settings not in settings:
            return False
        if self.sides is None:
            return all(file.stat().st_mtime_ns <= self.written for file in sides)
        return self.sides == now.sides

    def can_give(self, format: str) -> bool:
        """Whether the reading holds everything that a result file of this format has."""
        if self.recovered_from in (None, "jsonl", "overlay", UNREADABLE):
            return self.recovered_from in (None, "jsonl")
        return format in ("text", self.recovered_from) and format != "geojson"


def contents_of(scan: Path) -> int | None:
    try:
        return checksum(scan)
    except OSError:
        return None
