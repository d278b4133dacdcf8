"""One box is the same box in flight, in a DOTA file and inside the networks."""

import math

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from talkdown.perception.boxes import box_around, box_of_rectangle, corners
from talkdown_training.detector.dota import read_dota
from talkdown_training.survey.reports import write_dota
from talkdown_training.survey.tiles import Landmark

SEEDED = settings(derandomize=True, deadline=None, database=None)
PLACES, SIDES = st.floats(-100, 4000), st.floats(4, 300)
ANGLES_DEG = st.floats(-360, 360) | st.sampled_from(range(-180, 181, 45))
THREE_FOUR_FIVE = np.array([10, 20, 10, 5, math.atan2(3, 4)]), [[7.5, 15], [15.5, 21], [12.5, 25], [4.5, 19]]


def gap(outline, other):
    return shapely.hausdorff_distance(shapely.multipoints(outline), shapely.multipoints(other))


def test_a_box_that_points_right_and_down_is_written_clockwise_on_screen(tmp_path):
    write_dota(tmp_path / "a.txt", [Landmark(corners(THREE_FOUR_FIVE[0]), "ship", 0.5)])
    assert (tmp_path / "a.txt").read_text() == "7.5 15.0 15.5 21.0 12.5 25.0 4.5 19.0 ship 0.500\n"


@SEEDED
@given(PLACES, PLACES, SIDES, SIDES, ANGLES_DEG, st.permutations(range(4)))
def test_any_rectangle_gives_the_one_form_and_keeps_its_corners(x, y, first, second, angle_deg, order):
    drawn = shapely.affinity.rotate(
        shapely.box(x - first / 2, y - second / 2, x + first / 2, y + second / 2), angle_deg
    )
    outline = np.array(drawn.exterior.coords[:4])
    for box in box_of_rectangle((x, y), (first, second), angle_deg), box_around(outline[order], 1):
        assert box[2] >= box[3] and -math.pi / 2 <= box[4] <= math.pi / 2
        assert gap(corners(np.array(box)), outline) < 0.05


def test_boxes_come_back_from_a_dota_file(tmp_path):
    boxes = np.random.default_rng(0).uniform([0, 0, 40, 8, -1.5], [4000, 4000, 200, 30, 1.5], (200, 5))
    write_dota(tmp_path / "a.txt", [Landmark(outline, "ship", 0) for outline in corners(boxes)])
    (tmp_path / "a.txt").write_text((tmp_path / "a.txt").read_text().replace("ship 0.000", "ship 0"))
    (example,) = read_dota(tmp_path, [tmp_path / "a.png"])
    errors = np.abs([box_around(outline, 1) for outline in example.corners] - boxes)
    assert errors[:, :4].max() < 0.5 and errors[:, 4].max() < 0.02


def test_the_networks_boxes_have_the_same_corners():
    torch = pytest.importorskip("torch")
    from talkdown_models.detector import boxes as network

    boxes = np.vstack([THREE_FOUR_FIVE[0], np.random.default_rng(0).uniform(-4, 100, (200, 5))])
    directed = torch.tensor(np.column_stack([boxes[:, :4], np.cos(boxes[:, 4]), np.sin(boxes[:, 4])]))
    assert network.corners(directed)[0].numpy() == pytest.approx(np.array(THREE_FOUR_FIVE[1]))
    assert network.corners(directed).numpy() == pytest.approx(corners(boxes))
