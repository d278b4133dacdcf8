"""The scene and its camera, held to answers worked out by hand or by pyproj alone."""

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import rasterio
from pyproj import Geod, Transformer
from rasterio.transform import Affine

from talkdown.camera import Intrinsics, en_from_pixel
from talkdown.errors import InputError
from talkdown.frames import LocalFrame, Pose
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.scene import Scene

LAT, LON = 47.4, 8.5
SIDE = 600
GROUND = (40, 60, 80)
MIDDLE = 319.5


def placed(crs="EPSG:32632", lat=LAT, lon=LON, pixel=(0.5, -0.5), turn_deg=0.0, side=SIDE):
    """The transform of an image centred on a place."""
    x, y = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(lon, lat)
    linear = np.reshape(Affine.rotation(turn_deg)[:6], (2, 3))[:, :2] * pixel
    return Affine(*np.column_stack([linear, (x, y) - linear @ (side / 2, side / 2)]).ravel())


def marked(transform, crs="EPSG:32632", lat=LAT, lon=LON, east_m=30.0, north_m=15.0):
    """Plain ground with a white spot at true metres east and north of a place."""
    bearing, distance = math.degrees(math.atan2(east_m, north_m)), math.hypot(east_m, north_m)
    spot_lon, spot_lat, _ = Geod(ellps="WGS84").fwd(lon, lat, bearing, distance)
    x, y = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(spot_lon, spot_lat)
    if crs == "EPSG:4326":
        x = lon + (x - lon + 180) % 360 - 180
    column, row, _ = np.linalg.solve(np.reshape(transform[:9], (3, 3)), (x, y, 1))
    rows, columns = np.mgrid[:SIDE, :SIDE] + 0.5
    spot = np.exp(-((columns - column) ** 2 + (rows - row) ** 2) / 18)[..., None]
    return np.rint(GROUND + spot * (255 - np.array(GROUND))).astype(np.uint8)


def save(path, image, transform, crs="EPSG:32632", **options):
    bands = np.atleast_3d(image).transpose(2, 0, 1)
    count, height, width = bands.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, bands.dtype, **options) as raster:
        raster.write(bands)
    return path


def capture(path, pose=None):
    with Scene.open(path) as scene:
        return SimulatedCamera(scene).capture(pose or Pose(LAT, LON, 60, 0), 0).image


def spot_in(image):
    weight = np.clip(image[..., 1].astype(float) - 150, 0, None)
    rows, columns = np.indices(weight.shape)
    return np.average(columns, weights=weight), np.average(rows, weights=weight)


def assert_spot(image, right_px=160.0, up_px=80.0, within_px=0.3):
    """By default, where 30 m east and 15 m north lies from 60 m up, facing north."""
    assert spot_in(image) == pytest.approx((MIDDLE + right_px, MIDDLE - up_px), abs=within_px)


@pytest.fixture
def plain(tmp_path):
    return save(tmp_path / "plain.tif", marked(placed()), placed(), tiled=True)


@pytest.mark.parametrize(
    ("height_m", "heading_deg", "right_px", "up_px"),
    [
        (60, 0, 160, 80),
        (60, 90, -80, 160),
        (60, 180, -160, -80),
        (60, 270, 80, -160),
        (120, 0, 80, 40),
        (40, 0, 240, 120),
    ],
)
def test_heading_and_height(plain, height_m, heading_deg, right_px, up_px):
    assert_spot(capture(plain, Pose(LAT, LON, height_m, heading_deg)), right_px, up_px)


@pytest.mark.parametrize(("roll_deg", "pitch_deg", "right", "up"), [(15, 0, 1, 0), (0, 15, 0, -1), (-15, 0, -1, 0)])
def test_tilt_moves_the_point_below(tmp_path, roll_deg, pitch_deg, right, up):
    """Nose up, the camera looks ahead, so the ground below slides down the image. Right side down, it looks left."""
    path = save(tmp_path / "below.tif", marked(placed(), east_m=0, north_m=0), placed())
    shift_px = 320 * math.tan(math.radians(15))
    assert_spot(capture(path, Pose(LAT, LON, 60, 123, roll_deg, pitch_deg)), right * shift_px, up * shift_px)


def test_any_pose_shows_the_spot_where_the_detector_will_place_it(plain):
    rng, lens = np.random.default_rng(0), Intrinsics.from_field_of_view(320, 200, 100)
    with Scene.open(plain) as scene:
        for _ in range(25):
            offset_en = rng.uniform(-10, 10, 2)
            lat, lon = LocalFrame(LAT, LON).to_lat_lon(offset_en + np.array([30, 15]))
            pose = Pose(lat, lon, rng.uniform(50, 120), rng.uniform(0, 360), *rng.uniform(-15, 15, 2))
            frame = SimulatedCamera(scene, lens).capture(pose, 4.5)
            east, north, scale = en_from_pixel(lens, pose) @ (*spot_in(frame.image), 1)
            assert (east / scale, north / scale) == pytest.approx(-offset_en, abs=0.25)
    assert (frame.image.shape, frame.pose, frame.stamp_s) == ((200, 320, 3), pose, 4.5)


@pytest.mark.parametrize(
    ("crs", "lat", "lon", "pixel", "turn_deg"),
    [
        ("EPSG:32632", 65.0, 11.9, (0.5, -0.5), 0),  # grid north is 2.6 degrees off true north
        ("EPSG:32719", -53.1, -71.9, (0.5, -0.5), 0),
        ("EPSG:32756", -33.9, 151.2, (0.4, -0.6), 33),
        ("EPSG:32632", LAT, LON, (0.5, 0.5), 0),  # stored bottom row first
        ("EPSG:3857", 60.2, 24.9, (1, -1), 0),
        ("EPSG:4326", -41.3, 174.8, (5e-6, -5e-6), 0),
        ("EPSG:4326", -16.8, 179.9999, (5e-6, -5e-6), 0),
        ("EPSG:4326", 78.2, 15.6, (2e-5, -5e-6), 0),
        ("EPSG:32760", -16.8, -179.9999, (0.5, -0.5), 0),
        ("EPSG:2263", 40.7, -74.0, (1.5, -1.5), 0),  # feet
        ("EPSG:31467", 50.1, 8.7, (0.5, -0.5), 0),  # northing first, on another datum
        ("EPSG:3031", -77.8, 166.7, (0.5, -0.5), 0),
    ],
)
def test_projections(tmp_path, crs, lat, lon, pixel, turn_deg):
    transform = placed(crs, lat, lon, pixel, turn_deg)
    path = save(tmp_path / "scene.tif", marked(transform, crs, lat, lon), transform, crs)
    assert_spot(capture(path, Pose(lat, lon, 60, 0)))
    with Scene.open(path) as scene:
        assert scene.centre == pytest.approx((lat, lon), abs=1e-7)
        assert scene.contains(lat, lon)
        assert not scene.contains(lat + 0.01, lon)
        assert not scene.contains(-lat, lon - 170)
        assert not scene.contains(math.nan, lon)


@pytest.mark.parametrize(("crs", "pixel"), [("EPSG:4326", (5e-6, -5e-6)), ("EPSG:3857", (0.5, -0.5))])
def test_a_scene_runs_on_across_the_180th_meridian(tmp_path, crs, pixel):
    transform = placed(crs, -16.8, 179.9999, pixel)
    path = save(tmp_path / "fiji.tif", marked(transform, crs, -16.8, 179.9999, -30, 15), transform, crs)
    lat, lon = LocalFrame(-16.8, 179.9999).to_lat_lon([15, 0])
    assert lon < 0
    assert_spot(capture(path, Pose(lat, lon, 60, 0)), right_px=-240)


@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        ("uint16", 65535),
        ("uint16", 4095),
        ("uint16", 2047),
        ("uint16", 255),
        ("int16", 10000),
        ("float32", 1),
        ("float64", 255),
    ],
)
@pytest.mark.parametrize("brightest", [255, 230])
def test_deep_images_look_like_eight_bit_ones(tmp_path, dtype, white, brightest):
    image = marked(placed())
    image[:40] = brightest
    deep = save(tmp_path / "deep.tif", (image * (white / 255)).astype(dtype), placed())
    assert np.abs(capture(deep).astype(int) - capture(save(tmp_path / "8.tif", image, placed()))).max() <= 1


def test_a_white_collar_does_not_darken_twelve_bits(tmp_path):
    image = marked(placed())
    image[40:80] = 255
    deep = (image * (4095 / 255)).astype("uint16")
    image[:40], deep[:40] = 255, 65535
    frames = (capture(save(tmp_path / f"{each.dtype}.tif", each, placed())).astype(int) for each in (image, deep))
    assert np.abs(np.subtract(*frames)).max() <= 1


def test_grey_palette_and_reordered_bands(tmp_path, plain):
    image, expected = marked(placed()), capture(plain)
    grey = save(tmp_path / "grey.tif", image[..., 1], placed())
    assert np.array_equal(capture(grey), expected[..., [1, 1, 1]])
    with rasterio.open(grey, "r+") as raster:
        raster.write_colormap(1, {level: (9, level, 200) for level in range(256)})
    assert tuple(capture(grey)[0, 0]) == (9, 60, 200)
    bgr = save(tmp_path / "bgr.tif", image[..., ::-1], placed(), photometric="minisblack")
    with rasterio.open(bgr, "r+") as raster:
        raster.colorinterp = [rasterio.enums.ColorInterp[name] for name in ("blue", "green", "red")]
    assert np.array_equal(capture(bgr), expected)


@pytest.mark.parametrize("kind", ["alpha", "nodata", "mask", "nan"])
def test_ground_without_imagery_is_black(tmp_path, kind):
    image, valid = marked(placed()), np.full((SIDE, SIDE), 255, np.uint8)
    image[:, :280], valid[:, :280] = 222, 0
    path = tmp_path / "holed.tif"
    if kind == "alpha":
        save(path, np.dstack([image, valid]), placed(), photometric="rgb", alpha="yes")
    elif kind == "nodata":
        save(path, image, placed(), nodata=222)
    elif kind == "nan":
        save(path, np.where(valid[..., None], image, np.nan).astype("float32"), placed(), nodata=np.nan)
    else:
        with rasterio.open(save(path, image, placed()), "r+") as raster:
            raster.write_mask(valid)
    view = capture(path)
    assert not view[:, :260].any() and view[:, 275:].all()
    with Scene.open(path) as scene:
        assert scene.contains(LAT, LON) and not scene.contains(LAT, LON - 0.0005)


def test_beyond_the_edge_and_above_the_horizon_is_black(plain):
    lat, lon = LocalFrame(LAT, LON).to_lat_lon([150, 0])
    edge = capture(plain, Pose(lat, lon, 60, 0))
    assert (edge[:, :314] == GROUND).all() and not edge[:, 326:].any()
    ahead = capture(plain, Pose(LAT, LON, 20, 0, pitch_deg=90))
    assert not ahead[:320].any() and ahead[400:].all()
    for pose in (Pose(LAT, LON, 60, 0, roll_deg=180), Pose(LAT + 1, LON, 60, 0), Pose(math.nan, LON, 60, 0)):
        assert not capture(plain, pose).any()


@pytest.mark.parametrize("height_m", [0, -0.3])
def test_a_landed_drone_sees_the_ground_under_it(plain, height_m):
    assert (capture(plain, Pose(LAT, LON, height_m, 0)) == GROUND).all()


@pytest.mark.parametrize("height_m", [35, 60, 120])
def test_fine_detail_does_not_alias(tmp_path, height_m):
    board = (np.indices((2400, 2400), np.uint8).sum(axis=0, dtype=np.uint8) % 2) * np.uint8(255)
    path = save(tmp_path / "board.tif", board, placed(pixel=(0.05, -0.05), side=2400), tiled=True)
    middle = capture(path, Pose(LAT, LON, height_m, 20))[240:400, 240:400]
    assert middle.mean() == pytest.approx(127.5, abs=2) and middle.std() < 5


def test_a_low_view_is_smooth(plain):
    lat, lon = LocalFrame(LAT, LON).to_lat_lon([30, 15])
    view = capture(plain, Pose(lat, lon, 10, 0)).astype(int)
    assert view.max() > 240 and np.abs(np.diff(view, axis=1)).max() <= 4


def test_memory_follows_the_view_and_not_the_file(tmp_path):
    side, path = 60_000, tmp_path / "vast.tif"
    options = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True}
    with rasterio.open(
        path, "w", "GTiff", side, side, 3, "EPSG:32632", placed(side=side), "uint8", **options
    ) as raster:
        corner = (side - SIDE) // 2
        raster.write(marked(placed()).transpose(2, 0, 1), window=rasterio.windows.Window(corner, corner, SIDE, SIDE))
    tracemalloc.start()
    view = capture(path)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_spot(view)
    assert peak_bytes < 20e6


def test_threads_can_share_a_scene(plain):
    poses = [Pose(LAT, LON, 40 + step, 10 * step) for step in range(16)]
    with Scene.open(plain) as scene, ThreadPoolExecutor(4) as pool:
        camera = SimulatedCamera(scene)
        together = list(pool.map(lambda pose: camera.capture(pose, 0).image, poses))
        assert np.array_equal(together, [camera.capture(pose, 0).image for pose in poses])


def with_world_file(folder, name, world_name, transform, crs="EPSG:32632", encoding="utf-8", newline="\n"):
    cv2.imencode(name[name.index(".") :].lower(), marked(transform, crs)[..., ::-1])[1].tofile(folder / name)
    a, b, c, d, e, f = transform[:6]
    numbers = (a, d, b, e, c + (a + b) / 2, f + (d + e) / 2)
    (folder / world_name).write_bytes("".join(f"{number:.14f}{newline}" for number in numbers).encode(encoding))
    return folder / name


@pytest.mark.parametrize(
    ("name", "world_name", "encoding", "newline", "turn_deg"),
    [
        ("a.png", "a.pgw", "utf-8", "\n", 0),
        ("a.jpg", "a.jgw", "utf-8-sig", "\r\n", 0),
        ("A.JPEG", "A.JGW", "utf-8", "\r\n", 20),
        ("città 1.png", "città 1.wld", "utf-8-sig", "\n", 20),
        ("a.tif", "a.tfw", "utf-8-sig", "\n", 20),
    ],
)
def test_world_files(tmp_path, name, world_name, encoding, newline, turn_deg):
    path = with_world_file(tmp_path, name, world_name, placed(turn_deg=turn_deg), encoding=encoding, newline=newline)
    with pytest.raises(InputError, match="names no projection"):
        Scene.open(path)
    path.with_suffix(".prj").write_text(rasterio.crs.CRS.from_epsg(32632).to_wkt(version="WKT1_ESRI"), encoding)
    assert_spot(capture(path), within_px=0.6)


def test_a_world_file_in_degrees_needs_no_projection(tmp_path):
    transform = placed("EPSG:4326", pixel=(5e-6, -5e-6))
    assert_spot(capture(with_world_file(tmp_path, "a.png", "a.pgw", transform, "EPSG:4326")))


def test_a_geotiff_ignores_a_stale_world_file(plain):
    plain.with_suffix(".tfw").write_text("1\n0\n0\n-1\n5\n5\n")
    assert_spot(capture(plain))


def test_bad_files_get_one_line_that_names_the_cause(tmp_path):
    (tmp_path / "empty.tif").touch()
    (tmp_path / "notes.tif").write_text("not an image")
    cv2.imwrite(str(tmp_path / "photo.png"), marked(placed()))
    with_world_file(tmp_path, "short.png", "short.pgw", placed())
    (tmp_path / "short.pgw").write_text("1\n2\n")
    with_world_file(tmp_path, "lost.png", "lost.pgw", placed())
    (tmp_path / "lost.prj").write_text("somewhere")
    save(tmp_path / "site.tif", marked(placed()), placed(), 'LOCAL_CS["site grid",UNIT["metre",1]]')
    save(tmp_path / "space.tif", marked(placed()), placed(), "EPSG:4326")
    causes = {
        "absent.tif": "no such scene", "": "is a folder", "empty.tif": "not a readable image",
        "notes.tif": "not a readable image", "photo.png": "no coordinates", "short.png": "six readable numbers",
        "lost.png": "projection", "site.tif": "projection", "space.tif": "not on the Earth",
    }  # fmt: skip
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause) as refusal:
            Scene.open(tmp_path / name)
        assert str(tmp_path) in str(refusal.value) and "\n" not in str(refusal.value)
