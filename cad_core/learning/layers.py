"""The layers of the hybrid that Keras does not have. They use `keras.ops` alone."""

import math
from typing import Any

import numpy as np
from keras import layers, ops

Tensor = Any


def gelu(x: Tensor) -> Tensor:
    """GELU in its erf form: Keras's own exports an Erfc node that ONNX Runtime cannot load."""
    return 0.5 * x * (1.0 + ops.erf(x * (1 / math.sqrt(2))))


class FoldedConv(layers.Layer):
    """A convolution with a frozen batch norm folded into it.

    Scaling the kernel instead of the activations saves a pass over memory for each layer, and
    keeping the scale apart leaves the kernel in the range that it was pretrained in.
    """

    def __init__(
        self, filters: int, size: int | tuple[int, int], stride: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.filters, self.stride = filters, stride
        self.size = (size, size) if isinstance(size, int) else size

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight((*self.size, shape[-1], self.filters), "he_normal")
        self.scale = self.add_weight((self.filters,), "ones", trainable=False)
        self.bias = self.add_weight((self.filters,), "zeros")

    def call(self, x: Tensor) -> Tensor:
        padding = "same"
        if self.stride > 1 and self.size[0] > 1:
            # The pretrained weights expect even padding; strided "same" pads one side only.
            edge = (self.size[0] // 2,) * 2
            x, padding = ops.pad(x, ((0, 0), edge, edge, (0, 0))), "valid"
        return ops.conv(x, self.kernel * self.scale, self.stride, padding) + self.bias


class EncoderBlock(layers.Layer):
    """A ViT encoder block over a grid of tokens of any size.

    Attention fades with distance, at a different reach for each head, in place of ViT's position
    embedding. A block trained on windows then behaves alike on a whole breast, and cannot learn
    that every training image holds a lesion somewhere.
    """

    def __init__(self, heads: int, reach_tokens: float | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads, self.reach_tokens = heads, reach_tokens

    def build(self, shape: tuple[int, ...]) -> None:
        width = shape[-1]
        self.norm_before = layers.LayerNormalization(epsilon=1e-6)
        self.query, self.key, self.value, self.merge = (layers.Dense(width) for _ in range(4))
        self.norm_after = layers.LayerNormalization(epsilon=1e-6)
        self.expand, self.contract = layers.Dense(4 * width), layers.Dense(width)
        for part in (self.norm_before, self.query, self.key, self.value, self.merge):
            part.build((None, None, width))
        self.norm_after.build((None, None, width))
        self.expand.build((None, None, width))
        self.contract.build((None, None, 4 * width))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape

    def call(self, grid: Tensor) -> Tensor:
        _, rows, columns, width = ops.shape(grid)
        count, depth = rows * columns, width // self.heads
        tokens = ops.reshape(grid, (-1, count, width))
        normed = self.norm_before(tokens)
        query, key, value = (
            ops.transpose(ops.reshape(dense(normed), (-1, count, self.heads, depth)), (0, 2, 1, 3))
            for dense in (self.query, self.key, self.value)
        )
        affinity = ops.matmul(query, ops.transpose(key, (0, 1, 3, 2))) * depth**-0.5
        if self.reach_tokens is not None:
            reach = np.geomspace(1, self.reach_tokens, self.heads, dtype="float32")
            fading = _squared_distances(rows, columns) / reach[:, None, None] ** 2
            affinity -= ops.cast(fading, affinity.dtype)
        attended = ops.transpose(ops.matmul(ops.softmax(affinity), value), (0, 2, 1, 3))
        tokens += self.merge(ops.reshape(attended, (-1, count, width)))
        tokens += self.contract(gelu(self.expand(self.norm_after(tokens))))
        return ops.reshape(tokens, (-1, rows, columns, width))


def _squared_distances(rows: Tensor, columns: Tensor) -> Tensor:
    y, x = (ops.cast(ops.arange(n, dtype="int32"), "float32") for n in (rows, columns))
    dy, dx = ops.square(y[:, None] - y[None, :]), ops.square(x[:, None] - x[None, :])
    count = rows * columns
    return ops.reshape(dy[:, None, :, None] + dx[None, :, None, :], (count, count))
