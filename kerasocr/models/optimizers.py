"""Muon (Jordan et al., 2024) for convolutions. Keras's own Muon takes only dense layers."""

import math
from typing import Any

import keras
from keras import ops

from kerasocr.models.blocks import Tensor

_MOMENTUM = 0.95
_QUINTIC = 3.4445, -4.7750, 2.0315
_MIN_SIDE = 16  # thinner kernels, like other layers and the classifier, are left to AdamW


@keras.saving.register_keras_serializable("kerasocr")
class ConvMuon(keras.optimizers.AdamW):
    """Moves each kernel along its orthogonalised momentum, by about as much as AdamW would.

    It takes the arguments of `keras.optimizers.AdamW`. Biases and norms have no weight decay.

        model.compile(ConvMuon(learning_rate=4e-3, weight_decay=0.05), ctc_loss)
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Keras does not save exclusions, so a loaded optimiser must make them again.
        self.exclude_from_weight_decay(var_names=["gamma", "beta", "bias"])

    def build(self, variables: list[Any]) -> None:
        if self.built:
            return
        super().build(variables)
        self._velocity = [
            self.add_variable_from_reference(variable, "orthogonal_momentum")
            if _is_matrix(variable)
            else None
            for variable in variables
        ]

    def update_step(self, gradient: Tensor, variable: Any, learning_rate: Tensor) -> None:
        if (velocity := self._velocity[self._get_variable_index(variable)]) is None:
            super().update_step(gradient, variable, learning_rate)
            return
        self.assign(velocity, _MOMENTUM * velocity + gradient)
        matrix = ops.reshape(gradient + _MOMENTUM * velocity, (-1, variable.shape[-1]))
        step = _orthogonalise(matrix) * (0.2 * math.sqrt(max(matrix.shape)) * learning_rate)
        self.assign_sub(variable, ops.reshape(step, variable.shape))


def _is_matrix(variable: Any) -> bool:
    sides = math.prod(variable.shape[:-1]), variable.shape[-1]
    convolution = len(variable.shape) == 4
    return convolution and min(sides) >= _MIN_SIDE and "classifier" not in variable.path


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return ops.transpose(_orthogonalise(ops.transpose(matrix)))
    a, b, c = _QUINTIC
    matrix = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + 1e-7)
    for _ in range(5):
        gram = matrix @ ops.transpose(matrix)
        matrix = a * matrix + (b * gram + c * gram @ gram) @ matrix
    return matrix
