"""The shortest way round obstacles, in metres east and north of home."""

import heapq

import numpy as np
import shapely

from talkdown.arrays import Array

_START, _GOAL = 0, 1


class Router:
    def __init__(self, clear: shapely.Geometry, core: shapely.Geometry, max_range_m: float) -> None:
        """Legs stay within `clear`, and turn only at corners of `core` that lie within range."""
        self._clear = clear
        rings = [np.array(ring.coords)[:-1] for ring in shapely.get_rings(shapely.get_parts(core))]
        with_neighbours = [np.stack([np.roll(ring, shift, axis=0) for shift in (0, 1, -1)], axis=1) for ring in rings]
        corners = np.concatenate([np.empty((0, 3, 2)), *with_neighbours])
        corners = corners[np.hypot(*corners[:, 0].T) <= max_range_m]
        self._corners_en = corners[:, 0]
        # The two walls that meet at each point. The start and the goal come first, and have none.
        self._walls_en = np.concatenate([np.zeros((2, 2, 2)), corners[:, 1:] - corners[:, :1]])

    def shortest_path(self, start_en: Array, goal_en: Array) -> list[Array] | None:
        """A* over the corners that can see each other. The path leaves out its start."""
        if np.allclose(start_en, goal_en):
            return [goal_en]
        points_en = np.vstack([start_en, goal_en, self._corners_en])
        to_goal_m = np.hypot(*(points_en - goal_en).T)
        flown_m = np.full(len(points_en), np.inf)
        flown_m[_START] = 0
        queue: list[tuple[float, int, tuple[int, ...]]] = [(to_goal_m[_START], _START, ())]
        while queue:
            estimate_m, here, path = heapq.heappop(queue)
            if here == _GOAL:
                return list(points_en[list(path)])
            if estimate_m > flown_m[here] + to_goal_m[here]:
                continue
            legs_en = points_en - points_en[here]
            via_here_m = flown_m[here] + np.hypot(*legs_en.T)
            useful = via_here_m < flown_m
            if here != _START:
                # Testing a leg is slow, and a stop waits for it. A shortest path only ever grazes a corner.
                grazing = _grazes(legs_en, self._walls_en) & _grazes(legs_en, self._walls_en[here])
                useful[_GOAL + 1 :] &= grazing[_GOAL + 1 :]
            ends = np.flatnonzero(useful)
            legs = shapely.linestrings(np.stack(np.broadcast_arrays(points_en[here], points_en[ends]), axis=1))
            for there in ends[shapely.covers(self._clear, legs)]:
                flown_m[there] = via_here_m[there]
                heapq.heappush(queue, (flown_m[there] + to_goal_m[there], there, (*path, there)))
        return None


def _grazes(legs_en: Array, walls_en: Array) -> Array:
    """Whether both walls of a corner lie on one side of each leg's line."""
    sides = legs_en[:, :1] * walls_en[..., 1] - legs_en[:, 1:] * walls_en[..., 0]
    return sides[:, 0] * sides[:, 1] >= -1e-6
