"""Rewrites the parts of a quantised detector that ONNX Runtime runs slowly, with the same arithmetic."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from talkdown.arrays import Array
from talkdown_models.detector.orcnn import PIXEL_MEAN, PIXEL_SPREAD

_TO_NHWC, _TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


class _Editor:
    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph = graph
        self.makers = {output: node for node in graph.node for output in node.output}
        self.shapes = {
            value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
            for value in (*graph.input, *graph.value_info)
        }
        self._count = 0

    def constant(self, value: Array | np.generic) -> str:
        self.graph.initializer.append(numpy_helper.from_array(np.asarray(value), self._name()))
        return self.graph.initializer[-1].name

    def value(self, name: str) -> Array:
        return next(numpy_helper.to_array(stored) for stored in self.graph.initializer if stored.name == name)

    def add(self, before: onnx.NodeProto, operator: str, *inputs: str | list[int], **attributes: object) -> str:
        """Inserts a node, and returns its output. A list of numbers stands for a constant."""
        names = [given if isinstance(given, str) else self.constant(np.array(given, np.int64)) for given in inputs]
        name = self._name()
        node = helper.make_node(operator, names, [name], name, **attributes)  # type: ignore[arg-type]
        self.graph.node.insert(list(self.graph.node).index(before), node)
        return name

    def _name(self) -> str:
        self._count += 1
        return f"streamlined.{self._count}"


def streamline(path: Path) -> None:
    """In place."""
    model = onnx.shape_inference.infer_shapes(onnx.load(path))
    editor = _Editor(model.graph)
    for node in list(model.graph.node):
        if node.op_type == "Resize" and editor.makers[node.input[0]].op_type == "DequantizeLinear":
            _enlarge_by_copying(editor, editor.makers[node.input[0]], node)
        elif node.op_type == "Conv" and "/stem/" in node.name:
            _feed_pixels(editor, node)
    inputs, outputs = ([value.name for value in values] for values in (model.graph.input, model.graph.output))
    # Extracting drops what is no longer used.
    model = onnx.utils.Extractor(model).extract_model(inputs, outputs)
    del model.graph.value_info[:]
    onnx.save(model, path)


def _enlarge_by_copying(editor: _Editor, source: onnx.NodeProto, resize: onnx.NodeProto) -> None:
    """Doubles a map by copying whole pixels, where `Resize` would copy byte by byte."""
    _, _, height, width = editor.shapes[resize.input[0]]
    maps = editor.add(resize, "Transpose", source.input[0], perm=_TO_NHWC)
    maps = editor.add(resize, "Gather", maps, [column // 2 for column in range(2 * width)], axis=2)
    maps = editor.add(resize, "Gather", maps, [row // 2 for row in range(2 * height)], axis=1)
    maps = editor.add(resize, "Transpose", maps, perm=_TO_NCHW)
    resize.CopyFrom(helper.make_node("DequantizeLinear", [maps, *source.input[1:]], resize.output, resize.name))


def _feed_pixels(editor: _Editor, stem: onnx.NodeProto) -> None:
    """Gives the 7 x 7 stem the image's own bytes, 2 x 2 pixels to a cell: the fast kernels take channels in fours."""
    _, height, width, _ = editor.shapes["pixels"]
    pairs = editor.add(stem, "Reshape", "pixels", [1, height, width // 2, 6])
    rows = [editor.add(stem, "Gather", pairs, list(range(first, height, 2)), axis=1) for first in (0, 1)]
    cells = editor.add(stem, "Transpose", editor.add(stem, "Concat", *rows, axis=3), perm=_TO_NCHW)
    scale, zero = editor.constant(np.float32(1 / PIXEL_SPREAD)), editor.constant(np.uint8(PIXEL_MEAN))
    image = editor.makers[stem.input[0]]  # The box head samples it too.
    image.input[:] = editor.add(image, "Transpose", "pixels", perm=_TO_NCHW), scale, zero
    stem.input[0] = editor.add(stem, "DequantizeLinear", cells, scale, zero)

    weights, bias = (editor.makers[name] for name in stem.input[1:])
    kernels = np.pad(editor.value(weights.input[0]), ((0, 0), (0, 0), (1, 0), (1, 0)))
    kernels = kernels.reshape(-1, 3, 4, 2, 4, 2).transpose(0, 3, 5, 1, 2, 4).reshape(-1, 12, 4, 4)
    weights.input[0] = editor.constant(kernels)
    # A bias is counted in steps of the input's scale times the weights'.
    bias_scale = editor.value(weights.input[1]) / np.float32(PIXEL_SPREAD)
    steps = editor.value(bias.input[0]) * (editor.value(bias.input[1]) / bias_scale)
    bias.input[:2] = editor.constant(np.rint(steps).astype(np.int32)), editor.constant(bias_scale)
    stem.CopyFrom(helper.make_node("Conv", stem.input, stem.output, stem.name, pads=(2, 2, 1, 1)))
