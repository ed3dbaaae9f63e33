import numpy as np
import onnx
from onnx.numpy_helper import to_array

from cad_core.inference.float_graph import without_activation_rounding
from cad_core.inference.narrow_graph import with_7_bit_weights
from cad_core.inference.pack import find_pack
from cad_core.inference.runner import ort


def test_large_convolutions_cannot_overflow_and_keep_their_weights_to_a_step():
    graph = find_pack("hybrid").graph()
    before, after = (onnx.load_from_string(g).graph for g in (graph, with_7_bit_weights(graph)))
    kernels = [
        (to_array(old).astype(int), to_array(new).astype(int))
        for old, new in zip(before.initializer, after.initializer, strict=True)
        if old.data_type == onnx.TensorProto.INT8 and np.prod(old.dims[1:]) >= 128
        if len(old.dims) == 4
    ]
    assert kernels
    for old, new in kernels:
        assert np.abs(new).max() <= 64
        assert np.abs(2 * new - old).max() <= 1
        assert np.abs((2 * new - old).sum((1, 2, 3))).max() <= 1


def test_scores_are_about_as_near_the_float_graphs_as_with_8_bits():
    graph = find_pack("hybrid").graph()
    windows = np.random.default_rng(0).standard_normal((1, 256, 256, 1), np.float32)

    def logits(graph, setting):
        options = ort.SessionOptions()
        options.add_session_config_entry(setting, "1")
        session = ort.InferenceSession(graph, options, ["CPUExecutionProvider"])
        return np.log(session.run(None, {session.get_inputs()[0].name: windows})[0] + 1e-6)

    exact = logits(without_activation_rounding(graph), "session.disable_quant_qdq")
    wide, narrow = (
        np.abs(logits(each, "session.x64quantprecision") - exact).mean()
        for each in (graph, with_7_bit_weights(graph))
    )
    assert narrow < 1.5 * wide + 0.05
