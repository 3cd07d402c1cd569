import math
import pickle
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from kerasocr.decoding import NGram
from kerasocr.errors import InputError
from kerasocr.lm import arpa
from kerasocr.lm.kneser_ney import train

QUANTISATION = 0.08  # the largest error of a stored log-probability above -15


def corpus(seed=0, size=400):
    """Distinct texts from a Markov chain, so that context matters."""
    characters = "abcdefgh東京𠮷"
    transitions = np.random.default_rng(0).dirichlet([0.25] * len(characters), len(characters))
    rng = np.random.default_rng(seed)
    texts = set()
    while len(texts) < size:
        chain = [rng.integers(len(characters))]
        for _ in range(rng.integers(9)):
            chain.append(rng.choice(len(characters), p=transitions[chain[-1]]))
        texts.add("".join(characters[i] for i in chain))
    return sorted(texts)


def after(ngram, history, state=None):
    state = ngram.start if state is None else state
    for character in history:
        _, state = ngram.step(state, character)
    return state


def naive_kneser_ney(lines, order):
    """Chen and Goodman's equations over strings, with ^ and $ for the ends."""
    padded = [f"^{line}$" for line in lines]
    seen = Counter(
        p[i : i + n] for p in padded for n in range(1, order + 1) for i in range(len(p) - n + 1)
    )
    predecessors = Counter(gram[1:] for gram in seen)
    counts = {g: seen[g] if len(g) == order or g[0] == "^" else predecessors[g] for g in seen}
    del counts["^"]
    discounts, followers = {}, defaultdict(dict)
    for n in range(1, order + 1):
        t = Counter(count for gram, count in counts.items() if len(gram) == n)
        discounts[n] = [0, 0.5, 1, 1.5]
        if all(t[k] for k in (1, 2, 3, 4)):
            y = t[1] / (t[1] + 2 * t[2])
            estimated = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
            if min(estimated) > 0:
                discounts[n] = [0, *estimated]
    for gram, count in counts.items():
        followers[gram[:-1]][gram[-1]] = count

    def probability(history, symbol):
        lower = probability(history[1:], symbol) if history else 1 / (len(followers[""]) + 1)
        if history not in followers:
            return lower
        d, following = discounts[len(history) + 1], followers[history]
        count = following.get(symbol, 0)
        spare = sum(d[min(c, 3)] for c in following.values())
        return (count - d[min(count, 3)] + spare * lower) / sum(following.values())

    return probability


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_agrees_with_naive_kneser_ney(order):
    ngram, naive = train(corpus(), order), naive_kneser_ney(corpus(), order)
    for text in [*corpus(seed=1, size=60), "a?b", "hhhhhh"]:
        for i, symbol in enumerate(text + "$"):
            state = after(ngram, text[:i])
            got = ngram.end(state) if symbol == "$" else ngram.step(state, symbol)[0]
            assert got == pytest.approx(math.log(naive("^" + text[:i], symbol)), abs=QUANTISATION)


@pytest.mark.parametrize(
    ("lines", "max_bytes"),
    [
        (corpus(), None),
        (corpus(), 3000),
        (corpus(), 600),
        (corpus() * 7, 3000),
        (["a"], None),
        (["a", "", "ab"] * 1000, 10_000),
    ],
)
def test_distributions_sum_to_one(lines, max_bytes):
    ngram = train(lines, 5, max_bytes)
    for history, start in product(["", "?", *corpus(size=40)], [ngram.start, NGram.EMPTY]):
        state = after(ngram, history, start)
        log_probs = [ngram.step(state, c)[0] for c in ngram.characters + "?"] + [ngram.end(state)]
        assert np.exp(log_probs).sum() == pytest.approx(1, abs=0.03)


def test_pruning_fills_the_budget_and_keeps_what_matters():
    def held_out(ngram):
        return sum(map(ngram.score, corpus(seed=1)))

    full, unigram, pruned = train(corpus(), 5), train(corpus(), 1), train(corpus(), 5, 1000)
    assert full.nbytes > 8000
    assert 900 < pruned.nbytes <= 1000
    assert held_out(pruned) - held_out(unigram) > 0.9 * (held_out(full) - held_out(unigram))


def test_repeating_a_line_gives_it_weight():
    ngram = train(["lake"] * 50 + ["lane"], 4)
    assert ngram.score("lake") > ngram.score("lane") + 2


@pytest.mark.parametrize(
    ("lines", "order", "max_bytes", "message"),
    [([" ", ""], 3, None, "no text"), (["a"], 0, None, "order"), (["abc"], 3, 20, "at least")],
)
def test_impossible_training_is_refused(lines, order, max_bytes, message):
    with pytest.raises(InputError, match=message):
        train(lines, order, max_bytes)


def test_samples_follow_the_model():
    ngram, rng = train(corpus(), 4, 2000), np.random.default_rng(0)
    draws = 10_000
    samples = Counter(ngram.sample(rng, 3) for _ in range(draws))
    assert {len(text) for text in samples} == {1, 2, 3}
    for text, count in samples.most_common(20):
        log_prob = sum(ngram.step(after(ngram, text[:i]), c)[0] for i, c in enumerate(text))
        expected = draws * math.exp(log_prob if len(text) == 3 else ngram.score(text))
        assert abs(count - expected) < 4 * math.sqrt(expected) + 0.05 * expected


def test_survives_a_file_and_a_pickle(tmp_path):
    ngram = train(corpus(), 4)
    ngram.save(tmp_path / "lm")
    copy = pickle.loads(pickle.dumps(NGram.load(tmp_path / "lm")))
    assert list(map(copy.score, corpus(1, 20))) == list(map(ngram.score, corpus(1, 20)))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "empty"),
        (lambda data: b"some text", "not a kerasocr n-gram"),
        (lambda data: data[:12], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (lambda data: data[:8] + b"\x02" + data[9:], "newer"),
    ],
)
def test_bad_files_are_refused(tmp_path, damage, message):
    path = tmp_path / "lm"
    train(["abc"], 2).save(path)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"lm: .*{message}"):
        NGram.load(path)


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz"])
def test_arpa_round_trip(tmp_path, name):
    ngram = train([*corpus(), "a b \\ <"], 4, 6000)
    arpa.write(ngram, tmp_path / name)
    for ours, theirs in zip(ngram.table(), arpa.read(tmp_path / name).table(), strict=True):
        np.testing.assert_array_equal(ours, theirs)


# "a b" is missing although "<s> a b" is there, as other tools' pruning leaves it.
FOREIGN = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-0.6 b -0.2
-0.5 a -0.1
-99 <s> -0.3
-0.7 </s>
-0.9 <space>

\\2-grams:
-0.2 <s> a -0.4
-0.3 b <space>

\\3-grams:
-0.1 <s> a b

\\end\\
"""


@pytest.mark.parametrize(
    ("text", "log10"),
    [
        ("ab ", -0.2 - 0.1 - 0.3 - 0.7),
        ("aa", -0.2 - (0.4 + 0.1 + 0.5) - (0.1 + 0.7)),
        ("b", -(0.3 + 0.6) - (0.2 + 0.7)),
    ],
)
def test_foreign_arpa_scores_as_worked_out(tmp_path, text, log10):
    (tmp_path / "lm.arpa").write_text(FOREIGN)
    ngram = arpa.read(tmp_path / "lm.arpa")
    assert ngram.score(text) == pytest.approx(log10 * math.log(10), abs=0.06)
    assert math.isfinite(ngram.score("?"))


@pytest.mark.parametrize("space", ["\u3000", "\xa0"])
def test_only_ascii_space_parts_arpa_tokens(tmp_path, space):
    (tmp_path / "lm.arpa").write_text(FOREIGN.replace(" b", f" {space}"), "utf-8")
    expected = (-0.2 - 0.1 - 0.3 - 0.7) * math.log(10)
    assert arpa.read(tmp_path / "lm.arpa").score(f"a{space} ") == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "truncated"),
        ("2=2", "2=3", "counts"),
        ("-0.7 </s>", "x </s>", "not a 1-gram"),
        ("-0.7 </s>", "-0.7 river", "not one character"),
        ("<s> a b", "a a b", "not listed"),
    ],
)
def test_bad_arpa_is_refused(tmp_path, old, new, message):
    (tmp_path / "lm.arpa").write_text(FOREIGN.replace(old, new))
    with pytest.raises(InputError, match=f"lm.arpa: .*{message}"):
        arpa.read(tmp_path / "lm.arpa")
