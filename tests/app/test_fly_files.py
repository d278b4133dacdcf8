"""`talkdown fly` with values and files as people have them."""

import json

import pytest
import rasterio
import rasterio.shutil
from flying import BLUE_EN, HOME, fly, miss_m, write_scene

from talkdown_app.main import main


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path)


@pytest.mark.parametrize("start", [["-33.9,", "151.2"], ["33°54'S", "151°12'E"]])
def test_an_unquoted_start_is_no_instruction(scene, start):
    status, report, _ = fly("--scene", scene, "--start", *start, "the blue roof")
    assert status == 0 and miss_m(report, BLUE_EN) < 2


def test_a_damaged_tile_that_is_met_in_flight_is_bad_input(scene, tmp_path):
    rasterio.shutil.copy(scene, tiled := tmp_path / "tiled.tif", compress="deflate", tiled=True)
    with rasterio.open(tiled) as file:
        north_east = int(file.get_tag_item("BLOCK_OFFSET_1_0", "TIFF", 1))
    with tiled.open("r+b") as file:
        file.seek(north_east + 100)
        file.write(bytes(20))
    place = "{},{}".format(*HOME.to_lat_lon([-100, 0]))
    status, report, err = fly(
        "--scene", tiled, "--start", place, "the blue roof", "80 m east", "120 m east", "the red roof"
    )
    assert (status, report["outcome"]) == (2, "failed")
    assert err.endswith(f"talkdown: scene {tiled} is damaged or cut short\n") and "Traceback" not in err


def test_a_swapped_keep_out_zone_is_not_flown_through(tmp_path, capsys):
    ring = [[47.398, 8.545], [47.398, 8.546], [47.399, 8.546]]
    zone = {
        "type": "Feature",
        "properties": {"inclusion": False},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    (tmp_path / "barn.geojson").write_text(json.dumps(zone))
    assert main(["fly", "--fence", str(tmp_path / "barn.geojson"), "200 m north"]) == 2
    assert "barn.geojson: latitude and longitude look swapped" in capsys.readouterr().err


def test_a_start_without_imagery_is_named(scene, capsys):
    with rasterio.open(scene, "r+") as file:
        file.write_mask(False)
    assert main(["fly", "--scene", str(scene), "hold"]) == 2
    assert "in a no-data area: choose a --start" in capsys.readouterr().err
