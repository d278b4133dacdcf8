import numpy as np
import pytest
from sights import ORIGIN, VOCABULARY, pose_at, sight

from talkdown.navigation.memory import Memory
from talkdown.navigation.places import CELLS_EN, FIRST_LANDMARK, IMPOSSIBLE, Outset, places_of

OUTSET = Outset(100, 0, np.zeros((0, 2)), np.zeros(2))


def remember(*sights):
    memory = Memory(ORIGIN, VOCABULARY)
    for each in sights:
        memory.add(each)
    return memory


def test_a_landmark_seen_twice_is_one_and_what_was_passed_is_kept():
    memory = remember(
        sight(pose_at(), (50, 10, 20, 10, "building"), (-80, 0, 9, 9, "tank")),
        sight(pose_at(90, 0, heading_deg=130), (51, 10, 20, 10, "building"), (120, 5, 9, 9, "water")),
    )
    assert memory.boxes[:, :2] == pytest.approx(np.array([[50, 10], [-80, 0], [120, 5]]), abs=1.1)


def test_a_landmark_cut_by_the_frame_grows_when_seen_whole():
    memory = remember(sight(pose_at(), (90, 0, 20, 18, "field")), sight(pose_at(100), (110, 0, 60, 18, "field")))
    assert memory.boxes[:, :3] == pytest.approx(np.array([[110, 0, 60]]), abs=0.1)
    assert not memory.cut[0]


def test_a_car_is_not_merged_with_its_car_park():
    memory = remember(sight(pose_at(), (0, 0, 40, 30, "parking-lot")), sight(pose_at(), (1, 1, 4, 2, "vehicle")))
    assert len(memory.boxes) == 2


def test_a_frame_from_far_away_leaves_no_mark():
    memory = remember(sight(pose_at(900), (900, 0, 9, 9, "tank")), sight(pose_at(0, -640)))
    assert not memory.seen.any()
    assert len(memory.boxes) == 0


def test_only_unseen_cells_can_hold_the_goal():
    prior = places_of(remember(sight(pose_at())), OUTSET).prior[1:FIRST_LANDMARK]
    reach = np.abs(CELLS_EN).max(1)
    assert (prior[reach < 60] == IMPOSSIBLE).all()
    assert prior[reach > 130] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("heading_deg", "way"), [(0, (0, 1)), (90, (1, 0)), (225, (-0.707, -0.707))])
def test_a_river_across_the_nose_is_crossed_only_by_going_that_way(heading_deg, way):
    river = VOCABULARY.lines.index("river")
    lines = np.zeros((len(VOCABULARY.lines), 112, 112), np.uint8)
    lines[river, 26:30] = 255  # 50 m ahead
    things = [(*np.multiply(way, metres), 6, 6, "building") for metres in (65, 30, -65)]
    places = places_of(remember(sight(pose_at(heading_deg=heading_deg), *things, lines=lines)), OUTSET)
    beyond, short, behind = places.surroundings[len(CELLS_EN) : len(CELLS_EN) + 3, river]
    assert (beyond[2], short[2], behind[2]) == (1, 0, 0)
    assert beyond[4:] @ way < -0.4 < 0.4 < short[4:] @ way
