"""Running a network on one image, in whichever format it is stored."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from kerasocr.preprocess import GAP, Grey

_FIRST_SIDE = 128  # pixels; a file stores a free side as 1, which some networks cannot take


@dataclass(frozen=True)
class Output:
    """A network's output, left quantised: a true value is `scale * (value - zero)`."""

    values: np.ndarray
    scale: float = 1.0
    zero: int = 0


class Network(Protocol):
    def __call__(self, image: Grey) -> Output: ...


class Shape(NamedTuple):
    """The sides of a network's input, or None where they are free, and its output's channels."""

    height: int | None
    width: int | None
    channels: int

    @classmethod
    def of(cls, inputs: Sequence[Any], outputs: Sequence[Any]) -> "Shape":
        """From the input's and output's shapes, in which a free side is None, -1 or a name."""
        height, width = (
            side if isinstance(side, int) and side > 0 else None for side in inputs[1:3]
        )
        return cls(height, width, outputs[-1])


class Backend(Network, Protocol):
    """A stored network. Threads may share one."""

    shape: Shape


def open_network(path: Path, part: str) -> Backend:
    """The recogniser or detector in a .tflite, .onnx or saved_model.pb file."""
    if path.suffix == ".pb":
        return SavedNetwork(path.parent, part)
    return OnnxNetwork(path) if path.suffix == ".onnx" else LiteNetwork(path)


class LiteNetwork:
    """A TFLite network with uint8 input. Each thread gets its own interpreter."""

    def __init__(self, path: Path) -> None:
        self._model = path.read_bytes()
        self._local = threading.local()
        self._local.session = _Session(self._model)
        self.shape = self._local.session.shape

    def __call__(self, image: Grey) -> Output:
        if not hasattr(self._local, "session"):
            self._local.session = _Session(self._model)
        return self._local.session.run(image[None, :, :, None])


class _Session:
    def __init__(self, model: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter  # a training host may lack it

        self._interpreter = Interpreter(model_content=model, num_threads=1)
        (inputs,), (outputs,) = (
            self._interpreter.get_input_details(),
            self._interpreter.get_output_details(),
        )
        self._input, self._output = inputs["index"], outputs["index"]
        scale, self._zero = outputs["quantization"]
        self._scale = scale or 1.0  # a float tensor has the scale 0
        self.shape = Shape.of(inputs["shape_signature"].tolist(), outputs["shape"].tolist())
        self._allocate((1, self.shape.height or _FIRST_SIDE, self.shape.width or _FIRST_SIDE, 1))

    def _allocate(self, shape: tuple[int, ...]) -> None:
        self._interpreter.resize_tensor_input(self._input, shape)
        self._interpreter.allocate_tensors()
        self._allocated = shape

    def run(self, batch: np.ndarray) -> Output:
        if batch.shape != self._allocated:
            self._allocate(batch.shape)
        self._interpreter.set_tensor(self._input, batch)
        self._interpreter.invoke()
        return Output(self._interpreter.get_tensor(self._output)[0], self._scale, self._zero)


class OnnxNetwork:
    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the reader's own threads share the work
        options.enable_mem_pattern = False  # it would keep a plan for every width
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        (inputs,), (outputs,) = self._session.get_inputs(), self._session.get_outputs()
        self.shape = Shape.of(inputs.shape, outputs.shape)

    def __call__(self, image: Grey) -> Output:
        return Output(self._session.run(None, {"image": image[None, :, :, None]})[0][0])


class SavedNetwork:
    """One signature of a SavedModel."""

    def __init__(self, folder: Path, signature: str) -> None:
        import tensorflow as tf

        self._model = tf.saved_model.load(folder)  # it owns the variables
        self._run = self._model.signatures[signature]
        self.shape = Shape.of(self._run.inputs[0].shape, self._run.outputs[0].shape)

    def __call__(self, image: Grey) -> Output:
        return Output(self._run(image=image[None, :, :, None])["output"].numpy()[0])


@dataclass(frozen=True)
class AnyWidth:
    """Runs a recogniser of fixed width on any strip, and never squeezes it.

    A short strip is padded. A long one is read in windows that overlap by half, and the
    middle part of each output is kept.
    """

    network: Network
    width: int
    stride: int

    def __call__(self, image: Grey) -> Output:
        window, frames = self.width // self.stride, image.shape[1] // self.stride
        starts = [*range(0, frames - window, window // 2), max(0, frames - window)]
        seams = [0, *((a + window + b) // 2 for a, b in itertools.pairwise(starts)), frames]
        pieces = []
        for start, (first, last) in zip(starts, itertools.pairwise(seams), strict=True):
            output = self.network(pad(image[:, start * self.stride :], self.width))
            pieces.append(output.values[first - start : last - start])
        return Output(np.concatenate(pieces), output.scale, output.zero)


def pad(strip: Grey, width: int) -> Grey:
    """The first `width` columns of a prepared strip, padded at its end if it is shorter."""
    return np.pad(
        strip[:, :width], [(0, 0), (0, max(0, width - strip.shape[1]))], constant_values=GAP
    )
