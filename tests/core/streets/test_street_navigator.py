"""Directions on a small grid, with the default bundle."""

import random
from dataclasses import replace

import numpy as np
import pytest
from flying import HOME, START
from street_maps import AVENUES, BANK_EN, PLACES, STREETS, write_map

from talkdown.errors import InputError
from talkdown.inference.bundle import Bundle
from talkdown.navigation.decision import Action
from talkdown.streets.legs import leg_ends, leg_words
from talkdown.streets.maps import read_streets
from talkdown.streets.navigator import StreetNavigator

TO_THE_BANK = "go to the second light, turn left, and stop at the bank"


@pytest.fixture(scope="module")
def bundle():
    return Bundle.open(threads=1)


@pytest.fixture(scope="module")
def navigator(bundle, tmp_path_factory):
    return StreetNavigator(read_streets(write_map(tmp_path_factory.mktemp("map"))), bundle)


def corners(plan):
    assert plan.action is Action.MOVE, plan.message
    return np.array([HOME.to_en(waypoint.lat, waypoint.lon) for waypoint in plan.waypoints])


@pytest.mark.parametrize(
    ("text", "goal_en"),
    [
        (TO_THE_BANK, BANK_EN),
        ("GO TO THE 2ND LIGHT; TURN LEFT; STOP AT NORDHAVEN SAVINGS", BANK_EN),
        ("go to the secnod light, turn left and stop at Nordhavn", BANK_EN),
        ("stop at the second light", (0, 220)),
        ("go two blocks and stop", (0, 130)),
        ("take the second right and stop at Cafe Mowe", (55, 130)),
        ("take the first left, then the second right, and stop at the next junction", (-200, 130)),
        ("turn right onto Amber St, left onto Dobelninkatu, and stop at the pharmacy", (100, 265)),
        ("follow Cedar Avenue to Denim Street", (0, 310)),
        ("at the end of the road turn right and stop at Elm Avenue", (200, 310)),
        ("turn around, turn left at the junction and stop at the next junction", (100, -50)),
        ("head south and turn right onto Zinc Street, then stop at Birch Avenue", (-100, -50)),
        ("turn left at the first light and stop after 150 m", (-150, 40)),
        ("take me to the pharmacy", (100, 265)),
    ],
)
def test_directions_end_at_their_goal(navigator, text, goal_en):
    assert np.hypot(*(corners(navigator.plan(text, START))[-1] - goal_en)) < 15


def test_a_route_is_one_leg_for_each_street_at_the_height_of_the_start(navigator):
    plan = navigator.plan(TO_THE_BANK, START)
    assert len(plan.waypoints) == 2
    assert corners(plan)[0] == pytest.approx((0, 220), abs=0.5)
    assert [round(waypoint.heading_deg) % 360 for waypoint in plan.waypoints] == [0, 270]
    assert {waypoint.height_m for waypoint in plan.waypoints} == {START.height_m}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("go to the fifth light and turn left", "5 lights"),
        ("take the seventh left", "7 left turns"),
        ("go to the second light, turn left, and stop at the zoo", 'no "zoo"'),
        ("go to the second light, turn left, and stop at Gringotts", 'no "gringotts"'),
        ("turn left onto Diagon Street and stop at the bank", 'no street called "diagon street"'),
        ("turn left onto Amber Street and stop at the bank", ""),
        ("go to the first light, turn right, and stop at the bank", ""),
        ("go straight", "names no turn"),
        ("fly at 10 knots", "names no turn"),
    ],
)
def test_directions_that_fit_nothing_are_explained(navigator, text, cause):
    plan = navigator.plan(text, START)
    assert plan.action is Action.NOT_FOUND and not plan.waypoints
    assert plan.message.startswith("No route: ") and cause in plan.message


def test_far_from_any_street_there_is_no_route(navigator):
    lat, lon = HOME.to_lat_lon([0, -400])
    assert "350 m away" in navigator.plan(TO_THE_BANK, replace(START, lat=lat, lon=lon)).message


@pytest.mark.parametrize("text", ["go to the bank", "go to the light, turn left, and stop at the bank"])
def test_one_way_streets_that_leave_the_goal_unreachable_give_an_explained_no_route(bundle, tmp_path, text):
    ways = [([(0, -50), (0, 220), (0, 300)], {}), ([(-150, 220), (0, 220)], {"oneway": "yes"})]
    graph = read_streets(write_map(tmp_path, ways=ways, lights=[(0, 220)], places=PLACES[:1]))
    plan = StreetNavigator(graph, bundle).plan(text, START)
    assert plan.action is Action.NOT_FOUND
    assert plan.message.startswith("No route: one-way streets")


def test_a_goal_on_streets_that_join_none_of_ours_is_explained(bundle, tmp_path):
    graph = read_streets(write_map(tmp_path, ways=[([(0, -50), (0, 90)], {}), ([(-150, 220), (0, 220)], {})]))
    assert "no street on the map leads" in StreetNavigator(graph, bundle).plan("go to the bank", START).message


def test_two_routes_that_fit_are_asked_about_and_the_answer_picks_one(navigator):
    across, text = replace(START, heading_deg=90.0), "go to the next junction and stop"
    assert navigator.plan(text, across, may_ask=False).action is Action.MOVE
    for answer, north_m in [("north", 40), ("the farther one", -50), ("the nearer route", 40)]:
        assert navigator.plan(text, across).message.startswith("Two routes fit.")
        assert navigator.plan("the purple one", across, answering=True).action is Action.ASK
        assert corners(navigator.plan(answer, across, answering=True))[-1] == pytest.approx((0, north_m), abs=11)
    navigator.plan(text, across)
    assert navigator.plan("neither", across, answering=True).action is Action.NOT_FOUND


def test_any_jumble_of_words_gives_a_plan_that_keeps_to_the_streets(navigator):
    rng = random.Random(0)
    words = [
        *TO_THE_BANK.split(),
        "right",
        "around",
        "north",
        "50 m",
        "3",
        "Coral Street",
        ".",
        "onto",
        "ß",
        "1/2",
        "½",
    ]
    for _ in range(60):
        plan = navigator.plan(" ".join(rng.choices(words, k=rng.randrange(14))), START)
        assert plan.message
        for east, north in corners(plan) if plan.waypoints else ():
            assert min(*(abs(east - at) for at in AVENUES.values()), *(abs(north - at) for at in STREETS.values())) < 1


@pytest.mark.parametrize("seed", range(5))
def test_repeated_and_jittery_points_leave_clean_legs(seed):
    rng = np.random.default_rng(seed)
    route = np.array([(0, north) for north in range(0, 100, 10)] + [(east, 100) for east in range(0, 61, 10)])
    route = np.repeat(route + rng.uniform(-1, 1, route.shape), rng.integers(1, 4, len(route)), axis=0)
    ends = leg_ends(np.zeros(2), route)
    assert ends == pytest.approx(np.array([(0, 0), (0, 100), (60, 100)]), abs=1)
    assert " m north, right " in leg_words(ends)


@pytest.mark.parametrize("seed", range(12))
def test_any_small_tangle_of_streets_gives_a_plan_or_a_reason(bundle, tmp_path, seed):
    rng = random.Random(seed)
    points = [(rng.randrange(-90, 91, 15), rng.randrange(-90, 91, 15)) for _ in range(rng.randint(3, 9))]
    ways = [(rng.choices(points, k=rng.randint(2, 5)), {"oneway": rng.choice(["yes", "no"])}) for _ in range(seed)]
    ring = [(0, 0), (0, 60), (30, 80), (50, 40), (0, 0)]
    path = write_map(tmp_path, ways=[(ring[: rng.choice([2, 5])], {}), *ways], lights=points[: seed % 3])
    navigator = StreetNavigator(read_streets(path), bundle)
    for text in (TO_THE_BANK, "turn around and stop after 30 m", "take the first right", "go to the cafe"):
        plan = navigator.plan(text, START)
        assert bool(plan.waypoints) == (plan.action is Action.MOVE)
        assert np.isfinite([list(vars(waypoint).values()) for waypoint in plan.waypoints]).all()


def test_a_map_with_no_block_is_bad_input(bundle, tmp_path):
    with pytest.raises(InputError, match="no street longer"):
        StreetNavigator(read_streets(write_map(tmp_path, ways=[([(0, 0), (0, 9)], {})])), bundle)
