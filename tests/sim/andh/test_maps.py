import cv2
import numpy as np
import PIL.Image
import pytest
import tifffile

from talkdown.errors import InputError
from talkdown_app.bench.views_vs_reference import Survey, our_views, reference_views
from talkdown_sim.andh import views
from talkdown_sim.andh.maps import check_map

DEGREES_PER_PX = 3e-6
PIXELS = cv2.GaussianBlur(np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype=np.uint8), (3, 3), 0.7)
MOST_LEVELS = 2 if int(cv2.__version__[0]) >= 5 else 8  # OpenCV 4 rounds positions to 1/32 px.


def survey(path, stretch=1.003):
    """Views within the map, over each edge, and off it."""
    rng = np.random.default_rng(1)
    centres = rng.uniform(-0.3, 1.3, (20, 2)) * [-300, 400] * DEGREES_PER_PX
    seen = [views.square(centre, rng.uniform(20, 120), rng.uniform(0, 360)) for centre in centres]
    return Survey(path, stretch * DEGREES_PER_PX, seen)


@pytest.mark.parametrize("stretch", [0.9945, 0.9999, 1, 1.003, 1.022, 1.2, 2])
def test_views_are_those_of_the_whole_map_resized(tmp_path, stretch):
    tifffile.imwrite(tmp_path / "7.tif", PIXELS)
    ours, theirs = (np.array(see(survey(tmp_path / "7.tif", stretch)), int) for see in (our_views, reference_views))
    assert np.abs(ours - theirs).max() <= MOST_LEVELS
    assert 0.2 < (ours == 0).mean() < 0.8


@pytest.mark.parametrize(
    "write",
    [
        lambda path: tifffile.imwrite(path, PIXELS, rowsperstrip=7, byteorder=">"),
        lambda path: tifffile.imwrite(path, PIXELS, compression="zlib", tile=(64, 64)),
        lambda path: tifffile.imwrite(path, PIXELS, tile=(64, 64)),
        lambda path: tifffile.imwrite(path, PIXELS.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"),
        lambda path: PIL.Image.fromarray(PIXELS).convert("RGBA").save(path),
        lambda path: PIL.Image.fromarray(PIXELS).save(path, "PNG"),
    ],
)
def test_every_layout_gives_the_same_views(tmp_path, write):
    tifffile.imwrite(tmp_path / "plain.tif", PIXELS)
    write(tmp_path / "other.tif")
    check_map(tmp_path / "other.tif")
    assert np.array_equal(our_views(survey(tmp_path / "other.tif")), our_views(survey(tmp_path / "plain.tif")))


@pytest.mark.parametrize("layout", [{}, {"compression": "zlib", "tile": (64, 64)}])
def test_a_map_that_is_cut_short_is_named(tmp_path, layout):
    path = tmp_path / "7.tif"
    tifffile.imwrite(path, PIXELS, **layout)
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="cut short"):
        check_map(path)
    with pytest.raises(InputError, match="not a readable image"):
        our_views(survey(path))


def test_a_deep_map_is_refused_and_not_clipped_to_white(tmp_path):
    tifffile.imwrite(tmp_path / "7.tif", PIXELS[..., 0].astype(np.uint16) * 256)
    with pytest.raises(InputError, match="8 bits"):
        check_map(tmp_path / "7.tif")
