"""Bundles whose networks run in torch."""

from collections.abc import Sequence
from pathlib import Path

import psutil
import torch

from talkdown.arrays import Image
from talkdown.inference.bundle import Bundle
from talkdown.inference.graph import HALF, Graph
from talkdown_app.bench.paper_networks import seeded_paper
from talkdown_models.detector.config import DetectorConfig
from talkdown_models.detector.export import detector_graph
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.export import load_weights
from talkdown_models.live import BACKEND, CudaGraphRunner, EagerRunner, halve_weights, live_bundle

_GPU = "cuda"


def eager_paper(images: Sequence[Image]) -> Bundle:
    """In single precision, on every core."""
    torch.set_num_threads(psutil.cpu_count(logical=False) or 1)  # As ONNX Runtime does, whatever the environment says.
    paper = seeded_paper(images)
    return live_bundle(
        Bundle.open(), paper.manifest, {name: EagerRunner(graph) for name, graph in paper.graphs.items()}
    )


def paper_on_gpu(images: Sequence[Image]) -> Bundle:
    """The graphs whose lengths change in flight cannot be recorded once, and are small. They run as they are."""
    paper = seeded_paper(images)
    torch.backends.cudnn.benchmark = True
    for model in paper:
        model.to(_GPU)
    for part in filter(None, (paper.detector, paper.fela.visual, paper.fela.grid)):
        halve_weights(part)
    runners = {
        name: CudaGraphRunner(graph, half=True) if name in ("detector", "grid") else EagerRunner(graph)
        for name, graph in paper.graphs.items()
    }
    return live_bundle(Bundle.open(), paper.manifest, runners)


def detecting_on_gpu(bundle: Bundle) -> Bundle:
    """The other graphs stay on the CPU."""
    detector = OrientedRcnn(DetectorConfig.stored(bundle.manifest.detector)).eval()
    load_weights(detector, bundle, ["detector"])
    torch.backends.cudnn.benchmark = True
    halve_weights(detector.to(_GPU))
    runner = CudaGraphRunner(detector_graph(detector), half=True)
    # Raises unless it reproduces the stored outputs.
    Graph(Path(f"detector{HALF}.onnx"), backend=BACKEND, reference=bundle.reference("detector"), runner=runner)
    return live_bundle(bundle, bundle.manifest, {"detector": runner})
