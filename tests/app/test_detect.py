import math

import cv2
import evaluating
import numpy as np
import PIL.ExifTags
import PIL.Image
import PIL.ImageOps
import pytest
import rasterio
import shapely

from talkdown.perception import detector
from talkdown.perception.boxes import corners
from talkdown_training.survey.images import open_image


class RedFinder:
    input_px, finest_gsd_m, classes = 448, 0.3, ("building",)

    def __init__(self, bundle):
        pass

    def find(self, square, gsd_m):
        assert square.shape == (448, 448, 3)
        assert 0.3 <= gsd_m <= 0.6
        red = cv2.inRange(square, (170, 0, 0), (255, 90, 90))
        boxes = []
        for outline in cv2.findContours(red, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            (x, y), (a, b), angle = cv2.minAreaRect(outline)
            boxes.append([x + 0.5, y + 0.5, max(a, b) + 1, min(a, b) + 1, math.radians(angle + 90 * (a < b))])
        boxes = np.array(boxes).reshape(-1, 5)
        # Smaller is surer, so that a box cut by a tile's edge would beat the whole one.
        return detector.Found(boxes, 1 - boxes[:, 2] / 1000, boxes, None, None)

    def labels(self, features):
        return ("building",) * len(features)


@pytest.fixture
def detect(monkeypatch, capsys, tmp_path):
    talkdown = evaluating.command(monkeypatch, capsys)
    monkeypatch.setattr(detector, "Detector", RedFinder)
    monkeypatch.setattr("talkdown.inference.bundle.Bundle", evaluating.Bundle)
    monkeypatch.chdir(tmp_path)
    return lambda *args: talkdown("detect", "--out", "out", *args)


def paint(width, height, boxes=((50, 40, 40, 20, 0.4),)):
    pixels = np.full((height, width, 3), (90, 130, 80), np.uint8)
    for outline in corners(np.array(boxes, float)):
        cv2.fillConvexPoly(pixels, np.rint((outline - 0.5) * 16).astype(np.int32), (255, 0, 0), shift=4)
    return PIL.Image.fromarray(pixels)


def assert_found(path, boxes):
    rows = [line.split() for line in path.read_text().splitlines()]
    found = shapely.polygons(np.array([row[:8] for row in rows], float).reshape(-1, 4, 2))
    truth = shapely.polygons(corners(np.array(boxes, float)))[:, None]
    ious = shapely.area(shapely.intersection(truth, found)) / shapely.area(shapely.union(truth, found))
    assert len(found) == len(boxes)
    assert ious.max(axis=1).min() > 0.75
    assert shapely.is_ccw(shapely.get_exterior_ring(found)).all(), "clockwise, with y down"
    assert all(row[8] == "building" and 0 < float(row[9]) <= 1 for row in rows)


@pytest.mark.parametrize(("seed", "gsd_m"), [(0, 0.3), (1, 0.3), (2, 0.2), (3, 0.5), (4, 0.7)])
def test_each_landmark_is_found_once_wherever_the_tiles_meet(detect, tmp_path, seed, gsd_m):
    rng = np.random.default_rng(seed)
    boxes = [
        (x + rng.uniform(-20, 20), y + rng.uniform(-20, 20), rng.uniform(40, 100), 30, rng.uniform(0, 3))
        for x in range(80, 1320, 150)
        for y in range(80, 900, 150)
    ]
    paint(1400 + 37 * seed, 950, boxes).save("big.png", compress_level=1)
    assert detect("big.png", "--gsd", gsd_m)[0] == 0
    assert_found(tmp_path / "out/big.txt", boxes)


def test_a_georeference_in_degrees_gives_each_axis_its_scale(detect, tmp_path):
    boxes = [(300, 100, 120, 40, 0)]
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(4e-6, 0, 10, 0, -4e-6, 60)}
    with rasterio.open("deep.tif", "w", width=500, height=200, count=3, dtype="uint16", **place) as raster:
        raster.write(np.asarray(paint(500, 200, boxes), np.uint16).transpose(2, 0, 1) * 8)
    assert "0.446 m a pixel (its georeference)" in detect("deep.tif")[1]
    assert_found(tmp_path / "out/deep.txt", boxes)
    assert "0.3 m a pixel (--gsd)" in detect("deep.tif", "--gsd", 0.3, "--overwrite")[1]


def test_a_drone_photo_gives_its_own_scale(detect, shared):
    photo = min((shared / "imagery/photos/brighton_beach").glob("*.[jJ][pP][gG]"))
    assert "0.0538 m a pixel (its height and focal length)" in detect(photo)[1]


@pytest.mark.parametrize(
    ("mode", "suffix"), [("RGBA", "png"), ("P", "PNG"), ("CMYK", "JPG"), ("CMYK", "TIFF"), ("RGB", "bmp")]
)
def test_other_pixel_formats(detect, tmp_path, mode, suffix):
    paint(100, 80).convert(mode).save(f"é [1].{suffix}")
    assert "the default" in detect(f"é [1].{suffix}")[1]
    assert_found(tmp_path / "out/é [1].txt", [(50, 40, 40, 20, 0.4)])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_read_as_a_viewer_shows_it(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = orientation
    paint(100, 80, [(30, 20, 40, 20, 0.4)]).save(tmp_path / "a.jpg", exif=exif, subsampling=0)
    shown = PIL.ImageOps.exif_transpose(PIL.Image.open(tmp_path / "a.jpg"))
    with open_image(tmp_path / "a.jpg") as image:
        assert tuple(image.size) == shown.size
        assert np.abs(image.read((0, 0), (1, 1), *shown.size) - np.asarray(shown, int)).mean() < 1


def test_an_image_that_would_take_hours_is_refused(detect):
    paint(4000, 4000).convert("P").save("county.png", compress_level=1)
    status, _, err = detect("county.png", "--gsd", 5)
    assert status == 2 and "1,111 megapixels at the detector's 0.6 m, and the limit is 1,000" in err


def test_images_with_one_stem_each_get_a_file_and_reruns_work(detect, tmp_path):
    (tmp_path / "b").mkdir()
    names = ["x.png", "x.jpg", "b/x.png", "dot.png"]
    for name in names:
        paint(*(1, 1) if name == "dot.png" else (100, 80)).save(name)
    assert detect(*names, "--pictures")[0] == detect(*names, "--pictures", "--overwrite")[0] == 0
    assert {path.stem for path in (tmp_path / "out").glob("*.txt")} == {"x.png", "x.jpg", "x.png-2", "dot"}
    assert (tmp_path / "out/dot.txt").read_text() == ""
    assert PIL.Image.open("out/x.png.detections.jpg").size == (100, 80)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["gone.png"], "no such image"),
        (["out"], "is a folder"),
        (["out/truth.txt"], "not a readable image"),
        (["cut.png"], "cut.png is damaged"),
        (["--gsd", "nan"], "it must be"),
        (["--gsd", "30"], "it must be"),
        (["truth.png"], "out/truth.txt exists"),
        (["--pictures"], "out/a.detections.jpg exists"),
        (["out/a.detections.jpg", "--pictures"], "is an input"),
    ],
)
def test_bad_input_changes_nothing(detect, tmp_path, args, cause):
    (tmp_path / "out").mkdir()
    for name in ("a.png", "truth.png", "out/a.detections.jpg"):
        paint(100, 80).save(name)
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:200])
    (tmp_path / "out/truth.txt").write_text("1.0 1.0 9.0 1.0 9.0 9.0 1.0 9.0 plane 0\n")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    status, out, err = detect("a.png", *args)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_world_file_gives_the_scale_and_moves_no_box(detect, tmp_path):
    paint(100, 80).save("placed.png")
    (tmp_path / "placed.pgw").write_text("0.5\n0\n0\n-0.5\n500000\n4000000\n")
    assert "0.5 m a pixel (its map's units" in detect("placed.png")[1]
    (tmp_path / "placed.prj").write_text("EPSG:32632")
    assert "0.5 m a pixel (its georeference)" in detect("placed.png", "--overwrite")[1]
    assert_found(tmp_path / "out/placed.txt", [(50, 40, 40, 20, 0.4)])


def test_masked_pixels_hold_no_landmarks(detect, tmp_path):
    image = paint(100, 80).convert("RGBA")
    image.putalpha(0)
    image.save("clear.png")
    assert ": 0 found" in detect("clear.png")[1]
