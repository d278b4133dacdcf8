import json

import pytest
import shapely
from pyproj import Transformer

from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown.geojson import to_lon_lat
from talkdown_training.labels import read_held_out, read_labels

HERE = LocalFrame(47, 9)
LOT = shapely.Polygon([(0, 0), (40, 0), (40, 10), (10, 10), (10, 30), (0, 30)])
ROAD = shapely.LineString([(-20, -50), (-20, 50)])


def layer(*shapes_and_properties, place=lambda lon_lat: lon_lat):
    features = [
        {"geometry": shape and shapely.transform(to_lon_lat(shape, HERE), place).__geo_interface__, "properties": tags}
        for shape, tags in shapes_and_properties
    ]
    return {"type": "FeatureCollection", "features": features}


def in_utm(lon_lat):
    return shapely.get_coordinates(
        shapely.points(*Transformer.from_crs(4326, 32632, always_xy=True).transform(*lon_lat.T))
    )


def test_layers_as_a_gis_on_windows_exports_them(tmp_path, caplog):
    lot = shapely.MultiPolygon([LOT]), {"Class": "Parking Lot ", "COLOR": "Dark Gray", "cut": "False"}
    regions = layer(lot, (None, {"class": "building"}), (LOT, {"class": "castle"}), place=in_utm)
    regions["crs"] = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    roads = layer((shapely.MultiLineString([ROAD]), {"CLASS": "Dirt_Road", "Width_m": "3.5"}))
    for name, document in ("Regions", regions), ("ROADS", roads), ("Held-Out", layer((LOT, None))):
        (tmp_path / f"site.{name}.GeoJSON").write_text(json.dumps(document, indent=1), "utf-16", newline="\r\n")

    (region,), (line,) = read_labels(tmp_path / "site.tif", HERE)
    assert (region.kind, region.colours, region.cut) == ("parking-lot", ("grey", "dark"), False)
    assert region.outline.equals_exact(LOT, 0.001)
    assert (line.kind, line.width_m) == ("dirt-road", 3.5) and line.path.equals_exact(ROAD, 0.001)
    assert read_held_out(tmp_path / "site.tif", HERE).area == pytest.approx(600)
    assert "does not know: castle" in caplog.text


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (layer((LOT, {"class": "building"}), place=lambda lon_lat: lon_lat[:, ::-1]), "look swapped"),
        (layer((LOT, {"class": "building"}), place=in_utm), "save it as EPSG:4326"),
        (layer((LOT, {"class": "building"}), (LOT, {"name": "barn"})), "feature 2: class: Field required"),
        (layer((LOT, {"class": "building", "colour": 7})), "feature 1: colour"),
        ([], "not GeoJSON"),
    ],
)
def test_labels_that_cannot_be_used_are_named(tmp_path, document, cause):
    (tmp_path / "site.regions.geojson").write_text(json.dumps(document))
    with pytest.raises(InputError, match=rf"site\.regions\.geojson.*{cause}"):
        read_labels(tmp_path / "site.tif", HERE)
