"""A Keras model as an ONNX graph, in float or int8."""

import gc
import tempfile
from collections.abc import Iterable
from pathlib import Path

import keras
import numpy as np
import onnx
from onnxruntime import quantization

_OF_BASES = ("Conv", "Add", "Relu", "MaxPool", "AveragePool", "Pad", "Concat")


class _Windows(quantization.CalibrationDataReader):
    def __init__(self, name: str, batches: Iterable[np.ndarray]) -> None:
        self._feeds = ({name: batch} for batch in batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export_float_graph(model: keras.Model, path: Path) -> None:
    shape = model.input_shape
    model(np.zeros((1, *(side or 64 for side in shape[1:])), np.float32))
    signature = [keras.InputSpec(shape=shape, dtype="float32", name="windows")]
    # The converter drops a copy of all the weights at every pass. Python frees them only when new
    # objects are many beside old ones, so TensorFlow's own are put out of its count.
    gc.freeze()
    gc.collect()
    try:
        model.export(path, "onnx", False, input_signature=signature, opset_version=18)
    finally:
        gc.unfreeze()


def export_graph(model: keras.Model, batches: Iterable[np.ndarray], path: Path) -> None:
    """`batches` are typical inputs, which set the range of each activation."""
    with tempfile.TemporaryDirectory() as scratch:
        exported, folded = Path(scratch, "exported.onnx"), Path(scratch, "folded.onnx")
        export_float_graph(model, exported)
        quantization.quant_pre_process(exported, folded, skip_symbolic_shape=True)
        graph = onnx.load(folded).graph
        quantization.quantize_static(
            folded,
            path,
            _Windows(graph.input[0].name, batches),
            nodes_to_quantize=_heavy_nodes(graph),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={
                # The GPU's form drops the rounding, which must not take the ReLUs with it.
                "QDQKeepRemovableActivations": True,
                "OpTypesToExcludeOutputQuantization": ["MatMul"],
                "CalibMovingAverage": True,
                "CalibMovingAverageConstant": 0.1,
            },
        )


def _heavy_nodes(graph: onnx.GraphProto) -> list[str]:
    """All that lies before the heads, and every product with a large weight after them."""
    large = {each.name for each in graph.initializer if np.prod(each.dims) > 2**16}
    heavy, from_heads = [], set[str]()
    for node in graph.node:
        if is_late := "head_" in node.name or not from_heads.isdisjoint(node.input):
            from_heads.update(node.output)
        has_large_weight = node.op_type in ("Conv", "MatMul") and large.intersection(node.input)
        if has_large_weight or (not is_late and node.op_type in _OF_BASES):
            heavy.append(node.name)
    return heavy
