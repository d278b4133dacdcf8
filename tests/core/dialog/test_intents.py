import pytest

from talkdown.dialog.intents import ExactMove, Step
from talkdown.frames import LocalFrame, Pose

START = Pose(37.5, 141.0, height_m=60, heading_deg=90)


@pytest.mark.parametrize(
    ("steps", "east_north_height_heading"),
    [
        ([Step(80, 0)], (0, 80, 60, 90)),
        ([Step(100, 60, from_nose=True)], (50, -86.6, 60, 90)),
        ([Step(turn_deg=-135)], (0, 0, 60, 315)),
        ([Step(to_heading_deg=180), Step(50, from_nose=True)], (0, -50, 60, 180)),
        ([Step(to_height_m=40), Step(climb_m=5), Step(30, 270)], (-30, 0, 45, 90)),
    ],
)
def test_where_a_move_ends(steps, east_north_height_heading):
    waypoints = ExactMove(tuple(steps)).waypoints(START)
    end = waypoints[-1]
    en = LocalFrame(START.lat, START.lon).to_en(end.lat, end.lon)
    assert len(waypoints) == len(steps)
    assert (*en, end.height_m, end.heading_deg) == pytest.approx(east_north_height_heading, abs=0.01)
