"""Detections made by hand, for tests that need no pixels."""

import numpy as np

from talkdown.frames import LocalFrame, Pose, en_from_rf
from talkdown.inference.bundle import Vocabulary
from talkdown.perception.observations import Detections
from talkdown.perception.vocabulary import CLASSES, FEATURES, LINES

VOCABULARY = Vocabulary(classes=CLASSES, features=FEATURES, lines=LINES)
ORIGIN = LocalFrame(-33.9, 151.2)


def pose_at(east=0.0, north=0.0, height_m=100.0, heading_deg=0.0):
    return Pose(*ORIGIN.to_lat_lon([east, north]).tolist(), height_m, heading_deg)


def features(*names):
    return np.array([0.95 if name in names else 0.4 if "mean" in name else 0.002 for name in FEATURES], np.float32)


def sight(pose, *things, lines=None):
    """Each thing is (east, north, length, width, *feature names), from ORIGIN."""
    boxes = np.array([[*thing[:4], 0] for thing in things], np.float32).reshape(-1, 5)
    boxes[:, :2] -= ORIGIN.to_en(pose.lat, pose.lon)
    footprint = pose.height_m * np.array([[-1, 1], [1, 1], [1, -1], [-1, -1]]) @ en_from_rf(pose.heading_deg).T
    return Detections(
        pose,
        0.0,
        footprint.astype(np.float32),
        2 * pose.height_m,
        boxes,
        np.full(len(things), 0.8, np.float32),
        tuple(thing[4] for thing in things),
        np.array([features(*thing[4:]) for thing in things], np.float32).reshape(-1, len(FEATURES)),
        np.zeros((len(LINES), 112, 112), np.uint8) if lines is None else lines,
        np.zeros((64, 7, 7), np.float32),
    )
