"""One decision of the default bundle, from a camera frame to a waypoint, stage by stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from talkdown.inference.bundle import Bundle
from talkdown.navigation.navigator import Navigator
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown_app.bench.frames import INSTRUCTION, town_frame
from talkdown_app.bench.race import Lap, Side, Step, Timing, race, timed
from talkdown_app.bench.result import Options, Result
from talkdown_sim.start import open_scene


@contextmanager
def deciding(folder: Path | None) -> Iterator[Step]:
    """A lap's output is the seconds that each stage took."""
    bundle = Bundle.open(folder)
    detector, encoder = Detector(bundle), GridEncoder(bundle)

    def step(index: int) -> Lap:
        frame, navigator = town_frame(town, index), Navigator(bundle)
        dialog_s, _ = timed(navigator.instruct, INSTRUCTION, frame.pose)
        detector_s, detections = timed(detector.detect, frame)
        grid_s, grid = timed(encoder.encode, detections)
        navigator_s, _ = timed(navigator.decide, detections, grid)
        stages_s = {"detector": detector_s, "semantic grid": grid_s, "navigator": navigator_s}
        return Lap(sum(stages_s.values()), stages_s | {"dialog, once a turn": dialog_s})

    with open_scene(None) as town:
        yield step


def measure(options: Options) -> Result:
    [whole] = race(Side("whole decision", partial(deciding, options.bundle), options.rounds(200), 10), turns=1)
    return Result([whole, *(Timing(name, [lap[name] for lap in whole.outputs]) for name in whole.outputs[0])])
