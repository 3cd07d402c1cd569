"""Time a large collection: searching it, opening it, storing into it, and reading on two workers.

    python scripts/benchmark/large_collection.py build FOLDER [--words 10000000]
    python scripts/benchmark/large_collection.py search FOLDER
    python scripts/benchmark/large_collection.py run SCAN

`build` fills a collection with generated words, which takes some minutes. `search` times queries
in it, and what the review app asks for when it opens. `run` reads copies of a scan, to compare
storing with reading and two Dask workers with one.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path

from kerasocr import Item, Page, Reader
from kerasocr.collection import Collection
from kerasocr.collection.batch import BatchReader
from kerasocr.collection.run import Run

WORDS_PER_SHEET, COLUMNS = 2500, 40
VOCABULARY = 500_000
ONSETS = "b br c ch cl d f g gr h j k l m n p r s sh st t th v w".split()
VOWELS, CODAS = "a e i o u a e o ea ou".split(), ["", "", "", *"n r l s ck nd rt m".split()]
ENDINGS = ["", "", "", *"ton ville burg field wood port ford land".split()]
GENERIC = "Creek River Lake Hill Mill Road Church School".split()


def vocabulary() -> list[str]:
    """Names that share their syllables and endings, as real ones do. The first are commonest."""
    pick = random.Random(0).choice

    def name() -> str:
        syllables = (pick(ONSETS) + pick(VOWELS) + pick(CODAS) for _ in range(pick((1, 2, 2))))
        return ("".join(syllables) + pick(ENDINGS)).title()

    return list(dict.fromkeys(name() for _ in range(VOCABULARY)))


def sheets(count: int) -> Iterator[Page]:
    """Sheets with words by Zipf's law. A fifth of the names have a generic word after them."""
    rng, names = random.Random(1), vocabulary()
    weights = list(accumulate(1 / (rank + 50) for rank in range(len(names))))
    for number in range(count):
        items: list[Item] = []
        for group, name in enumerate(rng.choices(names, cum_weights=weights, k=WORDS_PER_SHEET)):
            x = group % COLUMNS * 400.0 + rng.randrange(100)
            y = group // COLUMNS * 200.0 + rng.randrange(160)
            for text in (name, rng.choice(GENERIC)) if rng.random() < 0.2 else (name,):
                right = x + 12 * len(text)
                polygon = (x, y), (right, y), (right, y + 20), (x, y + 20)
                items.append(Item(text, round(rng.random(), 4), polygon, group=group))
                x = right + 10
            if len(items) >= WORDS_PER_SHEET:
                break
        yield Page(f"{number:05}.tif", 16500, 13000, tuple(items[:WORDS_PER_SHEET]))


def build(folder: Path, words: int) -> None:
    pages = sheets(words // WORDS_PER_SHEET)
    with Collection(folder, create=True) as collection:
        collection.database.rows("PRAGMA cache_size = -1000000")
        with collection.database.transaction():
            for page in pages:
                collection.add(folder / page.image, [page])
    print(f"built in {time.process_time():.0f} CPU seconds")


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def search(folder: Path, clock: Callable[[], float]) -> None:
    def open_app() -> None:
        with Collection(folder) as opened:
            opened.summary(), opened.fields(), opened.doubtful()
            opened.items(opened.list_pages(limit=100)[0].id)

    print(f"opening: {1000 * seconds(open_app, clock):.0f} ms")
    rng, names = random.Random(2), vocabulary()
    rare = rng.sample(names, 60)
    queries = {
        "common word": [*GENERIC, *names[:20]],
        "rare name": rare[:30],
        "wrong letter": [name[:2] + "x" + name[3:] for name in rare[30:]],
        "phrase": [f"{name} {rng.choice(GENERIC)}" for name in rng.sample(names[:5000], 30)],
    }
    with Collection(folder) as collection:
        print(f"{collection.summary().items:,} words; milliseconds for the best 50 hits")
        for kind, texts in queries.items():
            times = [1000 * seconds(partial(collection.search, text), clock) for text in texts]
            print(f"{kind:>14}: median {statistics.median(times):4.0f}, most {max(times):4.0f}")


def run(scan: Path, copies: int) -> None:
    from distributed import LocalCluster

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        scans = [Path(shutil.copy(scan, folder / f"{n}{scan.suffix}")) for n in range(copies)]

        def read_into(name: str, batch: BatchReader, count: int = copies) -> float:
            with Collection(folder / name, create=True) as collection:
                return seconds(
                    partial(Run(collection, batch, "jsonl", {}, [0]).read, scans[:count])
                )

        # The reading is timed inside the run, since two runs differ by more than storing costs.
        batch, reading = BatchReader(partial(Reader, threads=1)), []
        read_pages = batch.reader.read_pages

        def timed(*args: object) -> list[Page]:
            pages: list[Page] = []
            reading.append(seconds(lambda: pages.extend(read_pages(*args))))  # type: ignore[arg-type]
            return pages

        batch.reader.read_pages = timed  # type: ignore[method-assign, assignment]
        print(f"storing adds {read_into('plain', batch, 2) / sum(reading) - 1:.1%}")
        times = []
        for workers in (1, 2):
            with LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster:
                batch = BatchReader(Reader, scheduler=cluster.scheduler_address)
                times.append(read_into(f"{workers} workers", batch))
        print(f"two workers read {times[0] / times[1]:.2f} times as fast as one")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=("build", "search", "run"))
    parser.add_argument("path", type=Path)
    parser.add_argument("--words", type=int, default=10_000_000, help="for build")
    parser.add_argument("--cpu-time", action="store_true", help="for search, on a busy machine")
    parser.add_argument("--copies", type=int, default=8, help="for run")
    args = parser.parse_args()
    if args.step == "build":
        build(args.path, args.words)
    elif args.step == "search":
        search(args.path, time.process_time if args.cpu_time else time.perf_counter)
    else:
        run(args.path, args.copies)
