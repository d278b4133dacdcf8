"""Keep-in and keep-out zones, as users draw them."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from talkdown import geojson
from talkdown.autopilot.fence_upload import Zone
from talkdown.frames import LocalFrame, unit_en
from talkdown.guard.fence_files import read_zones

_CIRCLE_ERROR_M = 0.5


@dataclass(frozen=True)
class Fence:
    zones: tuple[Zone, ...]
    """A circle without a centre is centred on home."""

    @classmethod
    def load(cls, path: Path) -> "Fence":
        """Reads a QGroundControl .plan or GeoJSON. Raises InputError."""
        return cls(tuple(read_zones(Path(path))))

    def looks_swapped(self, home: LocalFrame) -> bool:
        """Whether a zone is far off only because its latitudes and longitudes have changed places."""
        return any(geojson.looks_swapped(np.fliplr(zone.points), home) for zone in self.zones if zone.points)

    def around(self, home: LocalFrame) -> list[Zone]:
        """The zones that bind a flight from `home`, or none if the fence excludes it or looks swapped.

        Every keep-in zone that holds home applies. The other keep-in zones are other sites.
        """
        if self.looks_swapped(home):
            return []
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
