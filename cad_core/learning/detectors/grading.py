"""Refitting a trained branch's malignancy outputs on its own features.

A run that two cores allow shows each lesion only a few times, and leaves these outputs far from
their best. With the features held still, the best is a logistic regression away.
"""

from __future__ import annotations

from collections.abc import Sequence

import keras
import numpy as np
from keras import layers, ops
from sklearn.linear_model import LogisticRegression

from cad_core.learning.detectors.targets import CORE, MALIGNANT, OUTPUTS

LESION_CELLS = 7
"""The side of the square over which a lesion's cells share one opinion of its malignancy."""
_LOOSENESS = 12.0
"""The regression's C times the number of windows. Higher overfits."""

Lesions = tuple[np.ndarray, np.ndarray]
"""Windows that each hold a lesion, and the targets of their cells."""


def fit_grades(branch: keras.Model, kinds: Sequence[Sequence[Lesions]]) -> list[np.ndarray]:
    """A kernel and a bias over the branch's features, from batches of each kind of lesion."""
    reader = keras.Model(branch.input, [branch.output, branch.get_layer("head_cells").input])
    reader.compile(jit_compile=False)
    kernels, biases = [], []
    for kind, batches in enumerate(kinds):
        pooled, truths = [], []
        for windows, targets in batches:
            logits, features = reader.predict_on_batch(windows)
            weights = targets[..., CORE] * (
                np.asarray(ops.sigmoid(logits[..., kind * OUTPUTS])) + 1e-4
            )
            weights /= weights.sum((1, 2), keepdims=True)
            pooled.append(np.einsum("nyx,nyxc->nc", weights, np.asarray(features, np.float32)))
            truths.append((weights * targets[..., MALIGNANT]).sum((1, 2)) > 0.5)
        values = np.concatenate(pooled)
        mean, spread = values.mean(0), values.std(0) + 0.01 * values.std(0).mean()
        fit = LogisticRegression(C=_LOOSENESS / len(values), max_iter=300)
        fit.fit((values - mean) / spread, np.concatenate(truths))
        kernels.append(fit.coef_[0] / spread)
        biases.append(fit.intercept_[0] - kernels[-1] @ mean)
    return [np.column_stack(kernels)[None, None], np.array(biases)]


def regraded(branch: keras.Model, grades: list[np.ndarray]) -> keras.Model:
    """The branch, giving only the logits that are scored."""
    grader = layers.Conv2D(2, 1, name="head_grades")
    each_cell = grader(branch.get_layer("head_cells").input)
    grader.set_weights(grades)
    lesions = branch.output[..., ::OUTPUTS]
    weights = ops.sigmoid(lesions) + 1e-4
    around = layers.AveragePooling2D(LESION_CELLS, 1, "same")
    shared = around(weights * each_cell) / around(weights)
    parts = [each[..., kind : kind + 1] for kind in range(2) for each in (lesions, shared)]
    return keras.Model(branch.input, ops.concatenate(parts, -1))
