"""The action of FELA as published, for the bundles that the default one is measured against."""

import numpy as np

from talkdown.arrays import Array
from talkdown.frames import en_from_rf, unit_en
from talkdown.limits import MAX_HEIGHT_M, MIN_HEIGHT_M
from talkdown.navigation.places import Outset


def heading_row(_position_en: Array, _height_m: float, heading_deg: float, outset: Outset) -> Array:
    """In place of `history_row`: the turn since the outset and the compass heading, and nothing in metres."""
    return np.array([*unit_en(heading_deg - outset.heading_deg), *unit_en(heading_deg), 0], np.float32)


def decode_move(move: Array, height_m: float, heading_deg: float) -> tuple[Array, float, bool]:
    """The offset east and north, the new height, and whether the move is the last."""
    rf = move[:2] / max(np.abs(move[:2]).max(), 1) * height_m
    new_height_m = float(np.clip(move[2] * MAX_HEIGHT_M, MIN_HEIGHT_M, MAX_HEIGHT_M))
    return en_from_rf(heading_deg) @ rf, new_height_m, bool(move[3] > 0.5)
