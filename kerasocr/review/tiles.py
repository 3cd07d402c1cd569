"""Tiles of a collection's scans, made on demand and kept on disk."""

import os
import shutil
import tempfile
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import cv2
import numpy as np

from kerasocr import images
from kerasocr.collection import PageInfo
from kerasocr.errors import InputError
from kerasocr.formats._pyramid import TILE, Address, reduced
from kerasocr.preprocess import Grey
from kerasocr.review.scans import Job, Scan

FOLDER = ".kerasocr-tiles"
MAX_BYTES = 2 << 30  # above this, the tiles that were used longest ago are deleted at the start
_WORKERS = 4
_POLL = 0.02  # seconds


class Tiles:
    """The tiles of all pages.

    They are kept inside the collection's folder, so that no copy of a confidential scan is left
    anywhere else. If that folder cannot be written, they are deleted when the app stops.
    """

    def __init__(self, collection_folder: Path) -> None:
        self._folder, self._scratch = collection_folder / FOLDER, None
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
        if self._folder.is_symlink() or not os.access(self._folder, os.W_OK):
            self._scratch = tempfile.TemporaryDirectory(prefix="kerasocr-tiles-")
            self._folder = Path(self._scratch.name)
        self._jobs: dict[tuple[Path, Job], Future[None]] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._pool = ThreadPoolExecutor(_WORKERS)
        self._pool.submit(prune, self._folder)

    def close(self) -> None:
        self._closing.set()
        self._pool.shutdown()
        if self._scratch:
            self._scratch.cleanup()

    def get(self, page: PageInfo, tile: Address, patience: float) -> bytes | None:
        """Return a JPEG, or None if it is not ready within so many seconds.

        Work is started only for a tile that someone is waiting for, and is never queued. A user
        who leafs through many large scans therefore does not wait for the ones left behind.
        """
        folder = self._folder / _stamp(page)
        deadline, running = time.monotonic() + patience, None
        while not self._closing.is_set():
            with suppress(FileNotFoundError):
                jpeg = _path(folder, tile).read_bytes()
                os.utime(folder)
                return jpeg
            if running is None or running.done():
                scan = _open(page._replace(items=0, checked=0), folder.name)
                if not scan.has(tile):
                    raise InputError(f"{page.name}: has no such tile")
                running = self._start(scan, scan.job_for(tile), folder, tile)
            if time.monotonic() > deadline:
                break
            time.sleep(_POLL)
        return None

    def window(self, page: PageInfo, level: int, box: tuple[int, int, int, int]) -> Grey:
        """Return a box (left, top, right, bottom) of a level. It is white off the page."""
        left, top, right, bottom = box
        columns, rows = (
            range(max(0, start // TILE), -(-min(end, reduced(size, level)) // TILE))
            for start, end, size in ((left, right, page.width), (top, bottom, page.height))
        )
        pixels = np.full((bottom - top, right - left), 255, np.uint8)
        for tile in (Address(level, column, row) for row in rows for column in columns):
            if jpeg := self.get(page, tile, float("inf")):
                grey = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
                x, y = tile.column * TILE - left, tile.row * TILE - top
                part = grey[max(0, -y) : len(pixels) - y, max(0, -x) : pixels.shape[1] - x]
                pixels[max(0, y) :, max(0, x) :][: len(part), : part.shape[1]] = part
        return pixels

    def _start(self, scan: Scan, job: Job, folder: Path, tile: Address) -> Future[None] | None:
        """Return the running job, unless every worker is busy. Raise the error of a failed one."""
        with self._lock:
            if (running := self._jobs.get((folder, job))) and running.done():
                self._jobs.pop((folder, job)).result()
            self._jobs = {k: f for k, f in self._jobs.items() if not f.done() or f.exception()}
            busy = sum(not future.done() for future in self._jobs.values())
            is_needed = (folder, job) not in self._jobs and not _path(folder, tile).exists()
            if is_needed and busy < _WORKERS:
                self._jobs[folder, job] = self._pool.submit(self._make, scan, job, folder)
            return self._jobs.get((folder, job))

    def _make(self, scan: Scan, job: Job, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = folder / f"{os.getpid()}-{threading.get_ident()}.part"
        for tile, jpeg in scan.make(job):
            if self._closing.is_set():
                return
            scratch.write_bytes(jpeg)
            scratch.replace(_path(folder, tile))


def prune(cache: Path) -> None:
    """Delete the tiles of the scans that were shown longest ago, until the rest fit the limit."""
    total = 0
    for folder in sorted(cache.iterdir(), key=lambda path: -path.stat().st_mtime):
        total += sum(file.stat().st_size for file in folder.glob("*.jpg"))
        if total > MAX_BYTES:
            shutil.rmtree(folder, ignore_errors=True)


@lru_cache(256)
def _open(page: PageInfo, stamp: str) -> Scan:
    return Scan(page)


def _stamp(page: PageInfo) -> str:
    """Return a name that changes with the scan, but not when the whole project is moved."""
    facts: list[object] = [page.id, page.name, page.number, page.width, page.height]
    if isinstance(page.scan, Path):
        with images.naming(page.scan):
            status = page.scan.stat()
        facts += [status.st_size, status.st_mtime_ns]
    return sha256(repr(facts).encode()).hexdigest()[:24]


def _path(folder: Path, tile: Address) -> Path:
    return folder / f"{tile.level}-{tile.column}-{tile.row}.jpg"
