"""A user's own recogniser, stored as the Keras configuration of its layers.

The configuration is data. It may name only Keras's own layers and operations, and classes or
functions that the running program has registered, so loading it imports and runs nothing else.
"""

import copy
import json
from collections.abc import Iterator
from typing import Any

import keras

from kerasocr.config import RecogniserConfig
from kerasocr.errors import InputError

_VALUES = {"__keras_tensor__", "__tensor__", "__numpy__", "__slice__", "__ellipsis__"}
_MODELS = {("keras", "Sequential"), ("keras.src.models.functional", "Functional")}
_PARTS = {"keras.initializers", "keras.regularizers", "keras.constraints"}
_OPERATIONS = {f"keras.src.ops.{name}" for name in ("core", "math", "nn", "numpy", "image")}
# These run a stored function or read a file. So do the wrappers outside `keras.src.layers`.
_UNSAFE_LAYERS = {"Lambda", "StringLookup", "IntegerLookup", "TextVectorization"}
_CLASSIFIER_SIZES = {"Dense": "units", "Conv1D": "filters", "Conv2D": "filters"}


def describe(model: keras.Model) -> dict[str, Any]:
    """Return the model's layers as plain data, without its optimiser and its precision."""
    try:
        layers = json.loads(json.dumps(keras.saving.serialize_keras_object(model)))
    except (TypeError, NotImplementedError) as error:
        raise InputError(f"Keras cannot describe the model's layers: {error}") from None
    for entry in _entries(layers):
        entry.pop("compile_config", None)
        if isinstance(entry.get("config"), dict) and _is_policy(entry["config"].get("dtype")):
            del entry["config"]["dtype"]
    _refuse_code(layers)
    return dict(layers)


def build_custom(config: RecogniserConfig) -> keras.Model:
    """Build the stored layers, with as many classes as the alphabet now needs."""
    layers = copy.deepcopy(config.layers or {})
    _refuse_code(layers)
    classes = len(config.alphabet) + 1
    model = _deserialise(layers)
    if (stored := model.output_shape[-1]) != classes:
        _resize_classifier(layers, stored, classes)
        model = _deserialise(layers)
    if model.output_shape[-1] != classes:
        raise InputError("new characters need a network that ends in a Dense or Conv layer")
    return model


def _deserialise(layers: dict[str, Any]) -> keras.Model:
    try:
        model = keras.saving.deserialize_keras_object(copy.deepcopy(layers), safe_mode=True)
    except (TypeError, ValueError, KeyError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"Keras cannot build the network's layers: {cause}") from error
    if not isinstance(model, keras.Model):
        raise InputError("the stored layers are not a Keras model")
    return model


def _resize_classifier(layers: dict[str, Any], stored: int, classes: int) -> None:
    for entry in reversed(list(_entries(layers))):
        size = _CLASSIFIER_SIZES.get(entry["class_name"])
        if size and entry["config"][size] == stored:
            entry["config"][size] = classes
            return


def _entries(value: Any) -> Iterator[dict[str, Any]]:
    """Yield every part of the configuration that Keras would turn into an object."""
    if isinstance(value, dict):
        if "class_name" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from _entries(part)


def _is_policy(value: Any) -> bool:
    return isinstance(value, dict) and value.get("class_name") == "DTypePolicy"


def _refuse_code(layers: dict[str, Any]) -> None:
    for entry in _entries(layers):
        if not _is_safe(entry):
            name = entry.get("config") if entry["class_name"] == "function" else entry["class_name"]
            raise InputError(
                f"the network uses {name}, but a bundle holds no code. Use Keras's own layers and "
                "keras.ops, or import a class of yours that has @register_keras_serializable"
            )


def _is_safe(entry: dict[str, Any]) -> bool:
    name, module = str(entry["class_name"]), str(entry.get("module"))
    if name.startswith("__"):
        return name in _VALUES
    if name == "function":
        function = str(entry.get("config"))
        is_activation = module == "keras.activations" and _is_defined_in(
            "keras.src.activations.", getattr(keras.activations, function, None)
        )
        return is_activation or _is_registered(function)
    if name in _UNSAFE_LAYERS or "module" not in entry:
        return False
    if module == "keras.layers":
        return _is_defined_in("keras.src.layers.", getattr(keras.layers, name, None))
    if (module, name) in _MODELS or module in _PARTS | _OPERATIONS or _is_policy(entry):
        return module.partition(".")[0] == "keras"
    return _is_registered(str(entry.get("registered_name")))


def _is_defined_in(package: str, symbol: object) -> bool:
    return str(getattr(symbol, "__module__", "")).startswith(package)


def _is_registered(name: str) -> bool:
    return keras.saving.get_registered_object(name) is not None
