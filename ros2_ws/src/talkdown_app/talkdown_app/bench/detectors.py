"""Our side of the races between detectors: from a square of pixels to the boxes that are kept."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from talkdown.arrays import Image
from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import Detector
from talkdown_app.bench.frames import town_frame
from talkdown_app.bench.race import Lap, Side, Step, race, timed
from talkdown_app.bench.result import Match, Options, Result
from talkdown_app.bench.twins import Boxes, unmatched
from talkdown_sim.start import open_scene

_SQUARES = 20
_MOST_UNMATCHED = 0.05


class Square(NamedTuple):
    pixels: Image
    gsd_m: float


def town_squares(side_px: int) -> list[Square]:
    with open_scene(None) as town:
        frames = [town_frame(town, index) for index in range(_SQUARES)]
    return [
        Square(np.asarray(cv2.resize(frame.image, (side_px, side_px)), np.uint8), 2 * frame.pose.height_m / side_px)
        for frame in frames
    ]


def in_rotation(squares: Sequence[Square], detect: Callable[[Square], Lap]) -> Step:
    return lambda index: detect(squares[index % len(squares)])


def race_detector(options: Options, squares: Sequence[Square], peer: Side) -> Result:
    """The ratio is the peer's time over ours."""
    ours = Side("Talkdown", partial(_detecting, options.bundle, squares), options.rounds(200))
    peer_timing, our_timing = race(peer, ours)
    plain = Detector(Bundle.open(options.bundle), quantised=False)
    pairs = [
        (tuned, _find(plain, squares[(ours.warm_up + index) % len(squares)]).output)
        for index, tuned in enumerate(our_timing.outputs[: len(squares)])
    ]
    lost = np.concatenate([unmatched(*ordered) for pair in pairs for ordered in (pair, pair[::-1])])
    match = Match("share of sure boxes that only INT8 or only FP32 finds", lost.mean(), _MOST_UNMATCHED)
    return Result([peer_timing, our_timing], peer_timing.p50_ms / our_timing.p50_ms, [match])


@contextmanager
def _detecting(folder: Path | None, squares: Sequence[Square]) -> Iterator[Step]:
    yield in_rotation(squares, partial(_find, Detector(Bundle.open(folder))))


def _find(detector: Detector, square: Square) -> Lap:
    seconds, found = timed(detector.find, *square)
    return Lap(seconds, Boxes(found.boxes, found.scores))
