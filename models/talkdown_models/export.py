"""Writes a network as an ONNX graph, and reads its weights back for fine-tuning."""

import io
import warnings
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from talkdown.inference.bundle import Bundle, Vocabulary
from talkdown.perception.vocabulary import CLASSES, FEATURES, LINES

VOCABULARY = Vocabulary(classes=CLASSES, features=FEATURES, lines=LINES)
_OPSET = 17
"""GridSample needs 16, and TensorRT reads it up to 19."""
_HALF = ".half"
_LEAST_HALVED = 256
"""Smaller weights, such as the norms' statistics, keep full precision."""


class TorchGraph(NamedTuple):
    """A graph before export: the arguments of `write_graph`."""

    module: nn.Module
    run: Callable[..., Any]
    inputs: dict[str, Tensor]
    """Examples, in the order in which `run` takes them."""
    outputs: list[str]


class _Graph(nn.Module):
    """A module behind a function of plain tensors."""

    def __init__(self, module: nn.Module, run: Callable[..., Any]) -> None:
        super().__init__()
        self.module, self.run = module, run

    def forward(self, *inputs: Tensor) -> Any:
        return self.run(*inputs)


def write_graph(
    path: Path,
    module: nn.Module,
    run: Callable[..., Any],
    inputs: dict[str, Tensor],
    outputs: list[str],
    lengths: Mapping[str, str] | None = None,
) -> None:
    """Traces `run`, which uses the weights of `module`. `lengths` names the second axis of tensors where it varies."""
    varying = {name: {1: length} for name, length in (lengths or {}).items() if name in (*inputs, *outputs)}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Unfolded, the weights keep their names, and the runtime folds them when it loads.
        torch.onnx.export(
            _Graph(module, run).eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            do_constant_folding=False,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=varying,
        )
    model = onnx.load_from_string(buffer.getvalue())
    _store_as_half(model.graph)
    for node in model.graph.node:
        node.doc_string = ""
    onnx.save(model, path)


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halves the file. The graph still computes in single precision."""
    for weights in graph.initializer:
        values = numpy_helper.to_array(weights)
        if values.dtype == np.float32 and values.size > _LEAST_HALVED:
            graph.node.insert(0, helper.make_node("Cast", [weights.name + _HALF], [weights.name], to=weights.data_type))
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), weights.name + _HALF))


def load_weights(model: nn.Module, bundle: Bundle, graphs: list[str], fresh: Collection[str] = ()) -> None:
    """Sets a model to the weights in a bundle's graphs, but for those named in `fresh`."""
    found: dict[str, Any] = {}
    for name in graphs:
        graph = onnx.load(bundle.file(f"{name}.onnx")).graph
        found |= {weights.name.removesuffix(_HALF): numpy_helper.to_array(weights) for weights in graph.initializer}
        # The exporter stores equal weights once.
        found |= {
            node.output[0]: found[node.input[0]]
            for node in graph.node
            if node.op_type == "Identity" and node.input[0] in found
        }
    state = model.state_dict()
    kept = {*fresh, *(name for name in state if name.endswith("num_batches_tracked"))}
    model.load_state_dict(
        {name: state[name] if name in kept else torch.tensor(found[f"module.{name}"]) for name in state}
    )
