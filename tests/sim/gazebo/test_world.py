from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from pyproj import Transformer

from talkdown.errors import InputError
from talkdown.frames import LocalFrame
from talkdown_app.main import main
from talkdown_sim.gazebo import world as worlds
from talkdown_sim.gazebo.world import World

PLACE = LocalFrame(64.1, -23.9)
"""Far north and at the edge of its UTM zone, where grid north is 2.6 degrees off."""
SPOTS_EN = np.array([[-150.0, 90.0], [40.0, -20.0], [160.0, 130.0]])


def write_scene(path, crs="EPSG:32627", pixel=1.0):
    to_map = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform
    x, y = to_map(PLACE.lon, PLACE.lat)
    transform = rasterio.Affine(pixel, 0, x - 250 * pixel, 0, -pixel, y + 250 * pixel)
    image = np.full((500, 500), 60, np.uint8)
    for lat, lon in PLACE.to_lat_lon(SPOTS_EN):
        centre = np.rint((np.array(~transform * to_map(lon, lat)) - 0.5) * 16).astype(int).tolist()
        cv2.circle(image, centre, 6 * 16, 255, -1, cv2.LINE_AA, 4)
    with rasterio.open(path, "w", "GTiff", 500, 500, 1, crs, transform, "uint8") as raster:
        raster.write(image, 1)
    return str(path)


def spots_en(world):
    """By the SDF's own numbers, as Gazebo lays the texture: its top is +y."""
    visual = ElementTree.parse(world.path).find(".//visual")
    middle, size = (np.array(visual.findtext(tag).split()[:2], float) for tag in ("pose", ".//size"))
    texture = np.asarray(Image.open(world.path.with_name(visual.findtext(".//emissive_map"))))[..., 0]
    centres = cv2.connectedComponentsWithStats((texture > 160).astype(np.uint8))[3][1:]
    found = middle + ((centres + 0.5) / texture.shape[::-1] - 0.5) * size * [1, -1]
    return found[np.argsort(found[:, 0])]


@pytest.mark.parametrize(("crs", "pixel"), [("EPSG:32627", 1.0), ("EPSG:3857", 2.0), ("EPSG:4326", 2e-5)])
def test_the_ground_lies_in_its_true_place_whatever_the_projection(tmp_path, monkeypatch, crs, pixel):
    monkeypatch.setattr(worlds, "_TILE_PX", 200)
    start = PLACE.to_lat_lon((35, -60))
    scene = write_scene(tmp_path / "é #1.tif", crs, pixel)
    assert main(["world", scene, "--out", str(tmp_path / "out"), "--start", "{},{}".format(*start)]) == 0
    world = World.open(tmp_path / "out")
    assert (world.origin.lat, world.origin.lon) == pytest.approx(start, abs=1e-8) and world.path.stem == world.name
    np.testing.assert_allclose(spots_en(world), SPOTS_EN - (35, -60), atol=0.5)


def test_the_texture_is_cut_to_the_radius_and_coarsened_to_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(worlds, "MAX_TEXTURE_PX", 100)
    assert (
        main(["world", write_scene(tmp_path / "a.tif"), "--out", str(tmp_path), "--radius", "80", "--name", "b"]) == 0
    )
    assert Image.open(tmp_path / "b.png").size == (100, 100)
    np.testing.assert_allclose(spots_en(World.open(tmp_path / "b.sdf")), SPOTS_EN[1:2], atol=0.5)


@pytest.mark.parametrize("name", ["talkdown.sdf", "talkdown.png"])
def test_a_file_is_replaced_only_when_that_is_asked_for(tmp_path, name):
    command = ["world", write_scene(tmp_path / "a.tif"), "--out", str(tmp_path)]
    (tmp_path / name).write_text("mine")
    assert main(command) == 2 and (tmp_path / name).read_text() == "mine"
    assert main([*command, "--overwrite"]) == 0 and World.open(tmp_path).name == "talkdown"


@pytest.mark.parametrize(
    "option", [("--name", "../up"), ("--name", 'a"b'), ("--radius", "nan"), ("--altitude", "inf"), ("--start", "1,2")]
)
def test_a_bad_option_is_one_line_and_writes_nothing(tmp_path, capsys, option):
    assert main(["world", write_scene(tmp_path / "a.tif"), "--out", str(tmp_path / "out"), *option]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "cause"), [("<sdf", "damaged"), ("<sdf/>", "no world"), ("<sdf><world/></sdf>", "spherical_coordinates")]
)
def test_a_world_that_cannot_be_flown_is_named(tmp_path, text, cause):
    (tmp_path / "a.sdf").write_text(text)
    with pytest.raises(InputError, match=cause):
        World.open(tmp_path)
