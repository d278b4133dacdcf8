"""The mistakes that the detector makes on new ground.

The navigator trains on ground that the detector has learnt, where it makes few. Without these, the navigator would
call a car park absent whenever it was taken for a yard.
"""

import numpy as np

from talkdown.arrays import Array
from talkdown.perception.vocabulary import CLASSES, FEATURES
from talkdown_training.missions.dice import Dice

_TAKEN_FOR = {
    "parking-lot": ("paved-lot", "bare-ground"), "paved-lot": ("bare-ground", "parking-lot"),
    "bare-ground": ("paved-lot", "field"), "field": ("grass", "bare-ground"), "grass": ("field", "trees"),
    "sports-ground": ("bare-ground", "grass"), "cemetery": ("paved-lot",), "court": ("paved-lot",),
    "greenhouse": ("building",), "solar-panels": ("building",), "water": ("grass", "field"),
    "bridge": ("junction", "paved-lot"), "level-crossing": ("junction",), "roundabout": ("junction",),
    "bend": ("junction",), "crosswalk": ("junction", "vehicle"),
}  # fmt: skip
_MISTAKEN_SHARE = 0.15
_JITTER = np.exp(np.random.default_rng(0).normal(0, 0.3, (4096, len(FEATURES) - 3))).astype(np.float32)


class Mistakes:
    """The same in every view of one flight."""

    def __init__(self, dice: Dice) -> None:
        self._confusion = np.eye(len(CLASSES), dtype=np.float32)
        for kind, others in _TAKEN_FOR.items():
            if dice.chance(_MISTAKEN_SHARE):
                row, kept = CLASSES.index(kind), 10 ** dice.uniform(-2, -0.5)
                self._confusion[row, [row, CLASSES.index(dice.choice(others))]] = kept, 1 - kept
        self._first = dice.randrange(len(_JITTER))

    def apply(self, landmarks: Array) -> None:
        landmarks[:, : len(CLASSES)] = landmarks[:, : len(CLASSES)] @ self._confusion
        jitter = _JITTER.take(self._first + np.arange(len(landmarks)), 0, mode="wrap")
        likelihoods = landmarks[:, : jitter.shape[1]]
        likelihoods[:] = likelihoods * jitter / (1 + likelihoods * (jitter - 1))
