"""Where a simulated flight begins."""

import logging
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from talkdown import limits
from talkdown.coordinates import parse_lat_lon, swap_hint
from talkdown.errors import InputError
from talkdown.flight.settings import Settings
from talkdown.flight.streets import MapGuide
from talkdown.frames import LocalFrame, Pose
from talkdown.guard import Fence
from talkdown.inference.bundle import Bundle
from talkdown.streets.graph import Link, StreetGraph
from talkdown.streets.maps import read_streets
from talkdown_sim.town import DEFAULT_START, builtin_town

if TYPE_CHECKING:
    from talkdown_sim.scene import Scene

_log = logging.getLogger(__name__)


def open_scene(path: Path | None) -> "Scene":
    """None is the built-in town."""
    from talkdown_sim.scene import Scene  # A flight that never looks is spared GDAL.

    return Scene.open(path or builtin_town())


def open_streets(settings: Settings, graph: StreetGraph | None, bundle: Bundle) -> MapGuide | None:
    """For the user's map, if there is one, or else for the built-in town's."""
    if graph:
        return MapGuide.ready(graph, bundle)
    return town_guide(bundle) if settings.over_builtin_town else None


def town_guide(bundle: Bundle) -> MapGuide:
    def read_map() -> StreetGraph:
        from talkdown_sim.town.streets import town_streets

        return town_streets()

    return MapGuide(read_map, bundle)


def choose_start(settings: Settings, graph: StreetGraph | None = None) -> Pose:
    """Fills in what the user left out, and checks the rest against the scene or the map. Raises InputError.

    `graph` saves reading the map of `settings` again.
    """
    scene_path, place, heading_deg, height_m = settings.scene, settings.start, settings.heading, settings.height
    start = replace(
        DEFAULT_START,
        heading_deg=DEFAULT_START.heading_deg if heading_deg is None else heading_deg,
        height_m=DEFAULT_START.height_m if height_m is None else height_m,
    )
    if not math.isfinite(start.heading_deg):
        raise InputError(f"the heading must be in compass degrees, not {start.heading_deg}")
    if start.height_m != 0 and not limits.MIN_HEIGHT_M <= start.height_m <= limits.MAX_HEIGHT_M:
        allowed = f"{limits.MIN_HEIGHT_M:g} to {limits.MAX_HEIGHT_M:g} m, or 0 to start on the ground"
        raise InputError(f"the height must be {allowed}, not {start.height_m:g}")
    lat, lon = (start.lat, start.lon) if place is None else parse_lat_lon(place)
    if settings.streets and not settings.simulates_camera and not scene_path:
        graph = graph or read_streets(settings.streets)
        lat, lon = (graph.frame.lat, graph.frame.lon) if place is None else (lat, lon)
        _require_inside(_NearStreets(graph), lat, lon, "the street map")
        link = _nearest_link(graph, lat, lon)
        lat, lon = graph.lat_lon[link.source].tolist() if place is None else (lat, lon)
        start = replace(start, heading_deg=link.heading_deg if heading_deg is None else heading_deg)
    elif scene_path or place is not None:
        with open_scene(scene_path) as scene:
            lat, lon = scene.centre if place is None else (lat, lon)
            _require_inside(scene, lat, lon, "the scene" if scene_path else "the built-in town")
            if not scene.contains(lat, lon):
                fix = "choose a --start where it has imagery"
                raise InputError(f"the start {lat:.6f},{lon:.6f} is outside the scene, in a no-data area: {fix}")
            if scene.is_grey:
                _log.warning("The scene is grey: landmarks that are named or known by their colour will be missed.")
    if settings.fence and Fence.load(settings.fence).looks_swapped(LocalFrame(lat, lon)):
        order = "GeoJSON's points are [lon, lat], and a plan's [lat, lon]"
        raise InputError(f"cannot use the fence {settings.fence}: latitude and longitude look swapped; {order}")
    return replace(start, lat=lat, lon=lon, heading_deg=start.heading_deg % 360)


class _NearStreets:
    """The bounds of a map, and as far round them as the drone may fly."""

    def __init__(self, graph: StreetGraph) -> None:
        self._graph, self.centre = graph, (graph.frame.lat, graph.frame.lon)

    def covers(self, lat: float, lon: float) -> bool:
        en, nodes_en = self._graph.frame.to_en(lat, lon), self._graph.en
        return bool(np.abs(en - en.clip(nodes_en.min(axis=0), nodes_en.max(axis=0))).max() <= limits.MAX_RANGE_M)


def _nearest_link(graph: StreetGraph, lat: float, lon: float) -> Link:
    sources_en = graph.en[[link.source for link in graph.links]]
    return graph.links[int(np.hypot(*(sources_en - graph.frame.to_en(lat, lon)).T).argmin())]


def _require_inside(ground: "Scene | _NearStreets", lat: float, lon: float, name: str) -> None:
    if not ground.covers(lat, lon):
        centre = ", whose centre is {:.6f},{:.6f}".format(*ground.centre)
        raise InputError(f"the start {lat},{lon} is outside {name}{swap_hint(lat, lon, ground.covers) or centre}")
