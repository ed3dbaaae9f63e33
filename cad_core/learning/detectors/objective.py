"""The loss, and the optimiser that lowers it."""

from typing import Any

import keras
from keras import ops

from cad_core.learning.detectors.targets import CORE, DESCRIBED, MALIGNANT, NORMAL
from cad_core.learning.layers import Tensor

NORMAL_CELL_WEIGHT = 0.02
WORST_CELL_WEIGHT = 0.5
MALIGNANCY_WEIGHT = 0.7
DESCRIPTOR_WEIGHT = 0.15
SMOOTHING = 0.05


def window_loss(targets: Tensor, logits: Tensor, loosely: bool = False) -> Tensor:
    """Cross-entropy over cells. A window's worst normal cell counts extra: it is a false mark.

    `loosely` is for lesions that fill only part of their box: the model picks the cells to learn.
    """
    core, cells = targets[..., CORE], (1, 2)
    if loosely:
        believed = core * ops.stop_gradient(ops.sigmoid(logits[..., 0]) + 1e-4)
        core = believed / (ops.sum(believed, cells, keepdims=True) + 1e-12)
    false = targets[..., NORMAL] * ops.softplus(logits[..., 0])
    answers = targets[..., MALIGNANT:] * (1 - 2 * SMOOTHING) + SMOOTHING
    wrong = ops.binary_crossentropy(answers, logits[..., 1:], from_logits=True)
    on_lesion = (
        ops.softplus(-logits[..., 0])
        + MALIGNANCY_WEIGHT * wrong[..., 0]
        + DESCRIPTOR_WEIGHT * targets[..., DESCRIBED] * ops.sum(wrong[..., 1:], -1)
    )
    return ops.sum(core * on_lesion + NORMAL_CELL_WEIGHT * false, cells) + (
        WORST_CELL_WEIGHT * ops.max(false, cells)
    )


def two_kind_loss(targets: Tensor, logits: Tensor) -> Tensor:
    """For the targets and logits of masses, followed by those of calcifications."""
    masses, calcifications = zip(ops.split(targets, 2, -1), ops.split(logits, 2, -1), strict=True)
    return window_loss(*masses) + window_loss(*calcifications, loosely=True)


class FineTuner(keras.optimizers.Adam):
    """Adam that moves the new layers faster than the pretrained ones."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        path = self._trainable_variables[self._get_variable_index(variable)].path
        pace = 3.0 if path.startswith("head") else 0.5 if path.startswith("encoder") else 1.0
        super().update_step(gradient, variable, learning_rate * pace)
