"""One decision over a made-up village. It warms the networks up, and gives each of them lifelike inputs."""

import cv2
import numpy as np

from talkdown.arrays import Image
from talkdown.camera import Frame, Intrinsics
from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle
from talkdown.navigation.navigator import Navigator
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder
from talkdown.perception.observations import Detections

_POSE = Pose(0.0, 0.0, 67.0, 30.0)
_SIDE_PX = 448
_PLOT_PX = 56
_WORDS = "the long blue roof about 60 m to the north, past the red one on your left"


def village_frame(seed: int = 0) -> Frame:
    return Frame(_village(seed), Intrinsics.from_field_of_view(_SIDE_PX, _SIDE_PX, 90), _POSE, 0.0)


def rehearse_detection(bundle: Bundle, *, quantised: bool = True) -> Detections:
    return Detector(bundle, quantised=quantised).detect(village_frame())


def rehearse(bundle: Bundle, *, quantised: bool = True) -> None:
    """With a navigator of its own. The bundle keeps the graphs."""
    detections = rehearse_detection(bundle, quantised=quantised)
    if bundle.manifest.navigator is not None:
        navigator = Navigator(bundle)
        navigator.instruct(_WORDS, _POSE)
        navigator.decide(detections, GridEncoder(bundle).encode(detections))


def _village(seed: int) -> Image:
    """No two roofs are alike, or rounding alone would decide which of them a back end proposes."""
    random = np.random.default_rng(seed)
    grass = (random.normal(0, 9, (_SIDE_PX // 16, _SIDE_PX // 16, 3)) + np.array([105, 120, 80])).astype(np.uint8)
    image = np.asarray(cv2.resize(grass, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_NEAREST), np.uint8)
    cv2.line(image, (0, 4 * _PLOT_PX), (_SIDE_PX, 4 * _PLOT_PX), (110, 110, 115), 14)
    for plot in np.ndindex(_SIDE_PX // _PLOT_PX, _SIDE_PX // _PLOT_PX):
        centre = (np.array(plot) + 0.5) * _PLOT_PX + random.uniform(-4, 4, 2)
        corners = cv2.boxPoints((centre.tolist(), random.uniform(20, 38, 2).tolist(), random.uniform(-25, 25)))
        cv2.fillConvexPoly(image, (corners + 4).astype(np.int32), (40, 45, 40))
        cv2.fillConvexPoly(image, corners.astype(np.int32), random.integers(70, 240, 3).tolist())
    return image
