"""Writing a trained Keras model into a bundle."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np

from kerasocr.bundle import NGRAM, Bundle, Part, Run, network_name, weights_name
from kerasocr.config import RecogniserConfig
from kerasocr.data_gen.defaults import crop_generator, scene_generator
from kerasocr.data_gen.samples import Crop
from kerasocr.data_gen.workers import unseen_samples
from kerasocr.errors import InputError
from kerasocr.models import custom, loading
from kerasocr.models.registry import CUSTOM, architecture_of, build_recogniser
from kerasocr.models.weights import Weights, get_weights, save_weights, set_weights
from kerasocr.preprocess import Grey, prepare
from kerasocr.training import calibrate, networks
from kerasocr.training.model_card import write_card
from kerasocr.utils.files import atomic_output, require_new

_QUANTISATION_SAMPLES = {"recogniser": 300, "detector": 40}
_CALIBRATION_SAMPLES = 500
_PROBE_WIDTH = 256  # pixels


def save_bundle(
    model: keras.Model,
    base: Bundle | str | Path,
    output: str | Path,
    *,
    config: RecogniserConfig | None = None,
    generator: Callable | None = None,
    validation: Sequence[Crop] = (),
    credits: Sequence[str] = (),
) -> Bundle:
    """Save a trained model as a bundle, which can then read, be fine-tuned and be exported.

        save_bundle(model, "maps", "my-maps")

    Args:
        model: Any Keras model from prepared crops (batch, height, width, 1) to CTC logits
            (batch, frames, classes) with the blank as class 0. It may also be `base`'s detector.
        base: The preset or bundle that gives the other network, the n-gram and the settings.
        output: A new folder.
        config: The one that the model's batches were made with, if it is not `base`'s.
        generator: Draws samples to fit the int8 ranges and the confidence. The default is the
            package's generator for `base`.
        validation: Real crops. If given, the confidence and the decoder are fitted to them.
        credits: The sources of the training data, for the model card.
    """
    require_new(output)
    base = base if isinstance(base, Bundle) else Bundle.open(base)
    base.refuse_export()
    if not isinstance(model, keras.Model) or not model.built:
        raise InputError("only a built Keras model can be saved as a bundle")
    part: Part = "detector" if _is_detector(model, base) else "recogniser"
    bundle = base
    if part == "recogniser":
        model, config = _as_stored(model, config or base.recogniser)
        bundle = replace(base, recogniser=config, scores={})
    if generator is None:
        crops = crop_generator(base.unit)
        generator = crops if part == "recogniser" else scene_generator(base.unit, crops)
    runs = [run for run in base.runs if run.part != part or bundle.recogniser.layers is None]
    runs.append(Run(part, "save_bundle", 0, 0, 0, "unknown"))
    bundle = replace(bundle, runs=tuple(runs), credits=(*base.credits, *credits))
    with atomic_output(output) as folder:
        copy_files(base, folder, [NGRAM, *other_network_files(part)])
        bundle = write_network(replace(bundle, path=folder), part, get_weights(model), generator)
        if part == "recogniser":
            bundle = calibrated(bundle, generator, validation)
        write_card(bundle, Path(output).name)
    return Bundle.open(Path(output))


def _is_detector(model: keras.Model, base: Bundle) -> bool:
    if not (
        base.detector and isinstance(model, keras.Function) and len(model.outputs[0].shape) == 4
    ):
        return False
    return _shapes(model) == _shapes(loading.build(base, "detector"))


def _shapes(model: keras.Model) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in get_weights(model).items()}


def _as_stored(
    model: keras.Model, config: RecogniserConfig
) -> tuple[keras.Model, RecogniserConfig]:
    """Return the model as a graph of layers, and a config from which it can be rebuilt."""
    shape = None, config.height, config.width, 1
    if not isinstance(model, keras.Function | keras.Sequential):  # a subclass of Model
        image = keras.Input(shape[1:])
        model = keras.Model(image, model(image))
    if model.input_shape != shape:
        raise InputError(
            f"the model takes {model.input_shape}, but its config means {shape}; a width other "
            "than None needs a config with that `width`, to which crops are then stretched"
        )
    size = 2, config.height, config.width or _PROBE_WIDTH, 1
    probe = np.random.default_rng(0).integers(1, 256, size).astype(np.float32)
    logits = _predict(model, probe)
    if logits.ndim != 3 or logits.shape[2] != len(config.alphabet) + 1:
        raise InputError(
            f"the model gives {logits.shape}, but must give (batch, frames, classes) with "
            f"{len(config.alphabet) + 1} classes: the blank, and then the config's alphabet"
        )
    if logits.min() >= 0 and np.allclose(logits.sum(axis=2), 1, atol=0.02):
        raise InputError("the model gives probabilities, but must give logits; remove its softmax")

    def reproduces(candidate: RecogniserConfig) -> bool:
        with loading.precision("float32"):
            rebuilt = build_recogniser(candidate, mask_padding=False)
        if _shapes(rebuilt) != _shapes(model):
            return False
        set_weights(rebuilt, get_weights(model))
        again = _predict(rebuilt, probe)
        tolerance = np.ptp(logits) * (1e-3 if model.compute_dtype == "float32" else 0.1)
        return again.shape == logits.shape and abs(again - logits).max() <= tolerance

    if config.widths and reproduces(config):
        return model, config
    stride, layers = max(1, round(size[2] / logits.shape[1])), custom.describe(model)
    own = RecogniserConfig(config.alphabet, config.height, stride, architecture=CUSTOM)
    own = replace(own, columns=config.columns, width=config.width, layers=layers)
    if not reproduces(own):
        raise InputError("the model differs when Keras rebuilds it; check its layers' get_config")
    return model, own


def _predict(model: keras.Model, images: np.ndarray) -> np.ndarray:
    return np.asarray(keras.ops.convert_to_numpy(model(images, training=False)), np.float32)


def other_network_files(part: Part) -> list[str]:
    other: Part = "detector" if part == "recogniser" else "recogniser"
    return [weights_name(other), network_name(other)]


def copy_files(source: Bundle, folder: Path, names: Iterable[str]) -> None:
    """Copy those of the named files that `source` has."""
    folder.mkdir(exist_ok=True)
    for name in names:
        if name in source:
            shutil.copyfile(source.file(name), folder / name)


def write_network(
    bundle: Bundle,
    part: Part,
    weights: Weights,
    generator: Callable,
    real: Sequence[Crop] = (),
    seed: int = 0,
) -> Bundle:
    """Write the weights, and convert the network for reading if the backend is TensorFlow.

    The ranges of int8 are fitted to samples of `generator` and to some of the `real` crops.
    """
    with loading.precision("float32"):
        model = loading.build(bundle, part, mask_padding=False)
    set_weights(model, weights)
    save_weights(model, bundle.path / weights_name(part))
    if keras.backend.backend() == "tensorflow":
        from kerasocr.export.tflite import convert_float, convert_int8

        if part == "recogniser" and not architecture_of(bundle.recogniser).int8:
            converted = convert_float(model)
        else:
            converted = convert_int8(model, _inputs(bundle, part, generator, real, seed))
        (bundle.path / network_name(part)).write_bytes(converted)
    return bundle.save()


def _inputs(
    bundle: Bundle, part: Part, generator: Callable, real: Sequence[Crop], seed: int
) -> list[Grey]:
    samples = list(unseen_samples(generator, seed, _QUANTISATION_SAMPLES[part]))
    if part == "detector":
        return [scene.image for scene in samples]
    crops = [*samples, *real[: len(samples) // 3]]
    return [prepare(crop.strip, bundle.recogniser) for crop in crops]


def calibrated(
    bundle: Bundle,
    generator: Callable,
    validation: Sequence[Crop],
    seed: int = 0,
    cautious: bool = False,
) -> Bundle:
    """Fit the confidence to the converted recogniser, and with `validation` the decoder too."""
    if network_name("recogniser") not in bundle:
        return bundle
    network = networks.recogniser(bundle).network
    if validation:
        return calibrate.fit_decoder(bundle, network, validation, cautious).save()
    crops = list(unseen_samples(generator, seed + 1, _CALIBRATION_SAMPLES))
    return calibrate.fit_confidence(bundle, network, crops).save()
