"""Image files that are damaged, vast or stored awkwardly."""

import struct
import zlib
from contextlib import closing

import cv2
import numpy as np
import pytest
import rasterio

from talkdown.errors import InputError
from talkdown_sim import mosaic, raster
from talkdown_sim.mosaic import Mosaic
from talkdown_sim.raster import Raster

SIDE = 512
PIXELS = cv2.resize(np.random.default_rng(0).integers(1, 256, (64, 64, 3), np.uint8), (SIDE, SIDE))
PLACE = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.3, 0, 5e5, 0, -0.3, 5e6)}
FORMS = {
    "strips": {},
    "one strip": {"compress": "lzw", "blockysize": SIDE},
    "deflate": {"compress": "deflate", "tiled": True},
    "bands": {"compress": "deflate", "interleave": "band"},
    "jpeg tiles": {"compress": "jpeg", "tiled": True, "photometric": "ycbcr"},
    "overviews": {"compress": "deflate", "tiled": True},
    "mask": {"compress": "deflate", "tiled": True},
    "cog": {"driver": "COG", "blocksize": 128},
    "png": {"driver": "PNG"},
    "jpeg": {"driver": "JPEG"},
}


def write(path, form):
    with rasterio.open(
        path, "w", **{"driver": "GTiff"} | FORMS[form], width=SIDE, height=SIDE, count=3, dtype="uint8", **PLACE
    ) as file:
        file.write(PIXELS.transpose(2, 0, 1))
        if form == "overviews":
            file.build_overviews([2, 4])
        if form == "mask":
            file.write_mask(PIXELS[..., 0] > 60)
    return path


def view(path, step=1, side=SIDE):
    with closing(Mosaic(Raster(path, "image"))) as image:
        return image.view(np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2], [0, 0, 1]]), side, side)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_cut_anywhere_is_refused_on_opening(tmp_path, form, capfd):
    path = write(tmp_path / "a.tif", form)
    whole = path.read_bytes()
    for length in 0, 7, 100, 300, *np.linspace(1000, len(whole) - 60, 12).astype(int):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"image .*a\.tif is .*damaged or cut short"):
            Raster(path, "image")
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("form", ["deflate", "bands", "jpeg tiles", "png", "jpeg"])
@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_damage_in_the_middle_is_named_when_it_is_met(tmp_path, form, filler, capfd):
    path = write(tmp_path / "a.tif", form)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size * 2 // 5)
        file.write(filler * 2000)
    with pytest.raises(InputError, match="damaged"):
        view(path)
    assert capfd.readouterr().err == ""


def test_a_jpeg_that_its_camera_padded_is_sound(tmp_path):
    path = write(tmp_path / "a.jpg", "jpeg")
    clean = view(path)
    path.write_bytes(path.read_bytes()[:-2] + bytes(8) + b"\xff\xd9" + bytes(500))
    assert np.array_equal(view(path), clean)


@pytest.mark.parametrize("form", ["strips", "one strip", "bands", "cog", "png"])
def test_however_it_is_stored_the_pixels_are_the_same(tmp_path, form, monkeypatch):
    monkeypatch.setattr(raster, "_GDAL_CACHE_BYTES", 200_000)  # so that these count as large
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    path = write(tmp_path / "a.tif", form)
    assert np.array_equal(view(path), PIXELS)
    assert not list(tmp_path.glob("talkdown-*"))


@pytest.mark.parametrize("step", [2, 4, 8, 16])
def test_a_shrunken_view_is_the_average(tmp_path, step):
    expected = cv2.resize(PIXELS, (SIDE // step,) * 2, interpolation=cv2.INTER_AREA)
    assert np.abs(view(write(tmp_path / "a.tif", "deflate"), step, SIDE // step) - expected.astype(int)).max() <= 1


def sparse(path, side, **options):
    options = {
        "tiled": True,
        "blockxsize": 4096,
        "blockysize": 4096,
        "sparse_ok": True,
        "compress": "deflate",
    } | options
    rasterio.open(path, "w", "GTiff", side, side, 3, dtype="uint8", **PLACE, **options).close()
    return path


def test_a_view_in_pieces_has_no_seams(tmp_path, monkeypatch):
    monkeypatch.setattr(mosaic, "_PIECE_PX", 200)
    assert np.array_equal(view(write(tmp_path / "a.tif", "strips")), PIXELS)


def test_bombs_are_refused_from_their_headers(tmp_path):
    png = write(tmp_path / "a.png", "png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    causes = {
        tmp_path / "a.png": "30,000 x 30,000 pixels, and the limit for a file without tiles is 500 megapixels",
        sparse(tmp_path / "wide.tif", 1_000_001): "the limit is 1,000,000 a side",
        sparse(tmp_path / "tile.tif", 20_000, blockxsize=16_384, blockysize=16_384): "limit of 128 MB",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            Raster(path, "image")


def test_blocks_that_a_sparse_file_leaves_out_are_no_damage(tmp_path):
    assert not view(sparse(tmp_path / "empty.tif", 600, blockxsize=256, blockysize=256)).any()


def test_a_view_that_would_take_minutes_asks_for_overviews(tmp_path):
    with pytest.raises(InputError, match=r"over 4,000 megapixels in one view.*overviews"):
        view(sparse(tmp_path / "fine.tif", 100_000), step=200)
