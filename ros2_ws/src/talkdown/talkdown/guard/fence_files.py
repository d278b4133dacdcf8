"""The zones in a QGroundControl plan or a GeoJSON file."""

import re
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import AfterValidator, BaseModel, Field

from talkdown import geojson, limits
from talkdown.autopilot.fence_upload import Zone
from talkdown.coordinates import check_lat_lon
from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown.inputs import explain, read_json

_KEEP_IN_WORDS = {"keepin", "inclusion", "include"}
_KEEP_OUT_WORDS = {"keepout", "exclusion", "exclude", "nofly"}
_FLAGS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)
_THINNING_STEPS_M = (0.0, 0.25, 0.5, 1.0, 2.0)

_LatLon = Annotated[tuple[float, float], AfterValidator(check_lat_lon)]


class _PlanPolygon(BaseModel):
    inclusion: bool
    polygon: list[_LatLon] = Field(min_length=3, max_length=limits.MAX_FENCE_CORNERS + 1)


class _Circle(BaseModel):
    center: _LatLon
    radius: float = Field(gt=0, le=100_000)


class _PlanCircle(BaseModel):
    inclusion: bool
    circle: _Circle
    homecentered: bool = False


class _PlanFence(BaseModel):
    polygons: list[_PlanPolygon] = []
    circles: list[_PlanCircle] = []


class _Plan(BaseModel):
    geofence: _PlanFence = _PlanFence()


def read_zones(path: Path) -> list[Zone]:
    """Raises InputError."""
    document = read_json(path, limits.MAX_FENCE_FILE_MB)
    try:
        if not isinstance(document, dict) or not document.keys() & {"geofence", "filetype", "type"}:
            raise ValueError("it is neither a QGroundControl plan nor GeoJSON")
        zones = _read_geojson(document) if "type" in document else _read_plan(document)
        if not zones:
            raise ValueError("it holds no zone")
        _check_size(len(zones), _corners(zones))
        return _thinned(zones)
    except ValueError as error:
        raise InputError(f"cannot use the fence {path}: {explain(error)}") from error


def _read_plan(document: dict[str, Any]) -> list[Zone]:
    fence = _Plan.model_validate(document).geofence
    polygons = [(each.inclusion, shapely.Polygon([(lon, lat) for lat, lon in each.polygon])) for each in fence.polygons]
    _check_polygons([polygon for _, polygon in polygons])
    return [_zone(keep_in, polygon.exterior) for keep_in, polygon in polygons] + [
        Zone(each.inclusion, () if each.homecentered else (each.circle.center,), each.circle.radius)
        for each in fence.circles
    ]


def _read_geojson(document: dict[str, Any]) -> list[Zone]:
    features = geojson.read_features(document)
    for shape, _ in features:
        if shape.is_empty or shape.geom_type not in ("Polygon", "MultiPolygon"):
            raise ValueError(f"a zone must be a Polygon or a MultiPolygon, not {shape.geom_type if shape else 'empty'}")
    marks = [_marked_keep_in(feature.properties) for feature in features]
    # A keep-out zone marked in some unknown way must not pass for more room to fly in.
    if None in marks and len(marks) - marks.count(False) > 1:
        raise ValueError('give each of its features the property "inclusion": true (keep in) or false (keep out)')
    polygons, owners = shapely.get_parts([feature.shape for feature in features] or None, return_index=True)
    _check_polygons(list(polygons))
    keeps_out = np.array([marks[owner] is False for owner in owners], bool)
    zones = [_zone(False, polygon.exterior) for polygon in polygons[keeps_out]]
    for site in shapely.get_parts(shapely.union_all(polygons[~keeps_out])):
        zones += [_zone(True, site.exterior), *(_zone(False, hole) for hole in site.interiors)]
    return zones


def _marked_keep_in(properties: dict[str, Any]) -> bool | None:
    """Reads `"inclusion": false`, `"keep_out": "yes"`, `"kind": "Keep-out"` and the like. Keep-out wins."""
    marks = []
    for key, value in properties.items():
        flag = _FLAGS.get(text := str(value).strip().lower())
        word = re.sub(r"[\W_]|zone", "", text if flag is None else key)
        if word in _KEEP_IN_WORDS | _KEEP_OUT_WORDS:
            marks.append((word in _KEEP_IN_WORDS) == (flag is not False))
    return all(marks) if marks else None


def _check_polygons(polygons: list[shapely.Polygon]) -> None:
    _check_size(len(polygons), sum(len(ring.coords) - 1 for ring in shapely.get_rings(polygons or None)))
    for polygon in polygons:
        west, _, east, _ = polygon.bounds
        if east - west > 180 or max(-west, east) > 180:
            raise ValueError("a polygon crosses the 180th meridian; end it there")
        if not polygon.is_valid:
            raise ValueError(f"a polygon crosses itself or has no area ({shapely.is_valid_reason(polygon)})")


def _check_size(zones: int, corners: int) -> None:
    if zones > limits.MAX_FENCE_ZONES:
        raise ValueError(f"it has more than {limits.MAX_FENCE_ZONES} zones")
    if corners > limits.MAX_FENCE_CORNERS:
        raise ValueError(f"it has {corners:,} corners, and the limit is {limits.MAX_FENCE_CORNERS:,}")


def _zone(keep_in: bool, ring: shapely.LinearRing) -> Zone:
    return Zone(keep_in, tuple((lat, lon) for lon, lat in ring.coords[:-1]))


def _corners(zones: list[Zone]) -> int:
    return sum(len(zone.points) for zone in zones)


def _thinned(zones: list[Zone]) -> list[Zone]:
    # Were one of several keep-in zones to shrink off home, it would cease to bind.
    lone_site = sum(zone.keep_in for zone in zones) == 1
    for step_m in _THINNING_STEPS_M:
        thin = [part for zone in zones for part in (_thin(zone, step_m) if lone_site or not zone.keep_in else [zone])]
        if _corners(thin) <= limits.MAX_FLOWN_FENCE_CORNERS:
            return thin
    limit = limits.MAX_FLOWN_FENCE_CORNERS
    raise ValueError(f"its {_corners(zones):,} corners cannot be thinned to {limit}; simplify its outlines")


def _thin(zone: Zone, step_m: float) -> list[Zone]:
    """With fewer corners, forbidding all that it did and a little more."""
    if zone.radius_m or not step_m:
        return [zone]
    frame = LocalFrame(*zone.points[0])
    outline = geojson.to_en(shapely.Polygon([(lon, lat) for lat, lon in zone.points]), frame)
    # The two simplifications together take back less than the step.
    outline = outline.simplify(0.2 * step_m).buffer(-step_m if zone.keep_in else step_m).simplify(0.75 * step_m)
    parts = [_zone(zone.keep_in, part.exterior) for part in shapely.get_parts(geojson.to_lon_lat(outline, frame))]
    return parts if 0 < _corners(parts) < len(zone.points) else [zone]
