"""The shortest way to a place, and what one-way streets cut off."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, dijkstra
from scipy.spatial import KDTree

from talkdown.arrays import Array
from talkdown.streets.gazetteer import Match
from talkdown.streets.layout import Layout

_BESIDE_A_STREET_M = 80.0


class Ways:
    def __init__(self, layout: Layout) -> None:
        self._layout, graph = layout, layout.graph
        self._links = np.column_stack(np.divmod(np.unique(graph.link_ends @ [len(graph), 1]), len(graph)))
        self._linked = np.unique(self._links)
        self._tree = KDTree(graph.en[self._linked])

    def nearest_node(self, en: Array) -> int:
        return int(self._linked[self._tree.query(en)[1]])

    def shortest(self, start: int, goal: Match) -> list[int] | None:
        """To the nearest of the places or streets. None if no street joins them to the start."""
        layout = self._layout
        goals = [node for name in goal.streets for node in layout.nodes_by_street[name]]
        for place in goal.places:
            away_m, nearest = self._tree.query(layout.place_en(place))
            # Its own point picks among the streets that its outline touches.
            if away_m.min() < _BESIDE_A_STREET_M:
                goals.append(self._linked[nearest[0 if away_m[0] < _BESIDE_A_STREET_M else away_m.argmin()]])
        away_m, came_from = dijkstra(self._lengths, directed=False, indices=start, return_predecessors=True)
        if not np.isfinite(away_m[goals]).any():
            return None
        nodes = [int(goals[away_m[goals].argmin()])]
        while nodes[-1] != start:
            nodes.append(int(came_from[nodes[-1]]))
        return nodes[::-1]

    def is_cut_off(self, start: int, goal: int) -> bool:
        """Whether no way at all leads there with the traffic."""
        return goal not in breadth_first_order(self._with_traffic, start, return_predecessors=False)

    @cached_property
    def _lengths(self) -> csr_matrix:
        en = self._layout.graph.en
        lengths_m = np.hypot(*(en[self._links[:, 0]] - en[self._links[:, 1]]).T)
        return csr_matrix((lengths_m + 0.01, tuple(self._links.T)), shape=(len(en),) * 2)

    @cached_property
    def _with_traffic(self) -> csr_matrix:
        """One more vertex stands for the streets beyond the map's edge."""
        graph = self._layout.graph
        beyond = [pair for node in graph.cut_ends for pair in ((node, len(graph)), (len(graph), node))]
        links = np.vstack([self._links, np.array(beyond, int).reshape(-1, 2)])
        return csr_matrix((np.ones(len(links)), tuple(links.T)), shape=(len(graph) + 1,) * 2)
