"""Keeping a collection's result files up to date while it is being edited."""

import logging
import threading
from collections.abc import Sequence

from kerasocr.collection import Collection
from kerasocr.errors import InputError

_PAUSE = 3  # seconds without an edit, after which the files are written


class ResultUpdater:
    """Rewrites the result files in a thread: at the start, in each pause, and at the end."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._closing = collection, False
        self._edited = threading.Event()
        self._reported: set[str] = set()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def notify(self) -> None:
        self._edited.set()

    def close(self) -> None:
        self._closing = True
        self.notify()
        self._thread.join()
        self._update()

    def _run(self) -> None:
        while not self._closing:
            self._update()
            self._edited.wait()
            while not self._closing and self._edited.wait(_PAUSE):
                self._edited.clear()

    def _update(self) -> None:
        problems: Sequence[Exception]
        try:
            problems = self._collection.update_results()
        except (InputError, OSError) as error:
            problems = [error]
        for problem in sorted(set(map(str, problems)) - self._reported):
            logging.getLogger(__name__).warning("kerasocr: %s", problem)
            self._reported.add(problem)
