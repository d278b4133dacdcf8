"""One decision of any bundle, from a camera frame to a waypoint, and how far two runs of it lie apart."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from talkdown.arrays import Array
from talkdown.camera import Frame
from talkdown.frames import way_en
from talkdown.inference.bundle import Bundle
from talkdown.navigation.navigator import Navigator
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown_app.bench.race import Lap, timed
from talkdown_app.bench.result import Match
from talkdown_app.bench.twins import Boxes, unmatched

_SURE_SCORE, _SAME_IOU = 0.4, 0.7


class Decided(NamedTuple):
    stages_s: dict[str, float]
    found: Boxes
    cells: Array
    move_en: Array
    """NaN if it gave no waypoint."""


def decider(bundle: Bundle, instruction: str) -> Callable[[Frame], Lap]:
    """Each frame is the first of a turn. The dialog is encoded once a turn, so it is no part of the lap's time."""
    detector, encoder = Detector(bundle), GridEncoder(bundle)

    def decide(frame: Frame) -> Lap:
        navigator = Navigator(bundle)
        dialog_s, _ = timed(navigator.instruct, instruction, frame.pose)
        detector_s, seen = timed(detector.detect, frame)
        grid_s, grid = timed(encoder.encode, seen)
        navigator_s, decision = timed(navigator.decide, seen, grid)
        stages_s = {"detector": detector_s, "semantic grid": grid_s, "navigator": navigator_s}
        to = decision.waypoint
        move_en = way_en(frame.pose, to) if to else np.full(2, np.nan)
        found = Boxes(seen.boxes, seen.scores)
        decided = Decided(stages_s | {"dialog, once a turn": dialog_s}, found, grid.cells, move_en)
        return Lap(sum(stages_s.values()), decided)

    return decide


def matches(plain: Sequence[Decided], tuned: Sequence[Decided]) -> list[Match]:
    """Of the same frames, at least two. Networks that find nothing, or that ignore the frame, match nothing."""
    pairs = list(zip(plain, tuned, strict=False))
    both_ways = [way for pair in pairs for way in (pair, pair[::-1])]
    lost = np.concatenate([unmatched(one.found, other.found, _SURE_SCORE, _SAME_IOU) for one, other in both_ways])
    cells, tuned_cells = np.array([[one.cells, other.cells] for one, other in pairs]).swapaxes(0, 1)
    change = np.linalg.norm(cells - np.roll(cells, 1, 0))
    gaps_m = [np.hypot(*(one.move_en - other.move_en)) for one, other in pairs]
    return [
        Match("sure landmarks that the other side lacks, share", float(lost.mean()) if len(lost) else np.nan, 0.1),
        Match(
            "semantic grid, share of its change between frames",
            float(np.linalg.norm(tuned_cells - cells) / change) if change else np.nan,
            0.25,
        ),
        Match("waypoint, mean m", float(np.mean(gaps_m)), 5.0),
    ]
