"""One episode's score. Lengths are in benchmark metres."""

from typing import NamedTuple

import numpy as np

from talkdown.arrays import Array
from talkdown_sim.andh import views

MIN_OVERLAP = 0.4


class Score(NamedTuple):
    success: bool
    spl: float
    """Success weighted by the straight distance over the distance flown, 0 to 1."""
    gp: float
    """Goal progress: how much nearer the goal the flight ended than it began."""
    oracle_success: bool
    iou: float
    path_length: float


def score(path: Array, human_path: Array) -> Score:
    """Both are (n, 4, 2), start first."""
    goal, centres = human_path[-1], views.centre(path)
    goal_centre = views.centre(goal)
    overlaps = [views.overlap(view, goal) for view in path]
    success = overlaps[-1] >= MIN_OVERLAP and views.holds(goal, centres[-1]) and views.holds(path[-1], goal_centre)
    flown = _distance(centres[:-1], centres[1:])
    straight = _distance(views.centre(human_path[0]), goal_centre)
    spl = success * straight / max(flown, straight, 0.01)
    gp = straight - _distance(centres[-1], goal_centre)
    return Score(success, spl, gp, max(overlaps) > MIN_OVERLAP, overlaps[-1], flown)


def _distance(starts: Array, ends: Array) -> float:
    return float(np.linalg.norm(views.offset_en(starts, ends), axis=-1).sum())
