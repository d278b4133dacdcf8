"""A whole decision of the `paper` configuration in eager torch, by flight's own code."""

from collections.abc import Iterator
from contextlib import contextmanager

from talkdown.arrays import Image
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
    from talkdown_app.bench.torch_bundles import eager_paper

    with over_the_town(eager_paper(calibration_images())) as step:
        yield step
