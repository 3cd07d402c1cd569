"""Train a small recurrent character language model, and rescore n-best lists with it in int8.

This is the future work of the handwriting paper. The script prints a Markdown table that compares
the model with a trigram of the same text and with the preset's n-gram. Every row decodes the same
logits, from one look at each line. Files are kept in WORK, so a second run trains nothing.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from kerasocr import images
from kerasocr.bundle import Bundle
from kerasocr.decoding import Decoder, Hypothesis, NGram
from kerasocr.evaluation import metrics
from kerasocr.export.inference_graph import owner
from kerasocr.images.polarity import positive_crop
from kerasocr.inference.backends import open_network
from kerasocr.inference.recogniser import Recogniser
from kerasocr.labels import read_labels
from kerasocr.lm import kneser_ney
from kerasocr.preprocess import prepare, turn_column
from kerasocr.text import Alphabet
from kerasocr.utils.files import read_text

SETS = ("lines", "one_writer")
VOCABULARY, EMBEDDING, UNITS = 2500, 96, 192
BATCH, LENGTH, LEARNING_RATE = 32, 32, 5e-3
N_BEST = 10
UNKNOWN = 0  # it also stands before a line, which may start anywhere in a sentence
RARE_LOG_SHARE = -7.0  # of one character among all that are unknown


class CharacterModel(keras.Model):
    """A GRU that predicts the next character. Its input and output share one embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = keras.layers.Embedding(VOCABULARY, EMBEDDING)
        self.recurrence = keras.layers.GRU(UNITS, return_sequences=True)
        self.projection = keras.layers.Dense(EMBEDDING)
        self.bias = self.add_weight(shape=(VOCABULARY,), initializer="zeros")

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        return self._logits(self.recurrence(self.embedding(tokens)))

    def step(self, tokens: tf.Tensor, state: tf.Tensor) -> dict[str, tf.Tensor]:
        """One character of each text. It has no loop, so TFLite needs only built-in operators."""
        state, _ = self.recurrence.cell(self.embedding(tokens), [state])
        return {"log_probs": keras.ops.log_softmax(self._logits(state)), "state": state}

    def _logits(self, states: tf.Tensor) -> tf.Tensor:
        table = keras.ops.transpose(self.embedding.embeddings)
        return keras.ops.matmul(self.projection(states), table) + self.bias


def train(tokens: np.ndarray, steps: int) -> CharacterModel:
    """Train on random windows of the text."""
    starts = np.random.default_rng(0).integers(len(tokens) - LENGTH, size=steps * BATCH)
    targets = tokens[starts[:, None] + np.arange(LENGTH)]
    inputs = np.pad(targets[:, :-1], [(0, 0), (1, 0)], constant_values=UNKNOWN)
    model = CharacterModel()
    model.bias.assign(np.log(np.bincount(targets.ravel(), minlength=VOCABULARY) + 1.0))
    schedule = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, steps)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(schedule), loss)
    model.fit(inputs, targets, BATCH, verbose=0)
    return model


def to_int8(model: CharacterModel) -> bytes:
    """Weights and products are int8. The state stays float, since errors in it would add up."""
    signature = tf.TensorSpec((N_BEST,), tf.int32), tf.TensorSpec((N_BEST, UNITS))
    step = tf.function(model.step).get_concrete_function(*signature)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([step], owner(step))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    return bytes(converter.convert())


class Rescorer:
    """Scores up to `N_BEST` texts at once with the int8 model."""

    def __init__(self, path: Path, numbers: dict[str, int]) -> None:
        self._numbers, self._interpreter = numbers, Interpreter(str(path))
        self._interpreter.allocate_tensors()
        self._tokens, self._state = _indices_by_size(self._interpreter.get_input_details())
        self._next_state, self._log_probs = _indices_by_size(self._interpreter.get_output_details())

    def log_probs(self, texts: Sequence[str]) -> list[np.ndarray]:
        """The log-probability of each character of each text."""
        tokens = np.full((N_BEST, 1 + max(map(len, texts))), UNKNOWN, np.int32)
        for row, text in zip(tokens, texts, strict=False):
            row[1 : 1 + len(text)] = [self._numbers.get(c, UNKNOWN) for c in text]
        scores, state = np.zeros(tokens.shape), np.zeros((N_BEST, UNITS), np.float32)
        for i in range(1, tokens.shape[1]):
            self._interpreter.set_tensor(self._tokens, tokens[:, i - 1].copy())
            self._interpreter.set_tensor(self._state, state)
            self._interpreter.invoke()
            state = self._interpreter.get_tensor(self._next_state)
            scores[:, i] = self._interpreter.get_tensor(self._log_probs)[
                range(N_BEST), tokens[:, i]
            ]
        scores += RARE_LOG_SHARE * (tokens == UNKNOWN)
        return [row[1 : 1 + len(text)] for row, text in zip(scores, texts, strict=False)]


def _indices_by_size(details: list[dict]) -> list[int]:
    return [tensor["index"] for tensor in sorted(details, key=lambda t: t["shape"].prod())]


def ngram_log_probs(ngram: NGram, text: str) -> np.ndarray:
    state, log_probs = NGram.EMPTY, np.zeros(len(text))
    for i, character in enumerate(text):
        log_probs[i], state = ngram.step(state, character)
    return log_probs


def rescored(
    hypotheses: list[Hypothesis], bundle: Bundle, ngram: NGram, rescorer: Rescorer, share: float
) -> str:
    """The best text once the recurrent model has this share of each character's probability."""
    settings, scores = bundle.decoder, []
    recurrent = rescorer.log_probs([hypothesis.text for hypothesis in hypotheses])
    for hypothesis, own in zip(hypotheses, recurrent, strict=True):
        counted = ngram_log_probs(ngram, hypothesis.text)
        mixed = np.log(share * np.exp(own) + (1 - share) * np.exp(counted))
        prior = settings.lm_weight * np.maximum(mixed, settings.lm_floor) + settings.length_bonus
        scores.append(hypothesis.ctc_log_prob + prior.sum())
    return hypotheses[int(np.argmax(scores))].text


def error_rates(labels: Path, trigram: NGram, rescorer: Rescorer) -> dict[str, float]:
    """The label error rate of each way to decode."""
    bundle = Bundle.open("handwriting")
    bundle = replace(bundle, decoder=replace(bundle.decoder, lm_give_up=None))
    ngram, network = bundle.ngram(), open_network(bundle.network("recogniser"), "recogniser")
    assert ngram
    greedy = Recogniser.of(bundle, network, fast=True, greedy=True)
    alphabet = Alphabet(bundle.recogniser.alphabet)
    by_trigram, by_ngram = (Decoder(alphabet, bundle.decoder, lm) for lm in (trigram, ngram))
    pairs: dict[str, list[tuple[str, str]]] = {}
    for label in read_labels(labels):
        crop = positive_crop(images.load(label.image))
        plain = greedy.read(crop)
        logits = network(prepare(turn_column(crop) if plain.vertical else crop, bundle.recogniser))
        short, long = (
            d.decode(logits.values, logits.scale, N_BEST) for d in (by_trigram, by_ngram)
        )
        texts = {
            "none (greedy)": plain.text,
            "trigram": short[0].text,
            "trigram, rescored with the GRU mixed in": rescored(
                short, bundle, trigram, rescorer, 0.5
            ),
            "the preset's 5-gram": long[0].text,
            "5-gram, rescored by the GRU alone": rescored(long, bundle, ngram, rescorer, 1),
            "5-gram, rescored with the GRU mixed in": rescored(long, bundle, ngram, rescorer, 0.3),
        }
        for name, text in texts.items():
            pairs.setdefault(name, []).append((label.text, text))
    return {name: metrics.score(rows, "line")["ler"] for name, rows in pairs.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the real data")
    parser.add_argument("text", type=Path, help="the output of scripts/presets/ngram_text.py")
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", type=int, default=3000, help=f"of {BATCH * LENGTH} characters")
    args = parser.parse_args()
    model, trigram, vocabulary = (args.work / n for n in ("gru.tflite", "trigram.lm", "vocabulary"))
    args.work.mkdir(parents=True, exist_ok=True)

    if not trigram.exists():
        kneser_ney.train(read_text(args.text).splitlines(), 3, 8_000_000).save(trigram)
    if not model.exists():
        text = read_text(args.text)
        common = "".join(c for c, _ in Counter(text[::10]).most_common(VOCABULARY - 1))
        vocabulary.write_bytes(common.encode())
        table = np.full(0x110000, UNKNOWN, np.int32)
        table[list(map(ord, common))] = np.arange(1, len(common) + 1)
        keras.utils.set_random_seed(0)
        start = time.process_time()
        trained = train(table[np.frombuffer(text.encode("utf-32-le"), "<u4")], args.steps)
        print(f"Trained for {(time.process_time() - start) / 60:.1f} CPU minutes.\n", flush=True)
        model.write_bytes(to_int8(trained))

    numbers = {c: i for i, c in enumerate(vocabulary.read_bytes().decode(), 1)}
    columns = [
        error_rates(
            args.data / "handwriting" / name / "labels.tsv",
            NGram.load(trigram),
            Rescorer(model, numbers),
        )
        for name in SETS
    ]
    print("| language model |", " | ".join(f"`{name}`" for name in SETS), "|")
    print("|---" * (1 + len(SETS)) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1%}" for column in columns), "|")


if __name__ == "__main__":
    main()
