"""A simulated flight of searches, as a side whose rounds are its decisions."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from talkdown.camera import Frame
from talkdown.errors import FlightFault
from talkdown.flight.result import Outcome
from talkdown.flight.watched import Sighting
from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle
from talkdown_app.bench.race import Lap, Step, Timing, timed
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.simulation import Simulation
from talkdown_sim.start import open_scene
from talkdown_sim.town import DEFAULT_START

DECISIONS = 20
"""Of a short flight."""
_WAYS = ("north", "south-east", "west", "north-east", "south", "north-west", "east", "south-west")
_SEARCHES = ("the red roof {} m {}", "the chimney by the car park about {} m {}", "the pond {} m {}, past the trees")


class Look(NamedTuple):
    camera_s: float
    pose: Pose


class _TimedCamera(SimulatedCamera):
    last_s = 0.0

    def capture(self, pose: Pose, stamp_s: float) -> Frame:
        self.last_s, frame = timed(super().capture, pose, stamp_s)
        return frame


@contextmanager
def searching(folder: Path | None, scene_path: Path | None) -> Iterator[Step]:
    """A lap is from a frame to its decision, and its output is a `Look`."""
    turns, laps = _turns(), list[Lap]()

    def note(sighting: Sighting) -> None:
        laps.append(Lap(sighting.latency_s - camera.last_s, Look(camera.last_s, sighting.detections.pose)))

    def step(index: int) -> Lap:
        while len(laps) <= index:
            if (result := simulation.say(next(turns), may_ask=False)).outcome is Outcome.FAILED:
                raise FlightFault(result.message)
        return laps[index]

    with open_scene(scene_path) as scene:
        camera = _TimedCamera(scene)
        simulation = Simulation(None, DEFAULT_START, Bundle.open(folder), camera=camera)
        simulation.guide.watchers.append(note)
        yield step


def _turns() -> Iterator[str]:
    """Searches near and far, all round the town, some of them corrected."""
    distances_m = itertools.cycle((80, 300, 150, 400, 220))
    for number, (search, way) in enumerate(zip(itertools.cycle(_SEARCHES), itertools.cycle(_WAYS), strict=False)):
        yield search.format(next(distances_m), way)
        yield "no, the other one" if number % 4 == 0 else "come home"


def growth(before: Timing, after: Timing) -> float:
    """The larger of the factors by which a decision's time and the peak memory grew."""
    return max(after.p50_ms / before.p50_ms, (after.peak_mb or 0) / (before.peak_mb or 1))
