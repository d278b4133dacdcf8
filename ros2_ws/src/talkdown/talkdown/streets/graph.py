"""A map of streets: nodes, directed links and the places beside them. Nodes and links go by their index."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from talkdown.arrays import Array
from talkdown.frames import LocalFrame


class Link(NamedTuple):
    """One way along a piece of street. A two-way street has two."""

    source: int
    target: int
    heading_deg: float
    street: str = ""
    """Its name, where the map has one."""


@dataclass(frozen=True)
class Place:
    """A shop, park, bus stop, traffic light or the like."""

    lat: float
    lon: float
    tags: Mapping[str, str] = field(hash=False)
    """As in OpenStreetMap: `name`, `amenity`, `shop`, `highway`, ..."""
    outline_lat_lon: Sequence[tuple[float, float]] = ()
    """Points on its footprint, if it has one."""

    @property
    def name(self) -> str:
        return self.tags.get("name", "")

    @property
    def is_light(self) -> bool:
        return self.tags.get("highway") == "traffic_signals"


@dataclass(frozen=True, eq=False)
class StreetGraph:
    """Linked nodes may share a position, so a link's heading is its own fact."""

    ids: Sequence[str]
    lat_lon: Array
    """Shape (nodes, 2)."""
    links: Sequence[Link]
    places: Sequence[Place] = ()
    cut_ends: Sequence[int] = ()
    """Nodes at which a street leaves the map."""

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"StreetGraph({len(self)} nodes, {len(self.links)} links, {len(self.places)} places)"

    @cached_property
    def index(self) -> dict[str, int]:
        """The node that has each id."""
        return {name: node for node, name in enumerate(self.ids)}

    @cached_property
    def outgoing(self) -> list[list[Link]]:
        """Each node's links, in the map's order."""
        outgoing: list[list[Link]] = [[] for _ in self.ids]
        for link in self.links:
            outgoing[link.source].append(link)
        return outgoing

    @cached_property
    def link_ends(self) -> Array:
        """Shape (links, 2): each one's source and target."""
        return np.column_stack([[link.source for link in self.links], [link.target for link in self.links]])

    @cached_property
    def neighbours(self) -> list[set[int]]:
        """The nodes linked to each, whichever way the link runs."""
        neighbours: list[set[int]] = [set() for _ in self.ids]
        for link in self.links:
            neighbours[link.source].add(link.target)
            neighbours[link.target].add(link.source)
        return neighbours

    @cached_property
    def frame(self) -> LocalFrame:
        """Centred on the map."""
        return LocalFrame(*map(float, np.median(self.lat_lon, axis=0)))

    @cached_property
    def en(self) -> Array:
        """Each node in `frame`."""
        return self.frame.to_en(self.lat_lon[:, 0], self.lat_lon[:, 1])

    @cached_property
    def lights(self) -> list[Place]:
        return [place for place in self.places if place.is_light]

    def link(self, source: int, target: int) -> Link | None:
        return next((link for link in self.outgoing[source] if link.target == target), None)
