import numpy as np
import pytest

from talkdown_sim.andh import views
from talkdown_sim.andh.motion import Action, Flight
from talkdown_sim.andh.scoring import score
from talkdown_sim.andh.teacher import teach

START = np.array([50.0, 30.0])
VIEW = START + views.degrees([[-50, 50], [50, 50], [50, -50], [-50, -50]])


def flight(reach_m=5000):
    return Flight(VIEW, 0, START - views.degrees([reach_m] * 2), START + views.degrees([reach_m] * 2))


def test_a_move_is_measured_in_the_view_before_the_zoom():
    flown = flight()
    flown.move(Action(3, 0, 1))
    assert views.offset_en(START, views.centre(flown.view)) == pytest.approx([50, 0], abs=1e-3)
    assert (flown.heading_deg, views.side_m(flown.view), flown.moves_left) == (90, pytest.approx(400), 8)


def test_a_turn_that_would_leave_the_map_keeps_the_zoom_and_drops_the_advance():
    flown = flight(reach_m=70)
    flown.move(Action(0.1, 0.1, views.zoom_of(120)))
    assert views.centre(flown.view) == pytest.approx(START, abs=1e-9)
    assert (flown.heading_deg, views.side_m(flown.view)) == (0, pytest.approx(120))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("teacher_forcing", [False, True])
def test_the_teacher_reaches_any_goal_within_reach(seed, teacher_forcing):
    rng, flown = np.random.default_rng(seed), flight()
    path = np.array([VIEW, VIEW + views.degrees(rng.uniform(-250, 250, 2))])
    while flown.moves_left:
        flown.move(teach(flown.view, path, teacher_forcing=teacher_forcing)[0])
    assert score(np.array(flown.path), path).spl > 0.95
