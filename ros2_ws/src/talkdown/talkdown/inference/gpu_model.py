"""A bundle's graph in the form that a GPU back end is given."""

import tempfile
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from talkdown.inference.cpu import fold_constants
from talkdown.inference.graph import HALF
from talkdown.inference.shapes import Signature

RECIPE = 1
"""Raise it whenever the same file would give another engine, so that cached ones are not used."""


def load_for_gpu(path: Path) -> onnx.ModelProto:
    """Folded, since TensorRT wants weights and axes as plain constants."""
    if path.stem.endswith(HALF):
        return onnx.load(path)  # Export has prepared it, and the CPU's folding would undo its precision.
    with tempfile.TemporaryDirectory() as folder:
        fold_constants(path, folded := Path(folder, path.name))
        model = onnx.load(folded)
    used = {node.domain for node in model.graph.node}
    for opset in [opset for opset in model.opset_import if opset.domain not in used]:
        model.opset_import.remove(opset)
    del model.graph.value_info[:]
    _cast_bytes_first(model.graph)
    _sum_as_floats(model)
    return model


def signature_of(model: onnx.ModelProto) -> Signature:
    return {
        value.name: [axis.dim_param or axis.dim_value for axis in value.type.tensor_type.shape.dim]
        for value in model.graph.input
    }


def element_types(model: onnx.ModelProto) -> dict[str, int]:
    """Each tensor's `TensorProto` type."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.input, *graph.value_info, *graph.output)}
    return types | {weights.name: weights.data_type for weights in graph.initializer}


def _sum_as_floats(model: onnx.ModelProto) -> None:
    """TensorRT 10 has no running sum of integers. It counts tokens, which single precision does exactly."""
    nodes, types = model.graph.node, element_types(model)
    for index, node in reversed(list(enumerate(nodes))):
        if node.op_type == "CumSum" and types[node.input[0]] in (TensorProto.INT32, TensorProto.INT64):
            terms, sums = node.input[0], node.output[0]
            node.input[0], node.output[0] = f"{sums}.terms", f"{sums}.float"
            before = helper.make_node("Cast", [terms], [node.input[0]], to=TensorProto.FLOAT)
            nodes.insert(index + 1, helper.make_node("Cast", [node.output[0]], [sums], to=types[terms]))
            nodes.insert(index, before)


def _cast_bytes_first(graph: onnx.GraphProto) -> None:
    """TensorRT can do nothing with bytes but cast them, not even transpose them."""
    images = {value.name for value in graph.input if value.type.tensor_type.elem_type == TensorProto.UINT8}
    for first in [node for node in graph.node if node.op_type == "Transpose" and node.input[0] in images]:
        readers = [node for node in graph.node if first.output[0] in node.input]
        if [node.op_type for node in readers] == ["Cast"]:
            (second,) = readers
            cast, transpose = _in_place_of(first, second), _in_place_of(second, first)
            first.CopyFrom(cast)
            second.CopyFrom(transpose)


def _in_place_of(old: onnx.NodeProto, new: onnx.NodeProto) -> onnx.NodeProto:
    return onnx.NodeProto(
        op_type=new.op_type, name=new.name, attribute=new.attribute, input=old.input, output=old.output
    )
