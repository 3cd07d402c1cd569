"""Weights as a bundle stores them: named arrays in an .npz file, with no pickle."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

import keras
import numpy as np

from kerasocr.errors import InputError

Weights = dict[str, np.ndarray]


def named_variables(model: keras.Model) -> dict[str, keras.Variable]:
    """Return the model's weights under names such as "stage0_conv/kernel".

    Keras's own paths will not do, since they depend on what else the process has built.
    """
    named = {id(variable): (name, variable) for name, variable in _walk(model, "")}
    return dict(named.values())


def _walk(model: keras.Model, prefix: str) -> Iterator[tuple[str, keras.Variable]]:
    for layer in model.layers:
        if isinstance(layer, keras.Function | keras.Sequential):
            yield from _walk(layer, f"{prefix}{layer.name}/")
            continue
        seen: Counter[str] = Counter()  # a layer with sublayers has several kernels
        for variable in layer.weights:
            name = re.sub(r"^variable_\d+$", "variable", variable.name)
            yield f"{prefix}{layer.name}/{name}" + f".{seen[name]}" * bool(seen[name]), variable
            seen[name] += 1


def get_weights(model: keras.Model) -> Weights:
    return {name: variable.numpy() for name, variable in named_variables(model).items()}


def set_weights(model: keras.Model, weights: Weights) -> None:
    """Assign weights by name. It raises ValueError unless the names and shapes are the model's."""
    variables = named_variables(model)
    if odd := variables.keys() ^ weights.keys():
        raise ValueError(f"{min(odd)} is in only one of the model and the weights")
    for name, variable in variables.items():
        variable.assign(weights[name].astype(variable.dtype))


def interpolate(first: Weights, second: Weights, share: float) -> Weights:
    """Return the weighted mean of two sets of weights, in which `second` has the given share."""
    return {name: array + share * (second[name] - array) for name, array in first.items()}


def save_weights(model: keras.Model, path: str | Path) -> None:
    """Write kernels as float16. Vectors stay float32, since a variance can overflow float16."""
    arrays = {
        name: array.astype(np.float16) if _fits_half(array) else array
        for name, array in get_weights(model).items()
    }
    np.savez_compressed(path, allow_pickle=False, **arrays)


def _fits_half(array: np.ndarray) -> bool:
    return array.ndim > 1 and np.abs(array).max() < np.finfo(np.float16).max


def load_weights(model: keras.Model, path: str | Path) -> None:
    """Load a file of `save_weights`, or one of formats 1 and 2, which is in layer order."""
    try:
        with np.load(path) as arrays:
            if "arr_0" in arrays:
                model.set_weights([array.astype(np.float32) for array in arrays.values()])
            else:
                set_weights(model, dict(arrays))
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{path}: damaged, or not the weights of this network") from error
