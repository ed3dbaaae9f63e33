"""The float form of a pack's graph, which GPUs run, derived from the stored int8 form."""

import onnx


def without_activation_rounding(graph_bytes: bytes) -> bytes:
    """Drops each Quantize and Dequantize pair. The runtime folds the weights to float itself."""
    model = onnx.load_model_from_string(graph_bytes)
    nodes = model.graph.node
    unrounded = {n.output[0]: n.input[0] for n in nodes if n.op_type == "QuantizeLinear"}
    for node in nodes:
        if node.op_type == "QuantizeLinear" or (
            node.op_type == "DequantizeLinear" and node.input[0] in unrounded
        ):
            node.op_type = "Identity"
            del node.input[1:], node.attribute[:]
    return bytes(model.SerializeToString())
