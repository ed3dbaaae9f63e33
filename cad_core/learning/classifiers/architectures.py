"""The eight networks. Each takes a grey patch, from 0 to 1, and gives its classes' chances."""

import math
from collections.abc import Callable

import keras
import numpy as np
from keras import layers, ops

from cad_core.errors import MammoscopeError
from cad_core.learning.catalogue import BRANCHES, Settings, Shape
from cad_core.learning.classifiers import bases
from cad_core.learning.layers import EncoderBlock, Tensor, gelu

VIT_WIDTH, VIT_HEADS = 768, 12
_VOTE = 2.0


class Tokens(layers.Layer):
    """A feature map as ViT's one row of tokens: the class token first, and positions added."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.count = shape[1] * shape[2]
        self.summary = self.add_weight((1, 1, shape[-1]), "zeros")
        self.positions = self.add_weight((1, 1 + self.count, shape[-1]), "random_normal")

    def call(self, grid: Tensor) -> Tensor:
        tokens = ops.reshape(grid, (-1, self.count, grid.shape[-1]))
        summary = ops.zeros_like(tokens[:, :1]) + self.summary
        return (ops.concatenate([summary, tokens], 1) + self.positions)[:, None]


def build(settings: Settings, size_px: int, classes: int) -> keras.Model:
    """Untrained. The triple CNN's own chances are followed by each branch's."""
    patch = keras.Input((size_px, size_px, 1))

    def chances(name: str) -> Tensor:
        features = _NETWORKS[name](patch, settings.shapes[name], name, settings)
        # From zero it starts with even chances. Random weights would start it worse than guessing.
        last = layers.Dense(
            classes, "softmax", kernel_initializer="zeros", dtype="float32", name=f"{name}_classes"
        )
        return last(features)

    if settings.architecture == "triple-cnn":
        opinions = layers.Concatenate(dtype="float32")([chances(name) for name in BRANCHES])
        join = layers.Dense(classes, "softmax", dtype="float32", name="join")
        output = layers.Concatenate(dtype="float32")([join(opinions), opinions])
        # It starts as a vote. From random weights it would need thousands of steps to become one.
        join.kernel.assign(_VOTE * np.tile(np.eye(classes), (len(BRANCHES), 1)))
    else:
        output = chances(settings.architecture)
    return keras.Model(patch, output)


def _custom_cnn(x: Tensor, shape: Shape, name: str, settings: Settings) -> Tensor:
    """The first paper's table 6."""
    for filters in (32, 64, 128, 256):
        for _ in range(3):
            x = layers.Conv2D(
                filters, 3, padding="same", activation="relu", kernel_initializer="he_uniform"
            )(x)
            x = layers.BatchNormalization()(x)
        x = layers.Dropout(0.25)(layers.MaxPooling2D(3)(x))
    x = layers.Flatten()(x)
    for units in shape.units:
        x = layers.BatchNormalization()(layers.Dense(units, "relu")(x))
    return layers.Dropout(0.25)(x)


def _pooled_base(x: Tensor, shape: Shape, name: str, settings: Settings) -> Tensor:
    return _blocks(layers.GlobalAveragePooling2D()(_base(x, name)), shape, ops.relu)


def _resnet_vit(x: Tensor, shape: Shape, name: str, settings: Settings) -> Tensor:
    x = Tokens(name="tokens")(layers.Conv2D(VIT_WIDTH, 1)(_base(x, "resnet50")))
    for _ in range(settings.encoder_blocks):
        x = EncoderBlock(VIT_HEADS, None)(x)
    return _blocks(
        layers.LayerNormalization(epsilon=1e-6, name="vit_norm")(x[:, 0, 0]), shape, gelu
    )


def _blocks(x: Tensor, shape: Shape, activation: Callable[[Tensor], Tensor]) -> Tensor:
    """The first paper's head."""
    for units in shape.units:
        x = layers.Dropout(0.5)(layers.BatchNormalization()(layers.Dense(units, activation)(x)))
    return x


def _scratch_cnn(x: Tensor, shape: Shape, name: str, settings: Settings) -> Tensor:
    if math.prod(shape.pools) > x.shape[1]:
        raise MammoscopeError(f"pools of {shape.pools} leave nothing of {x.shape[1]} pixels")
    x = layers.Concatenate()([x] * 3)
    filters = iter(shape.filters)
    for kernels, pool, rate in zip(
        ((3,), (2, 3), (2, 3, 3)), shape.pools, shape.dropouts, strict=False
    ):
        for size in kernels:
            x = layers.SeparableConv2D(next(filters), size, padding="same", activation="relu")(x)
            x = layers.BatchNormalization()(x)
        x = layers.Dropout(rate)(layers.MaxPooling2D(pool)(x))
    x = layers.Dense(shape.units[0], "relu")(layers.Flatten()(x))
    return layers.Dropout(shape.dropouts[-1])(layers.BatchNormalization()(x))


def _flattened_base(x: Tensor, shape: Shape, name: str, settings: Settings) -> Tensor:
    """The second paper's two pretrained branches."""
    x = layers.Flatten()(layers.Dropout(shape.dropouts[0])(_base(x, name)))
    x = layers.BatchNormalization()(x)
    for units, rate in zip(shape.units, shape.dropouts[1:], strict=True):
        x = layers.Dropout(rate)(layers.ReLU()(layers.BatchNormalization()(layers.Dense(units)(x))))
    return x


def _base(grey: Tensor, name: str) -> Tensor:
    mean, spread = np.array(bases.BASES[name].mean), np.array(bases.BASES[name].spread)
    colours = layers.Concatenate()([grey] * 3)
    scaled = layers.Rescaling((1 / spread).tolist(), (-mean / spread).tolist())(colours)
    return bases.build_base(name, grey.shape[1])(scaled)


_NETWORKS = {
    "custom-cnn": _custom_cnn,
    "vgg16": _pooled_base,
    "resnet50": _pooled_base,
    "resnet-vit": _resnet_vit,
    "scratch-cnn": _scratch_cnn,
    "inception-resnet-v2": _flattened_base,
    "xception": _flattened_base,
}
