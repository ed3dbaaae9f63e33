"""The form of a bundled graph that x86 processors without VNNI run.

Their quick instruction overflows on weights of 8 bits, so the runtime turns to a slower one for
any layer with a weight beyond 64. Large layers, which take the time, hardly miss the eighth bit.
"""

import math

import numpy as np
import onnx
from onnx.numpy_helper import to_array

_LEAST_INPUTS = 128
"""Of one output. With fewer, the rounding errors do not average out."""


def with_7_bit_weights(graph_bytes: bytes) -> bytes:
    """Halves the weights and bias of each large convolution, and doubles their scales."""
    model = onnx.load_model_from_string(graph_bytes)
    stored = {each.name: each for each in model.graph.initializer}
    constants = {
        node.output[0]: (stored[node.input[0]], stored[node.input[1]])
        for node in model.graph.node
        if node.op_type == "DequantizeLinear" and node.input[0] in stored
    }
    chosen = {
        constants[name][0].name: constants[name]
        for node in model.graph.node
        if node.op_type == "Conv" and constants.keys() >= {*node.input[1:]}
        if math.prod(constants[node.input[1]][0].dims[1:]) >= _LEAST_INPUTS
        for name in node.input[1:]
    }
    for numbers, scales in chosen.values():
        _replace(numbers, _halved(to_array(numbers)))
        _replace(scales, 2 * to_array(scales))
    return bytes(model.SerializeToString())


def _halved(numbers: np.ndarray) -> np.ndarray:
    """Odd ones go up and down by turns, so that an even input gives the same sum."""
    odd = numbers.ravel() & 1
    return (numbers.ravel() >> 1) + (odd & np.bitwise_xor.accumulate(odd))


def _replace(tensor: onnx.TensorProto, values: np.ndarray) -> None:
    del tensor.float_data[:], tensor.int32_data[:]
    tensor.raw_data = values.tobytes()
