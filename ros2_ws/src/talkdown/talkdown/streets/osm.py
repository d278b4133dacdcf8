"""Reads the streets, lights and places of an OpenStreetMap extract."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import osmium
import shapely

from talkdown.errors import InputError
from talkdown.frames import LocalFrame, bearing_deg
from talkdown.limits import MAX_FILE_MB
from talkdown.streets.gazetteer import NAME_KEYS
from talkdown.streets.graph import Link, Place, StreetGraph
from talkdown.streets.kinds import KIND_KEYS

MAX_STREET_KM = 5000
STEP_M = 10.0
"""The longest link, as in the graph that the planner learnt on. A route can end only at a node."""

_OUTLINE_STEP_DEG, _MOST_OUTLINE_POINTS = 1e-4, 2000
_FORMATS = {".pbf": "pbf", ".osm": "osm", ".xml": "osm", ".gz": "osm.gz", ".bz2": "osm.bz2"}
_ROADS = frozenset(
    f"{kind}{link}" for kind in ("motorway", "trunk", "primary", "secondary", "tertiary") for link in ("", "_link")
) | {"residential", "unclassified", "living_street", "road"}
_STREETS_IF_NAMED = frozenset({"pedestrian", "service", "track", "busway"})
_ONLY = {
    "highway": {"traffic_signals", "bus_stop"},
    "railway": {"station", "halt", "subway_entrance", "tram_stop"},
    "landuse": {"cemetery", "allotments"},
}
"""Of these keys' values, only some are places."""
_PLACE_KEYS = (*KIND_KEYS, "name")
_ONE_WAY = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1, "no": 0}

_Tags = dict[str, str]
_LatLon = tuple[float, float]


@dataclass(frozen=True)
class Way:
    nodes: list[int]
    name: str
    one_way: int = 0
    """1 in the order of its nodes, -1 against it, 0 both ways."""


def read_osm(path: Path) -> StreetGraph:
    """XML, which may be compressed, or PBF. Raises InputError."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{path} is no street map: give a .osm or .osm.pbf extract, or a Touchdown folder")
    try:
        if path.stat().st_size > MAX_FILE_MB * 10**6:
            raise InputError(f"{path} is larger than {MAX_FILE_MB} MB: cut it down with 'osmium extract'")
        ways, areas = _read_ways(path)
        wanted = {node for way in ways for node in way.nodes}.union(*(ring for _, rings in areas for ring in rings))
        where = {
            node.id: (node.lat, node.lon) for node in _objects(path, osmium.osm.NODE, wanted) if node.location.valid()
        }
        places = [
            Place(node.lat, node.lon, tags)
            for node in _objects(path, osmium.osm.NODE, keys=_PLACE_KEYS)
            if (tags := _place_tags(node.tags)) and node.location.valid()
        ]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"{path} is not a whole OpenStreetMap extract: {error}") from error
    for tags, rings in areas:
        lines = [line for ring in rings if len(line := [where[node] for node in ring if node in where]) > 1]
        if lines:
            outline = shapely.MultiLineString(lines)
            step_deg = max(_OUTLINE_STEP_DEG, outline.length / _MOST_OUTLINE_POINTS)
            points = shapely.get_coordinates(outline.segmentize(step_deg))
            lat, lon = points.mean(axis=0).tolist()
            places.append(Place(lat, lon, tags, points.tolist()))
    try:
        return street_graph(ways, where, places)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _objects(path: Path, kind: Any, ids: set[int] | None = None, keys: tuple[str, ...] = ()) -> Iterator[Any]:
    """A pass of its own for each kind, since editors and Overpass write them in any order."""
    objects = osmium.FileProcessor(osmium.io.File(str(path.absolute()), _FORMATS[path.suffix.lower()]), kind)
    if keys:
        objects = objects.with_filter(osmium.filter.KeyFilter(*keys))
    return (found for found in objects if ids is None or found.id in ids)


def _read_ways(path: Path) -> tuple[list[Way], list[tuple[_Tags, list[list[int]]]]]:
    """The streets, and the outlines of places."""
    ways, areas = [], []
    outlines: dict[int, list[list[list[int]]]] = {}
    for relation in _objects(path, osmium.osm.RELATION, keys=_PLACE_KEYS):
        if relation.tags.get("type") == "multipolygon" and (tags := _place_tags(relation.tags)):
            areas.append((tags, rings := list[list[int]]()))
            for member in relation.members:
                if member.type == "w" and member.role != "inner":
                    outlines.setdefault(member.ref, []).append(rings)
    for way in _objects(path, osmium.osm.WAY, set(outlines)) if outlines else ():
        for rings in outlines[way.id]:
            rings.append([node.ref for node in way.nodes])
    for way in _objects(path, osmium.osm.WAY, keys=_PLACE_KEYS):  # Streets have one of them too, and most houses none.
        if _is_street(way.tags):
            implied = way.tags.get("junction") == "roundabout"
            one_way = _ONE_WAY.get(way.tags.get("oneway", ""), int(implied))
            ways.append(Way([node.ref for node in way.nodes], way.tags.get("name", way.tags.get("ref", "")), one_way))
        elif tags := _place_tags(way.tags):
            areas.append((tags, [[node.ref for node in way.nodes]]))
    return ways, areas


def _is_street(tags: Mapping[str, str]) -> bool:
    kind = tags.get("highway")
    if kind in _ROADS:
        return tags.get("area") != "yes"
    hidden = any(tags.get(key, "no") != "no" for key in ("area", "indoor", "tunnel"))
    return kind in _STREETS_IF_NAMED and "name" in tags and not hidden


def _place_tags(tags: Mapping[str, str]) -> _Tags:
    """Empty for what is no place."""
    tags = dict(tags)  # Each look-up in osmium's own goes through C++.
    kinds = {key: tags[key] for key in KIND_KEYS if key in tags and (key not in _ONLY or tags[key] in _ONLY[key])}
    is_landmark = "name" in tags and ("building" in tags or "office" in tags or tags.get("place") == "square")
    return kinds | {key: tags[key] for key in NAME_KEYS if key in tags} if kinds or is_landmark else {}


def street_graph(ways: list[Way], where: Mapping[int, _LatLon], places: list[Place]) -> StreetGraph:
    """Ways may name nodes that are not in `where`, as those do that an extract's edge cuts."""
    index: dict[int, int] = {}
    pieces, cut_ends = {}, set()
    for way in ways:
        for present, run in groupby(way.nodes, where.__contains__):
            if present and len(nodes := [index.setdefault(node, len(index)) for node, _ in groupby(run)]) > 1:
                pieces.update(dict.fromkeys(pairwise(nodes), way))
        cut_ends |= {
            index[node]
            for pair in pairwise(way.nodes)
            if (pair[0] in where) != (pair[1] in where)
            for node in pair
            if node in where
        }
    if not pieces:
        raise InputError("the map holds no street")
    lat_lon = np.array([where[node] for node in index])
    frame = LocalFrame(*np.median(lat_lon, axis=0))
    en = frame.to_en(*lat_lon.T)
    sources, targets = np.array(list(pieces)).T
    spans = en[targets] - en[sources]
    if (length_km := np.hypot(*spans.T).sum() / 1000) > MAX_STREET_KM:
        raise InputError(f"the map has {length_km:.0f} km of streets, over the limit of {MAX_STREET_KM}: cut it down")
    ids, cut_pieces, shares, links = list(map(str, index)), [], [], []
    steps = np.maximum(np.ceil(np.hypot(*spans.T) / STEP_M), 1).astype(int).tolist()
    taken: dict[tuple[int, int], list[int]] = {}
    for piece, (((source, target), way), count, heading_deg) in enumerate(
        zip(pieces.items(), steps, bearing_deg(spans).tolist(), strict=True)
    ):
        if not (chain := taken.get((target, source), [])[::-1]):
            chain = taken[source, target] = [source, *range(len(ids), len(ids) + count - 1), target]
            ids += [f"{ids[source]}-{ids[target]}-{step}" for step in range(1, count)]
            cut_pieces += [piece] * (count - 1)
            shares += [step / count for step in range(1, count)]
        back_deg = (heading_deg + 180) % 360
        for first, second in pairwise(chain):
            if way.one_way >= 0:
                links.append(Link(first, second, heading_deg, way.name))
            if way.one_way <= 0:
                links.append(Link(second, first, back_deg, way.name))
    between_en = en[sources[cut_pieces]] + spans[cut_pieces] * np.reshape(shares, (-1, 1))
    lat_lon = np.concatenate([lat_lon, frame.to_lat_lon(between_en)])
    return StreetGraph(ids, lat_lon, links, places, sorted(cut_ends))
