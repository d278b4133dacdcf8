"""Seeded choices among wordings."""

import random
import re
from collections.abc import Sequence

import numpy as np

from talkdown.arrays import Array

_GROUP = re.compile(r"\(([^()]*)\)")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def say(self, pattern: str) -> str:
        """One reading of "a|b", in which "(c|d|)" chooses again. Earlier alternatives are likelier."""
        while "(" in pattern:
            pattern = _GROUP.sub(lambda group: self.favouring_first(group[1].split("|")), pattern)
        return " ".join(self.favouring_first(pattern.split("|")).split())

    def favouring_first(self, options: Sequence[str]) -> str:
        return options[int(self.random() ** 1.35 * len(options))]

    def index(self, weights: Array) -> int | None:
        """None if no weight is positive."""
        totals = np.cumsum(weights)
        return int(np.searchsorted(totals, self.random() * totals[-1], "right")) if len(totals) and totals[-1] else None
