"""Torch modules behind a bundle's interface, so that flight's own code can run them unexported."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from talkdown.arrays import Array
from talkdown.inference.bundle import Bundle, Manifest
from talkdown.inference.graph import QUANTISED, Graph, Runner
from talkdown_models.export import TorchGraph

BACKEND = "torch"
_RUNS_BEFORE_RECORDING = 3
"""cuDNN and cuBLAS choose their kernels and take their memory at first, and may not while they are recorded."""


def live_bundle(base: Bundle, manifest: Manifest, runners: Mapping[str, Runner]) -> Bundle:
    """`base` supplies the tokenizer, and the graphs that have no runner."""
    files = {name: digest for name, digest in base.manifest.sha256.items() if QUANTISED not in name}
    bundle = Bundle(base.folder, manifest.model_copy(update={"sha256": files}))
    bundle.loaded_graphs |= {name: Graph(Path(name), backend=BACKEND, runner=run) for name, run in runners.items()}
    return bundle


def halve_weights(model: nn.Module) -> None:
    """Those that a runner with `half` would otherwise convert at each call."""
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d):
            layer.weight.data = layer.weight.data.contiguous(memory_format=torch.channels_last)
        if isinstance(layer, nn.Conv2d | nn.Linear):
            layer.half()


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
        return self._forward([tensor.to(self._device) for tensor in inputs])

    def _forward(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        with torch.autocast(self._device.type, torch.float16, self._half, cache_enabled=False):
            outputs = self._graph.run(*inputs)
        return [output.float().contiguous() for output in ([outputs] if isinstance(outputs, Tensor) else outputs)]


class CudaGraphRunner(EagerRunner):
    """For fixed shapes. It records the kernels, since launching them one by one takes longer than running them."""

    @torch.inference_mode()
    def __init__(self, graph: TorchGraph, *, half: bool = False) -> None:
        super().__init__(graph, half=half)
        self._inputs = [example.to(self._device, copy=True) for example in graph.inputs.values()]
        self._recording, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_RUNS_BEFORE_RECORDING):
                self._forward(self._inputs)
        with torch.cuda.graph(self._recording, stream=stream):
            self._outputs = self._forward(self._inputs)

    def _run(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        for buffer, tensor in zip(self._inputs, inputs, strict=True):
            buffer.copy_(tensor)
        self._recording.replay()
        return self._outputs
