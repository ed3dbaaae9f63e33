"""Refuses a graph that could do more than compute on its input."""

from collections.abc import Iterator
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from cad_core.errors import MammoscopeError

_STANDARD_DOMAINS = ("", "ai.onnx")


def vet(graph_bytes: bytes) -> None:
    """Operators outside the standard can load libraries, and external data can name any file."""
    try:
        model = onnx.load_model_from_string(graph_bytes)
    except DecodeError as error:
        raise MammoscopeError("its graph is not an ONNX file") from error
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto):
            if part.external_data or part.data_location == onnx.TensorProto.EXTERNAL:
                raise MammoscopeError("its graph refers to other files (ONNX external data)")
        elif isinstance(part, onnx.NodeProto):
            if part.domain not in _STANDARD_DOMAINS:
                raise MammoscopeError(f"{part.op_type[:60]!r} is not a standard ONNX operator")
            if part.op_type == "Loop":
                raise MammoscopeError("its graph has a loop, which might never end")


def _parts(message: Any) -> Iterator[Any]:
    """Tensors and nodes are also found in attributes, subgraphs, functions and sparse tensors."""
    yield message
    if not isinstance(message, onnx.TensorProto):  # listing its fields would copy the weights
        for field, value in message.ListFields():
            if field.message_type:
                for each in [value] if isinstance(value, Message) else value:
                    yield from _parts(each)
