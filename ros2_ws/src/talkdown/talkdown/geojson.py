"""GeoJSON as GIS programs write it. Documents come from `talkdown.inputs`, so their keys are in lower case."""

from typing import Any, NamedTuple

import numpy as np
import shapely
from pyproj import Transformer
from pyproj.exceptions import ProjError

from talkdown.arrays import Array
from talkdown.frames import LocalFrame

SWAPPED = "latitude and longitude look swapped; GeoJSON's points are [longitude, latitude]"
_NEAR_DEG = 0.05


class Feature(NamedTuple):
    shape: shapely.Geometry
    """Longitude and latitude. Empty if the feature has no geometry."""
    properties: dict[str, Any]


def read_features(document: Any) -> list[Feature]:
    """Of a collection, a feature or a bare geometry. Raises ValueError."""
    try:
        kind = document["type"].lower()
        lone = document if kind == "feature" else {"geometry": document}
        listed = document["features"] if kind == "featurecollection" else [lone]
        with np.errstate(invalid="ignore"):
            shapes = [shapely.geometry.shape(each["geometry"] or shapely.Polygon()) for each in listed]
        properties = [dict(each.get("properties") or {}) for each in listed]
        crs = document["crs"]["properties"]["name"] if document.get("crs") else None
    except KeyError as error:
        raise ValueError(f"it is not GeoJSON: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError, shapely.errors.ShapelyError) as error:
        raise ValueError(f"it is not GeoJSON: {' '.join(str(error).split())[:200]}") from error
    return list(map(Feature, _in_degrees(shapely.force_2d(np.array(shapes, object)), crs), properties))


def to_en(shapes: Any, frame: LocalFrame) -> Any:
    """One shape or several, from longitude and latitude."""
    return shapely.transform(shapes, lambda lon_lat: frame.to_en(lon_lat[:, 1], lon_lat[:, 0]))


def to_lon_lat(shapes: Any, frame: LocalFrame) -> Any:
    return shapely.transform(shapes, lambda en: frame.to_lat_lon(en)[:, ::-1])


def looks_swapped(lon_lat: Array, place: LocalFrame) -> bool:
    """Whether (n, 2) points lie far from a place, and would lie round it or near it the other way round."""
    low, high = lon_lat.min(axis=0, initial=np.inf) - _NEAR_DEG, lon_lat.max(axis=0, initial=-np.inf) + _NEAR_DEG
    as_is, swapped = (np.all((low <= at) & (at <= high)) for at in ([place.lon, place.lat], [place.lat, place.lon]))
    return bool(swapped and not as_is)


def _in_degrees(shapes: Any, crs: str | None) -> Any:
    """QGIS keeps a layer's projection when it exports, and names it as GeoJSON did before RFC 7946."""
    if crs:
        try:
            project = Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform
        except ProjError as error:
            raise ValueError("its projection is unknown; save it in longitude and latitude (EPSG:4326)") from error
        shapes = shapely.transform(shapes, lambda points: np.column_stack(project(*points.T)))
    reach = np.abs(shapely.get_coordinates(shapes))
    if (reach <= [360, 90]).all():  # Longitudes may run past 180.
        return shapes
    if (reach <= [90, 180]).all():
        raise ValueError(SWAPPED)
    raise ValueError("its points are not [longitude, latitude] in degrees; save it as EPSG:4326")
