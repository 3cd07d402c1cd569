import itertools
from concurrent.futures import ThreadPoolExecutor

from kerasocr.utils.parallel import bounded_map, chunks_by_weight


def test_a_chunk_ends_with_the_item_that_fills_it():
    assert list(chunks_by_weight([1, 2, 9, 3, 3, 1], int, 5)) == [[1, 2, 9], [3, 3], [1]]


def test_a_bounded_map_starts_at_once_and_stays_a_few_items_ahead():
    endless = itertools.count()
    with ThreadPoolExecutor(2) as pool:
        results = bounded_map(pool, 2, str, endless)
        assert next(endless) == 4
        assert list(itertools.islice(results, 6)) == ["0", "1", "2", "3", "5", "6"]
        assert next(endless) == 11
