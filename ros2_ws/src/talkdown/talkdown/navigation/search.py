"""One instruction and what was added to it, with everything seen while following it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from talkdown.arrays import Array
from talkdown.dialog.cues import opening_course_deg
from talkdown.frames import LocalFrame, Pose
from talkdown.inference.bundle import Vocabulary
from talkdown.navigation.memory import Memory
from talkdown.navigation.network import Network, Query
from talkdown.navigation.places import FIRST_LANDMARK, IMPOSSIBLE, Outset, carried_over, history_row, places_of
from talkdown.perception.boxes import distance_outside
from talkdown.perception.observations import Detections, SemanticGrid

_MAX_ADDITIONS = 4
_MAX_STEPS = 12


@dataclass(frozen=True)
class Addition:
    query: Query
    standpoint_en: Array
    """Where its directions and distances are measured from."""
    trust: float
    """How much of what was said before still holds: all for an answer, less for a correction."""


class Search:
    def __init__(
        self,
        network: Network,
        text: str,
        pose: Pose,
        vocabulary: Vocabulary,
        earlier: Iterable[Detections],
        visited: list[tuple[float, float]],
        came_from: Pose,
    ) -> None:
        self.text = text
        self._network, self._query = network, network.understand(text, pose.heading_deg)
        self.frame = LocalFrame(pose.lat, pose.lon)
        self.memory = Memory(self.frame, vocabulary)
        for detections in earlier:
            self.memory.add(detections)
        self._heading_deg = pose.heading_deg
        self._course_deg = opening_course_deg(text, pose.heading_deg)
        self._visited_en = self.frame.to_en(*np.reshape(visited, (-1, 2)).T)
        self._came_from_en = self.position_en(came_from)
        self._outset: Outset | None = None
        self._steps: list[tuple[Array, Array]] = []
        self._additions: list[Addition] = []
        self._ruled_out: list[Array] = []
        self.settled: int | None = None
        """The landmark that the operator picked from those offered."""

    def position_en(self, pose: Pose) -> Array:
        return self.frame.to_en(pose.lat, pose.lon)

    @property
    def course_deg(self) -> float | None:
        """The way to set off. After the first look, what was seen and said since counts alone."""
        return self._course_deg if len(self._steps) == 1 and not self._additions else None

    def add(self, text: str, pose: Pose, *, from_here: bool, trust: float) -> None:
        query = self._network.understand(text, pose.heading_deg, follows=True)
        addition = Addition(query, self.position_en(pose) * from_here, trust)
        self._additions = [*self._additions, addition][-_MAX_ADDITIONS:]
        self.settled = None

    def rule_out(self, lat: float, lon: float) -> None:
        """Every landmark at a place, since a roof and its parts are one to the operator."""
        self._ruled_out.append(self.frame.to_en(lat, lon))
        self.settled = None

    @property
    def has_ruled_out(self) -> bool:
        return bool(self._ruled_out)

    def lat_lon(self, index: int) -> tuple[float, float]:
        lat, lon = self.frame.to_lat_lon(self.memory.boxes[index, :2]).tolist()
        return lat, lon

    def is_ruled_out(self, index: int) -> bool:
        return any(self._at(place_en)[index] for place_en in self._ruled_out)

    def see(self, detections: Detections, grid: SemanticGrid) -> Array:
        """Takes in a frame, and returns the network's verdict on all that has been said and seen."""
        pose = detections.pose
        if self._outset is None:
            half_view_m = max(float(np.hypot(*detections.footprint_en.T).mean()) / 2**0.5, 1)
            self._outset = Outset(half_view_m, self._heading_deg, self._visited_en, self._came_from_en)
        row_of = self._network.regression.row if self._network.regression else history_row
        row = row_of(self.position_en(pose), pose.height_m, pose.heading_deg, self._outset)
        self._steps = [*self._steps, (grid.cells.mean(0), row)][-_MAX_STEPS:]
        views, poses = map(np.array, zip(*self._steps, strict=True))
        situation = {"cells": grid.cells, "views": views, "poses": poses}
        if self._network.regression:  # It reads no landmarks, and nothing said before bears on an addition.
            return self._network.decide(self._additions[-1].query if self._additions else self._query, **situation)
        self.memory.add(detections)
        places = places_of(self.memory, self._outset)
        situation |= vars(places)
        landmarks = places.prior[FIRST_LANDMARK : FIRST_LANDMARK + len(self.memory.boxes)]
        for place_en in self._ruled_out:
            landmarks[self._at(place_en)] = IMPOSSIBLE
        output = self._network.decide(self._query, **situation)
        for addition in self._additions:
            situation["prior"] = carried_over(output, addition.trust)
            situation["boxes"] = places.boxes - np.pad(addition.standpoint_en, (0, 5)).astype(np.float32)
            output = self._network.decide(addition.query, **situation)
        if self.settled is not None:
            output = np.where(np.arange(len(output)) == FIRST_LANDMARK + self.settled, 0, IMPOSSIBLE)
        return output

    def _at(self, place_en: Array) -> Array:
        boxes = self.memory.boxes
        if not len(boxes):
            return np.zeros(0, bool)
        apart = np.hypot(*(boxes[:, :2] - place_en).T)
        nearest, kinds = apart.argmin(), self.memory.vocabulary.likeliest_class(self.memory.features)
        parts = distance_outside(boxes[nearest], boxes[:, :2]) == 0
        wholes = (distance_outside(boxes, place_en) == 0) & (kinds == kinds[nearest])
        return (parts | wholes) & (apart.min() < 10)
