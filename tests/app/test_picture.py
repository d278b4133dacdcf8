import math

import numpy as np
import pytest

from talkdown.errors import InputError
from talkdown.frames import LocalFrame, Pose
from talkdown.navigation.decision import Candidate
from talkdown.perception.observations import Detections
from talkdown_app.picture import CHOSEN_RGB, MAP_HEIGHT_PX, MAP_WIDTH_PX, TRACK_RGB, draw_flight

HERE = LocalFrame(-33.9, 151.2)


def track(*en, origin=HERE):
    return [(lat, lon, 60.0) for lat, lon in origin.to_lat_lon(en)]


def landmark(east_m, north_m, name="blue roof"):
    corners = HERE.to_lat_lon(np.array([[-10, -5], [10, -5], [10, 5], [-10, 5]]) + np.array([east_m, north_m]))
    return Candidate(name, *corners.mean(axis=0), tuple(map(tuple, corners)), 0.9)


def seen(from_en, *boxes, score=0.9):
    nothing = np.empty(0)
    boxes = np.array(boxes, np.float32).reshape(-1, 5)
    pose, scores = Pose(*HERE.to_lat_lon(from_en), 60, 77), np.full(len(boxes), score, np.float32)
    return Detections(pose, 0, nothing, 120, boxes, scores, ("building",) * len(boxes), nothing, nothing, nothing)


def where(mask):
    """(x, y) of the true pixels."""
    return np.argwhere(mask)[:, ::-1]


def painted(picture, rgb):
    return where((picture == rgb).all(axis=-1))


class HalfGreenScene:
    """Green east of a meridian 20 m from `HERE`, with no imagery west of it."""

    def render(self, origin, en_from_pixel, width, height):
        east_m = en_from_pixel[0, 0] * np.arange(width) + en_from_pixel[0, 2] + HERE.to_en(origin.lat, origin.lon)[0]
        image = np.zeros((height, width, 3), np.uint8)
        image[:, east_m > 20] = (0, 150, 0)
        return image


def test_north_is_up_and_the_landmark_lies_at_the_end_of_the_track():
    picture = draw_flight(None, track((0, 0), (100, 100)), [], landmark(100, 100), "")
    assert (picture.shape, picture.dtype) == ((MAP_HEIGHT_PX, MAP_WIDTH_PX, 3), np.uint8)
    line = painted(picture, TRACK_RGB)
    assert np.polyfit(*line.T, 1)[0] == pytest.approx(-1, abs=0.02)
    assert math.dist(painted(picture, CHOSEN_RGB).mean(axis=0), line[line[:, 0].argmax()]) < 50


def test_imagery_and_track_line_up():
    picture = draw_flight(HalfGreenScene(), track((-40, 0), (20, 0), (20, 60)), [], None, "")
    line = painted(picture, TRACK_RGB)
    northward_x = np.median(line[line[:, 1] < MAP_HEIGHT_PX / 2, 0])
    assert painted(picture, (0, 150, 0))[:, 0].min() == pytest.approx(northward_x, abs=3)
    assert picture[5, 5].all()


def test_a_box_is_drawn_once_on_its_ground_and_at_its_angle():
    hover = track((0, 0))
    bare = draw_flight(None, hover, [seen((0, 0)), seen((0, 0), (0, 30, 9, 9, 0), score=0.05)], None, "")
    assert np.array_equal(bare, draw_flight(None, hover, [], None, ""))
    first, again = seen((10, 0), (30, 20, 30, 2, math.pi / 6)), seen((0, 5), (40.3, 15, 30, 2, math.pi / 6), score=0.5)
    once = draw_flight(None, hover, [first], None, "")
    box = where((once != bare).any(axis=-1))
    assert box.mean(axis=0) == pytest.approx(np.array([499.5, 349.5]) + np.array([40, -20]) * 700 / 170, abs=1.5)
    assert np.polyfit(*box.T, 1)[0] == pytest.approx(-math.tan(math.pi / 6), abs=0.03)
    assert np.array_equal(draw_flight(None, hover, [again, first], None, ""), once)


def test_a_track_across_the_date_line_looks_like_any_other():
    across = draw_flight(None, track((-80, 0), (80, 9), origin=LocalFrame(-33.9, 180)), [], None, "")
    assert np.abs(across.astype(int) - draw_flight(None, track((-80, 0), (80, 9)), [], None, "")).mean() < 0.01


def band(caption):
    return draw_flight(None, track((0, 0)), [], None, caption)[MAP_HEIGHT_PX:]


def test_letters_beyond_ascii_have_glyphs_of_their_own():
    letters = "?éłжλשبकก\ue123"
    assert len({band(letter).tobytes() for letter in letters}) == len(letters)


@pytest.mark.parametrize(
    "caption",
    ["the roof " * 20_000, "W" * 500, "a\r\n" * 50, "<b>%s {0} $x$\0\x1b[31m \udcff 青い屋根 🚁"],
    ids=range(4),
)
def test_any_caption_stays_within_its_band(caption):
    ink = where(band(caption).min(axis=-1) > 128)
    assert ink[:, 0].min() >= 20 and ink[:, 0].max() <= MAP_WIDTH_PX - 20 and ink[:, 1].max() < 210


def test_a_flight_without_a_track_is_refused():
    with pytest.raises(InputError, match="no track"):
        draw_flight(None, [], [], None, "")
