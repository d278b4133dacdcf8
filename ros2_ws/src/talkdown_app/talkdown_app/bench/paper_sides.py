"""A whole decision of the `paper` configuration in eager torch, by flight's own code."""

from collections.abc import Iterator
from contextlib import contextmanager

from talkdown.arrays import Image
from talkdown.inference.bundle import Bundle
from talkdown_app.bench.decision import over_the_town
from talkdown_app.bench.frames import town_frame
from talkdown_app.bench.race import Side, Step
from talkdown_app.bench.result import Options, require
from talkdown_sim.start import open_scene

_CALIBRATION_ROUNDS = range(1000, 1004)
"""No side is timed on these frames."""


def calibration_images() -> list[Image]:
    with open_scene(None) as town:
        return [town_frame(town, index).image for index in _CALIBRATION_ROUNDS]


def eager_side(options: Options) -> Side:
    require("torch", "transformers", "onnx", remedy="install Talkdown's 'train' extra")
    return Side("paper, eager torch", _eager, options.rounds(10), warm_up=2)


@contextmanager
def _eager() -> Iterator[Step]:
    import psutil
    import torch

    from talkdown_app.bench.paper_networks import seeded_paper
    from talkdown_models.live import EagerRunner, live_bundle

    torch.set_num_threads(psutil.cpu_count(logical=False) or 1)  # As ONNX Runtime does, whatever the environment says.
    paper = seeded_paper(calibration_images())
    runners = {name: EagerRunner(graph) for name, graph in paper.graphs.items()}
    with over_the_town(live_bundle(Bundle.open(), paper.manifest, runners)) as step:
        yield step
