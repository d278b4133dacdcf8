"""Torch modules behind a bundle's interface, so that flight's own code can run them unexported."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from talkdown.arrays import Array
from talkdown.inference.bundle import Bundle, Manifest
from talkdown.inference.graph import QUANTISED, Graph, Runner
from talkdown_models.export import TorchGraph

BACKEND = "torch"
_RUNS_BEFORE_CAPTURE = 3
"""cuDNN and cuBLAS choose their kernels and take their memory at first, and may not while a graph is captured."""


def live_bundle(base: Bundle, manifest: Manifest, runners: Mapping[str, Runner]) -> Bundle:
    """`base` supplies the tokenizer, and the graphs that have no runner."""
    files = {name: digest for name, digest in base.manifest.sha256.items() if QUANTISED not in name}
    bundle = Bundle(base.folder, manifest.model_copy(update={"sha256": files}))
    bundle.loaded_graphs |= {name: Graph(Path(name), backend=BACKEND, runner=run) for name, run in runners.items()}
    return bundle


class EagerRunner:
    """On the module's device. With `half`, the layers that allow it compute in half precision."""

    def __init__(self, graph: TorchGraph, *, half: bool = False) -> None:
        self._graph, self._half = graph, half
        self._device = next(graph.module.parameters()).device

    @torch.inference_mode()
    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        outputs = self._run([torch.from_numpy(inputs[name]) for name in self._graph.inputs])
        return {name: output.cpu().numpy() for name, output in zip(self._graph.outputs, outputs, strict=True)}

    def _run(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        return self.forward([tensor.to(self._device) for tensor in inputs])

    def forward(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        with torch.autocast(self._device.type, torch.float16, self._half, cache_enabled=False):
            outputs = self._graph.run(*inputs)
        return [output.float() for output in ([outputs] if isinstance(outputs, Tensor) else outputs)]


class CudaGraphRunner(EagerRunner):
    """Records the kernels once for each set of shapes. Launching them one by one takes longer than running them."""

    def __init__(self, graph: TorchGraph, *, half: bool = False) -> None:
        super().__init__(graph, half=half)
        self._recordings: dict[Any, tuple[list[Tensor], Callable[[], None], list[Tensor]]] = {}

    def _run(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record([tensor.to(self._device, copy=True) for tensor in inputs])
        buffers, replay, outputs = self._recordings[shapes]
        for buffer, tensor in zip(buffers, inputs, strict=True):
            buffer.copy_(tensor)
        replay()
        return outputs

    def _record(self, buffers: list[Tensor]) -> tuple[list[Tensor], Callable[[], None], list[Tensor]]:
        recording, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_RUNS_BEFORE_CAPTURE):
                self.forward(buffers)
        with torch.cuda.graph(recording, stream=stream):
            outputs = self.forward(buffers)
        return buffers, recording.replay, outputs
