"""The triple CNN of Alshayeji and Al-Buloushi (2023), scoring every cell of its input.

Each branch is the paper's whole network, padded so that it slides over an image. Its dense layers
become convolutions, which also read the last feature map of one-cell resolution.
"""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from cad_core.learning.detectors.targets import OUTPUTS
from cad_core.learning.layers import FoldedConv, Tensor

CELL_PX = 16
STEP_PX = 32
LESION_PRIOR_LOGIT = -3.0
LOGITS = 2 * OUTPUTS
"""Those of a mass, then those of a calcification."""
SCORED = (0, 1, OUTPUTS, OUTPUTS + 1)
"""The logits for a mass, its malignancy, a calcification, and its. The rest are training aids."""

_HEAD_UNITS = 128
_SCRATCH_UNITS = ((32, 3, 2), (48, 2, 0), (64, 3, 2), (64, 2, 0), (96, 3, 0), (128, 3, 4))
"""Filters, kernel and the pool that follows, all within the paper's search space."""


def scratch_cnn() -> keras.Model:
    x = image = keras.Input((None, None, 1))
    for filters, kernel, pool in _SCRATCH_UNITS:
        x = layers.SeparableConv2D(filters, kernel, padding="same", activation="relu")(x)
        x = layers.BatchNormalization(momentum=0.95)(x)
        if pool:
            x = layers.MaxPooling2D(pool)(x)
    return _with_head(image, layers.Conv2D(_HEAD_UNITS, 3, padding="same", name="head_cells")(x))


def inception_resnet(base: keras.Model) -> keras.Model:
    """From Keras's InceptionResNetV2, whose weights it takes over."""
    norms = {
        id(each.input): each for each in base.layers if isinstance(each, layers.BatchNormalization)
    }
    shares = {id(each.input[1]): each.scale for each in base.layers if _is_residual(each)}

    def slide(layer: layers.Layer, x: Tensor) -> Tensor:
        if isinstance(layer, layers.Conv2D):
            return _folded(layer, norms.get(id(layer.output)), shares.get(id(layer.output), 1), x)
        if isinstance(layer, layers.BatchNormalization):
            return x
        if isinstance(layer, layers.MaxPooling2D):
            return layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(x))
        if _is_residual(layer):
            return x[0] + layers.Dropout(0.1, noise_shape=(None, 1, 1, 1))(x[1])
        return layer(x)

    return _branch(base, "block17_20_ac", slide)


def xception(base: keras.Model) -> keras.Model:
    """From Keras's Xception, whose weights it takes over."""

    def slide(layer: layers.Layer, x: Tensor) -> Tensor:
        if isinstance(layer, layers.Conv2D):
            layer.padding = "same"
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.95
        if layer.name == "block1_conv1":
            x = ops.concatenate([x] * 3, -1)
        return layer(x)

    return _branch(base, "block13_sepconv1_act", slide)


def five_classes(logits: Tensor) -> Tensor:
    """From the SCORED logits: normal, then calcification and mass, benign and then malignant."""
    calcification, mass = logits[..., 2:], logits[..., :2]
    lesions = ops.concatenate([calcification[..., :1], mass[..., :1]], -1)
    malignant = ops.sigmoid(ops.concatenate([calcification[..., 1:], mass[..., 1:]], -1))
    kinds = ops.softmax(ops.concatenate([0 * mass[..., :1], lesions], -1))
    normal, lesion = kinds[..., :1], kinds[..., 1:]
    return ops.concatenate([normal, lesion * (1 - malignant), lesion * malignant], -1)


def triple(branches: list[keras.Model], say: np.ndarray) -> keras.Model:
    """The branches joined. Out come the chances of the whole, then those of each branch.

    The branches give the SCORED logits, and `say` is each one's weight in each of the whole's.
    """
    image = keras.Input((None, None, 1))
    opinions = [branch(image) for branch in branches]
    joint = layers.Dense(len(SCORED), use_bias=False, name="head_joint")
    whole = joint(ops.concatenate(opinions, -1))
    joint.set_weights([np.concatenate([np.diag(weights) for weights in say])])
    chances = ops.concatenate([five_classes(each) for each in (whole, *opinions)], -1)
    return keras.Model(image, chances, name="triple")


def _branch(
    base: keras.Model, cells_at: str, slide: Callable[[Any, Tensor], Tensor]
) -> keras.Model:
    both = keras.Model(base.input, [base.get_layer(cells_at).output, base.output])
    image = keras.Input((None, None, 1))
    slid = keras.models.clone_model(both, image, lambda layer: layer, slide)
    fine, coarse = (
        layers.Conv2D(_HEAD_UNITS, 1, name=name)(layers.SpatialDropout2D(0.1)(features))
        for name, features in zip(("head_cells", "head_context"), slid.output, strict=True)
    )
    return _with_head(image, fine + layers.UpSampling2D(interpolation="bilinear")(coarse))


def _with_head(image: Tensor, cells: Tensor) -> keras.Model:
    mix = layers.Conv2D(_HEAD_UNITS, 3, padding="same", activation="relu", name="head_mix")
    logits = layers.Conv2D(
        LOGITS,
        1,
        kernel_initializer=keras.initializers.RandomNormal(stddev=0.01),
        dtype="float32",
        name="head_logits",
    )
    model = keras.Model(image, logits(layers.Dropout(0.2)(mix(ops.relu(cells)))))
    logits.bias.assign(([LESION_PRIOR_LOGIT] + [0.0] * (OUTPUTS - 1)) * 2)
    return model


def _is_residual(layer: layers.Layer) -> bool:
    return type(layer).__name__ == "CustomScaleLayer"


def _folded(conv: layers.Conv2D, norm: layers.Layer | None, share: float, x: Tensor) -> Tensor:
    folded = FoldedConv(conv.filters, conv.kernel_size, conv.strides[0])
    output, kernel = folded(x), conv.kernel.numpy()
    if norm:
        shift, mean, variance = norm.get_weights()
        scale = 1 / np.sqrt(variance + norm.epsilon)
        bias = shift - scale * mean
    else:
        scale, bias = np.full(conv.filters, share), share * conv.bias.numpy()
    folded.kernel.assign(kernel if kernel.shape[2] == x.shape[-1] else kernel.sum(2, keepdims=True))
    folded.scale.assign(scale)
    folded.bias.assign(bias)
    return output
