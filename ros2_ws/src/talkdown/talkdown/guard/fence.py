"""Keep-in and keep-out zones, as users draw them."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from talkdown.autopilot.fence_upload import Zone
from talkdown.errors import InputError
from talkdown.frames import LocalFrame, unit_en

MAX_FILE_BYTES = 5_000_000
MAX_ZONES = 50
MAX_CORNERS = 500
_CIRCLE_ERROR_M = 0.5
_KEEP_IN_WORDS = {"keepin", "inclusion", "include"}
_KEEP_OUT_WORDS = {"keepout", "exclusion", "exclude", "nofly"}

_LatLon = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]
_Ring = Annotated[tuple[_LatLon, ...], Field(min_length=3, max_length=MAX_CORNERS + 1)]


@dataclass(frozen=True)
class Fence:
    zones: tuple[Zone, ...]
    """A circle without a centre is centred on home."""

    @classmethod
    def load(cls, path: Path) -> "Fence":
        """Reads a QGroundControl .plan or GeoJSON. Raises InputError."""
        try:
            with Path(path).open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
            return cls(_read_zones(json.loads(content)))
        except OSError as error:
            reason = str(error.strerror)
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            reason = f"it is not JSON ({error})"
        except ValidationError as error:
            first = error.errors()[0]
            reason = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        except ValueError as error:
            reason = str(error)
        raise InputError(f"Cannot use the fence {path}: {reason}.")

    def around(self, home: LocalFrame) -> list[Zone]:
        """The zones that bind a flight from `home`, or none if the fence excludes it.

        Every keep-in zone that holds home applies. The other keep-in zones are other sites.
        """
        zones = [zone if zone.points else zone._replace(points=((home.lat, home.lon),)) for zone in self.zones]
        over_home = [zone for zone in zones if shapely.intersects_xy(outline_en(zone, home), 0, 0)]
        if not all(zone.keep_in for zone in over_home) or (not over_home and any(zone.keep_in for zone in zones)):
            return []
        return over_home + [zone for zone in zones if not zone.keep_in]


def outline_en(zone: Zone, frame: LocalFrame) -> shapely.Geometry:
    """A circle becomes a polygon that errs on the forbidden side."""
    points_en = frame.to_en(*np.transpose(zone.points))
    if zone.radius_m is None:
        return shapely.make_valid(shapely.Polygon(points_en), method="structure", keep_collapsed=False)
    sides = max(8, math.ceil(math.pi / math.acos(zone.radius_m / (zone.radius_m + _CIRCLE_ERROR_M))))
    radius_m = zone.radius_m if zone.keep_in else zone.radius_m + _CIRCLE_ERROR_M
    return shapely.Polygon(points_en + radius_m * unit_en(np.arange(sides) * 360 / sides))


def _read_zones(document: Any) -> tuple[Zone, ...]:
    if not isinstance(document, dict) or not document.keys() & {"geoFence", "fileType", "type"}:
        raise ValueError("it is neither a QGroundControl plan nor GeoJSON")
    zones = _read_geojson(document) if "type" in document else _read_plan(document)
    if not zones:
        raise ValueError("it holds no zone")
    _check_size(len(zones), sum(len(zone.points) for zone in zones))
    return tuple(zones)


def _check_size(zones: int, corners: int) -> None:
    if zones > MAX_ZONES or corners > MAX_CORNERS:
        raise ValueError(f"it has more than {MAX_ZONES} zones or {MAX_CORNERS} corners")


def _polygon(shell: Any, holes: Any = None) -> shapely.Polygon:
    polygon = shapely.Polygon(shell, holes)
    if not polygon.is_valid:
        raise ValueError(f"a polygon crosses itself or has no area ({shapely.is_valid_reason(polygon)})")
    if polygon.bounds[3] - polygon.bounds[1] > 180:
        raise ValueError("a polygon crosses the 180th meridian")
    return polygon


def _zone(keep_in: bool, ring: shapely.LinearRing) -> Zone:
    return Zone(keep_in, tuple(ring.coords[:-1]))


class _PlanPolygon(BaseModel):
    inclusion: bool
    polygon: _Ring


class _Circle(BaseModel):
    center: _LatLon
    radius: float = Field(gt=0, le=100_000)


class _PlanCircle(BaseModel):
    inclusion: bool
    circle: _Circle
    homeCentered: bool = False


class _PlanFence(BaseModel):
    polygons: list[_PlanPolygon] = []
    circles: list[_PlanCircle] = []


class _Plan(BaseModel):
    geoFence: _PlanFence = _PlanFence()


def _read_plan(document: dict[str, Any]) -> list[Zone]:
    fence = _Plan.model_validate(document).geoFence
    return [_zone(each.inclusion, _polygon(each.polygon).exterior) for each in fence.polygons] + [
        Zone(each.inclusion, () if each.homeCentered else (each.circle.center,), each.circle.radius)
        for each in fence.circles
    ]


class _Geometry(BaseModel):
    type: str
    coordinates: list[Any] = []


class _Feature(BaseModel):
    geometry: _Geometry
    properties: dict[str, Any] | None = None


class _Collection(BaseModel):
    features: list[_Feature]


def _read_geojson(document: dict[str, Any]) -> list[Zone]:
    if document["type"] != "FeatureCollection":
        document = {"features": [document if document["type"] == "Feature" else {"geometry": document}]}
    features = _Collection.model_validate(document).features
    _check_size(len(features), 0)
    marks = [_marked_keep_in(feature.properties or {}) for feature in features]
    # A keep-out zone marked in some unknown way must not pass for more room to fly in.
    if None in marks and len(marks) - marks.count(False) > 1:
        raise ValueError('give each of its features the property "inclusion": true (keep in) or false (keep out)')
    drawn = [
        (mark is not False, each) for mark, f in zip(marks, features, strict=True) for each in _polygons(f.geometry)
    ]
    zones = [_zone(False, polygon.exterior) for keep_in, polygon in drawn if not keep_in]
    for site in shapely.get_parts(shapely.union_all([polygon for keep_in, polygon in drawn if keep_in])):
        zones += [_zone(True, site.exterior), *(_zone(False, hole) for hole in site.interiors)]
    return zones


def _polygons(geometry: _Geometry) -> list[shapely.Polygon]:
    if geometry.type not in ("Polygon", "MultiPolygon"):
        raise ValueError(f"a zone must be a Polygon or a MultiPolygon, not {geometry.type[:40]!r}")
    parts = TypeAdapter(list[Annotated[list[list[list[float]]], Field(min_length=1)]]).validate_python(
        [geometry.coordinates] if geometry.type == "Polygon" else geometry.coordinates
    )
    _check_size(len(parts), sum(len(ring) - 1 for part in parts for ring in part))
    try:
        lat_lon = TypeAdapter(list[list[_Ring]]).validate_python(
            [[[point[1::-1] for point in ring] for ring in part] for part in parts]
        )
    except ValidationError as error:
        raise ValueError("a polygon needs three or more corners, each [longitude, latitude] in degrees") from error
    return [_polygon(shell, holes) for shell, *holes in lat_lon]


def _marked_keep_in(properties: dict[str, Any]) -> bool | None:
    """Reads `"inclusion": false`, `"keep_out": true`, `"kind": "Keep-out"` and the like. Keep-out wins."""
    marks = []
    for key, value in properties.items():
        flag = {"true": True, "false": False, "1": True, "0": False}.get(str(value).lower())
        word = re.sub(r"[\W_]|zone", "", str(value if flag is None else key).lower())
        if word in _KEEP_IN_WORDS | _KEEP_OUT_WORDS:
            marks.append((word in _KEEP_IN_WORDS) == (flag is not False))
    return all(marks) if marks else None
