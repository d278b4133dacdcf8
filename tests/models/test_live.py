"""Torch behind a bundle's interface, and as much of the GPU's path as a CPU can run."""

from contextlib import contextmanager, nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import RobertaConfig, RobertaModel

from talkdown.flight.rehearsal import village_frame
from talkdown.inference.bundle import Bundle
from talkdown.inference.reference import Reference
from talkdown_app.bench import torch_bundles
from talkdown_app.bench.paper_networks import PaperNetworks
from talkdown_app.bench.whole_decision import decider
from talkdown_models.detector.config import DETECTORS
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.export import VOCABULARY, TorchGraph
from talkdown_models.fela.config import PaperConfig
from talkdown_models.fela.dialog import TextEncoder
from talkdown_models.fela.paper import PaperFela
from talkdown_models.live import CudaGraphRunner, EagerRunner, halve_weights, live_bundle


def thin_paper():
    torch.manual_seed(0)
    config = PaperConfig(width=12, visual_width=2, visual_depths=(1, 1, 1, 1), object_widths=(4, 4, 4, 4))
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 16, "num_hidden_layers": 1}
    language = TextEncoder(config, RobertaModel(RobertaConfig(**sizes)))
    detector = replace(DETECTORS["paper"], stage_widths=(8, 16, 32), pyramid_width=8, head_width=16, proposals=50)
    return PaperNetworks(OrientedRcnn(detector).eval(), PaperFela(config, VOCABULARY, language).eval())


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        self.seen.append((operation, args, kwargs or {}, result))
        return result


def test_a_runner_takes_the_place_of_a_graph_and_of_its_copy_in_eight_bits():
    default = Bundle.open()
    bundle = live_bundle(default, default.manifest, {"detector": lambda inputs: {"twice": 2 * inputs["x"]}})
    assert bundle.fastest_graph("detector")(x=np.ones(1))["twice"] == 2
    assert bundle.graph("grid").error < 0.01


@pytest.mark.parametrize("name", ["detector", "grid"])
def test_a_recorded_graph_never_touches_the_host(name):
    """A CUDA graph can hold no copy from the host, nor read a value, which the meta device refuses too."""
    graph = thin_paper().graphs[name]
    graph.module.to("meta")
    inputs = [example.to("meta") for example in graph.inputs.values()]
    with torch.no_grad(), Operations() as operations:
        graph.run(*inputs)
    tensors = [each for _, args, _, result in operations.seen for each in (*args, result) if torch.is_tensor(each)]
    assert {tensor.device.type for tensor in tensors if tensor.ndim} == {"meta"}


@pytest.mark.parametrize("name", ["detector", "grid"])
def test_half_precision_gives_single_precisions_outputs(name):
    graph, random = thin_paper().graphs[name], np.random.default_rng(0)
    inputs = {
        key: random.integers(1, 25, value.shape).astype(value.numpy().dtype) for key, value in graph.inputs.items()
    }
    exact = EagerRunner(graph)(inputs)
    halve_weights(graph.module)
    halved = EagerRunner(graph, half=True)(inputs)
    assert all(output.dtype == np.float32 for output in halved.values())
    errors = Reference(inputs, exact).errors(halved)
    assert 0 < errors["cells" if name == "grid" else "image_features"] < 0.05


@pytest.fixture
def recording_cpu(monkeypatch):
    """Stands in for CUDA graphs: a replay repeats the recorded operations on the recorded tensors."""

    class Recording:
        def replay(self):
            for operation, args, kwargs, result in self.operations.seen:
                for kept, fresh in zip(tree_leaves(result), tree_leaves(operation(*args, **kwargs)), strict=True):
                    if torch.is_tensor(kept) and kept.data_ptr() != fresh.data_ptr():
                        kept.copy_(fresh)

    @contextmanager
    def record(recording, stream):
        with Operations() as recording.operations:
            yield

    stream = SimpleNamespace(wait_stream=lambda other: None)
    stand_ins = {"Stream": lambda: stream, "current_stream": lambda: stream, "stream": nullcontext}
    for name, stand_in in (stand_ins | {"CUDAGraph": Recording, "graph": record}).items():
        monkeypatch.setattr(torch.cuda, name, stand_in)


def test_a_replay_reads_the_new_inputs(recording_cpu):
    layer = torch.nn.Linear(2, 3)
    graph = TorchGraph(layer, layer, {"x": torch.zeros(1, 2)}, ["y"])
    runner = CudaGraphRunner(graph)
    for x in np.float32([[[1, 2]], [[-3, 4]]]):
        np.testing.assert_allclose(runner({"x": x})["y"], EagerRunner(graph)({"x": x})["y"])


def test_the_gpus_bundle_decides_as_the_eager_one(recording_cpu, monkeypatch):
    monkeypatch.setattr(torch_bundles, "_GPU", "cpu")
    monkeypatch.setattr(torch_bundles, "seeded_paper", lambda images: thin_paper())
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    eager, recorded = (
        decider(bundle([]), "the red roof")(village_frame()).output
        for bundle in (torch_bundles.eager_paper, torch_bundles.paper_on_gpu)
    )
    np.testing.assert_allclose(recorded.cells, eager.cells, atol=0.02)
    np.testing.assert_allclose(recorded.move_en, eager.move_en, atol=0.5, equal_nan=False)


@pytest.mark.slow
def test_the_default_detector_passes_its_check_in_half_precision(recording_cpu, monkeypatch):
    monkeypatch.setattr(torch_bundles, "_GPU", "cpu")
    bundle = torch_bundles.detecting_on_gpu(Bundle.open())
    assert len(decider(bundle, "the red roof")(village_frame(1)).output.found.boxes) > 20
