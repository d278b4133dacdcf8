"""A town's picture as a GeoTIFF, and its labels as GeoJSON."""

import json

import numpy as np
import rasterio
import shapely
from pyproj import Transformer
from rasterio.transform import Affine

from talkdown.arrays import Array, Image
from talkdown_sim.town.canvas import METRES_PER_PIXEL
from talkdown_sim.town.site import Label

# Every town is centred on the default home of PX4's simulator.
_CRS = "EPSG:32632"
_CENTRE_UTM = np.array([465710.0, 5249466.0])


def geotiff(image: Image, version: int) -> bytes:
    """Made in memory, since GDAL would not tell of a full disk."""
    half_m = len(image) * METRES_PER_PIXEL / 2
    west, north = _CENTRE_UTM + np.array([-half_m, half_m])
    with rasterio.MemoryFile() as memory:
        with memory.open(
            driver="GTiff", width=len(image), height=len(image), count=3, dtype="uint8", crs=_CRS,
            transform=Affine(METRES_PER_PIXEL, 0, west, 0, -METRES_PER_PIXEL, north),
            tiled=True, compress="jpeg", photometric="ycbcr", jpeg_quality=88,
        ) as raster:  # fmt: skip
            for _, tile in raster.block_windows():
                raster.write(image[tile.toslices()].transpose(2, 0, 1), window=tile)
            raster.update_tags(TALKDOWN_TOWN_VERSION=version)
        return memory.read()


def geojson(labels: list[Label], side_px: int, id_prefix: str) -> bytes:
    """Clips the labels to the image. A region that loses a part of itself is marked `cut`."""
    half_m = side_px * METRES_PER_PIXEL / 2
    lon_lat_from_utm = Transformer.from_crs(_CRS, "EPSG:4326", always_xy=True)

    def to_lon_lat(en: Array) -> Array:
        return np.column_stack(lon_lat_from_utm.transform(*(en + _CENTRE_UTM).T)).round(8)

    whole = np.array([label.geometry for label in labels], object)
    parts, owners = shapely.get_parts(shapely.clip_by_rect(whole, -half_m, -half_m, half_m, half_m), return_index=True)
    lost_m2 = shapely.area(whole[owners]) - shapely.area(parts)
    features = [
        {
            "type": "Feature",
            "properties": {
                "id": f"{id_prefix}{number:04}",
                **labels[owner].properties,
                **({"cut": True} if lost > 1 else {}),
            },
            "geometry": json.loads(geometry),
        }
        for number, (owner, lost, geometry) in enumerate(
            zip(
                owners,
                lost_m2,
                shapely.to_geojson(shapely.transform(shapely.orient_polygons(parts), to_lon_lat)),
                strict=True,
            )
        )
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()
