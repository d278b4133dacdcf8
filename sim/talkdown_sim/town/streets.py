"""The built-in town as a street map. Its lights and shops are on the map alone: the picture does not show them."""

import json
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from talkdown.arrays import Array
from talkdown.frames import LocalFrame
from talkdown.streets.graph import Place, StreetGraph
from talkdown.streets.osm import Way, street_graph
from talkdown_sim.town.files import DEFAULT_START, REGIONS, ROADS, builtin_town

_STREETS = ("road", "dirt-road", "highway")
_LIT_WIDTH_M = 7.0
"""A junction has lights where a paved street meets one this wide."""
_FRONTAGE_M, _LEAST_SHOP_M2 = 16.0, 70.0
_TRADES = (
    ("amenity", "bank", "Bank"), ("amenity", "cafe", "Cafe"), ("amenity", "pharmacy", "Pharmacy"),
    ("shop", "bakery", "Bakery"), ("amenity", "restaurant", "Kitchen"), ("shop", "supermarket", "Foods"),
    ("tourism", "hotel", "Hotel"), ("amenity", "post_office", ""), ("amenity", "school", "School"),
    ("amenity", "library", "Library"), ("amenity", "pub", "Arms"), ("amenity", "place_of_worship", "Church"),
)  # fmt: skip
_OWNERS = ("Heron", "Falcon", "Juniper", "Lantern", "Anchor", "Clover", "Otter", "Beacon", "Saffron", "Compass")
_SEED = 37
"""It puts a bank where "go to the second light, turn left" leads from the default start."""
_LANDMARKS = {"parking-lot": {"amenity": "parking"}, "cemetery": {"landuse": "cemetery"}}


def town_streets() -> StreetGraph:
    """From the labels beside the built-in town's picture."""
    town = builtin_town()
    frame = LocalFrame(DEFAULT_START.lat, DEFAULT_START.lon)
    roads, regions = (_read(town.with_suffix(suffix), frame) for suffix in (ROADS, REGIONS))
    streets = [(facts, line) for facts, line in roads if facts["class"] in _STREETS]
    # Streets that meet share a point, to within the rounding of the labels.
    index: dict[tuple[float, float], int] = {}
    ways, met = [], defaultdict(list)
    for facts, line in streets:
        nodes = [index.setdefault((round(east, 1), round(north, 1)), len(index)) for east, north in line.coords]
        ways.append(Way(nodes, facts["name"]))
        for pair in pairwise(nodes):
            for node in pair:
                met[node].append(facts)
    lat_lon = frame.to_lat_lon(list(index)).tolist()
    lights = [lat_lon[node] for node, arms in met.items() if _is_lit(arms)]
    places = [Place(lat, lon, {"highway": "traffic_signals"}) for lat, lon in lights]
    paved = shapely.MultiLineString([line for facts, line in streets if facts["class"] != "dirt-road"])
    shops = [area for facts, area in regions if facts["class"] == "building" and area.area > _LEAST_SHOP_M2]
    shops = [shops[near] for near in np.flatnonzero(shapely.dwithin(paved, shops, _FRONTAGE_M))]
    rng = Random(_SEED)
    for number, area in enumerate(rng.sample(shops, min(len(shops), len(_TRADES) * len(_OWNERS)))):
        (key, value, suffix), owner = _TRADES[number % len(_TRADES)], _OWNERS[number // len(_TRADES)]
        places.append(_place(area, {key: value} | ({"name": f"{owner} {suffix}"} if suffix else {}), frame))
    places += [
        _place(area, _LANDMARKS[facts["class"]], frame) for facts, area in regions if facts["class"] in _LANDMARKS
    ]
    return street_graph(ways, dict(enumerate(map(tuple, lat_lon))), places)


def _read(path: Path, frame: LocalFrame) -> list[tuple[dict[str, Any], shapely.Geometry]]:
    def to_en(lon_lat: Array) -> Array:
        return frame.to_en(lon_lat[:, 1], lon_lat[:, 0])

    features = json.loads(path.read_bytes())["features"]
    shapes = shapely.transform([shape(feature["geometry"]) for feature in features], to_en)
    return [(feature["properties"], found) for feature, found in zip(features, shapes, strict=True)]


def _is_lit(arms: list[dict[str, Any]]) -> bool:
    paved = [facts for facts in arms if facts["class"] != "dirt-road"]
    return len(paved) > 2 and max(facts["width_m"] for facts in paved) >= _LIT_WIDTH_M


def _place(area: shapely.Polygon, tags: dict[str, str], frame: LocalFrame) -> Place:
    (lat, lon), *outline = frame.to_lat_lon([*area.centroid.coords, *area.exterior.segmentize(8).coords]).tolist()
    return Place(lat, lon, tags, outline)
