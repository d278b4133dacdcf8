"""Whole conversations: the turn loop, the guard, the built-in vehicle and the real navigator."""

import math
import random

import pytest
import scripted
from scripted import BIG_RED, BLUE, FAR_RED, GREEN, POOL, SMALL_RED
from sights import ORIGIN, pose_at

from talkdown.autopilot import Link
from talkdown.clock import SimulatedClock
from talkdown.dialog import replies
from talkdown.flight.aerial import AerialGuide
from talkdown.flight.flight import Flight
from talkdown.flight.helm import LocalHelm
from talkdown.flight.result import Outcome
from talkdown.flight.warm_up import warm_all
from talkdown.guard import Cause, Envelope, Fence, Guard
from talkdown.guard.fence import Zone
from talkdown.inference.bundle import Bundle
from talkdown.inference.graph import Graph
from talkdown_sim.scene import Scene
from talkdown_sim.simulation import Simulation
from talkdown_sim.town import DEFAULT_START, builtin_town
from talkdown_sim.vehicle import Vehicle

QUESTION = "Do you mean the larger one 50 m north-east, or the smaller one 54 m north-west?"


class Drone:
    def __init__(self, height_m=100, **limits):
        clock = SimulatedClock()
        vehicle = Vehicle(clock, pose_at(height_m=height_m))
        self.helm = LocalHelm(Guard(Link(vehicle.connect(), clock), Envelope(**limits)))
        self.helm.connect()
        self.while_looking = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("talkdown.navigation.navigator.Network", scripted.Network)
            self.flight = Flight(self.helm, AerialGuide(scripted.BUNDLE, self._look, self.helm.guard.envelope))

    def _look(self, state):
        while self.while_looking:
            self.say(self.while_looking.pop())
        return scripted.look(state.pose, state.stamp_s)

    def say(self, *texts, **options):
        """Returns the last turn's result."""
        return [self.flight.say(text, **options) for text in texts][-1]

    def interrupt(self, text, words, **options):
        """Says `words` 15 m into the turn, and returns their result."""
        start_en, results = self.en, []

        def watch(_):
            if not results and math.dist(self.en, start_en) > 15:
                results.append(self.say(words, **options))

        self.say(text, on_progress=watch, **options)
        return results[0]

    @property
    def en(self):
        pose = self.helm.state.pose
        return ORIGIN.to_en(pose.lat, pose.lon)

    def is_over(self, en):
        return math.dist(self.en, en) < 2


def keep_out(en, radius_m):
    return Fence((Zone(False, (tuple(ORIGIN.to_lat_lon(en)),), radius_m),))


ANSWERS = {
    BIG_RED: ["the first one", "the larger one", "yes", "go ahead", "that's the one", "whichever"],
    SMALL_RED: ["the second", "2", "no, the other one", "not the big one"],
    FAR_RED: ["neither", "no", "none of them", "the southern one"],
    POOL: ["go to the pool", "never mind, go to the pool instead"],
}


@pytest.mark.parametrize(("answer", "goal"), [(text, goal) for goal, texts in ANSWERS.items() for text in texts])
def test_each_sort_of_answer(answer, goal):
    drone = Drone()
    assert drone.say("the red roof").message == QUESTION and drone.is_over((0, 0))
    assert drone.say(answer).outcome is Outcome.ARRIVED and drone.is_over(goal)


def test_a_question_outlasts_turns_that_order_nothing():
    drone = Drone()
    assert drone.say("the red roof", "what do you see?").message.startswith("I see ")
    assert drone.say("xqzt vbnm", "carry on").message == QUESTION
    assert drone.say("the smaller one").message == "Over the red roof, 54 m north-west of home."


@pytest.mark.parametrize("words", ["no, the other one", "not that roof", "that isn't the one", "different one"])
def test_rejections_go_through_the_look_alikes_and_then_say_that_none_is_left(words):
    drone = Drone()
    for text, goal in [("the red roof", BIG_RED), (words, SMALL_RED), (words, FAR_RED)]:
        assert drone.say(text, may_ask=False).outcome is Outcome.ARRIVED and drone.is_over(goal)
    assert drone.say(words).message == "I found nothing else that fits, and am holding here."
    assert drone.is_over(FAR_RED)


def test_the_other_one_is_the_other_of_those_offered():
    drone = Drone()
    drone.say("the red roof", "the smaller one")
    assert drone.say("no, the other one").message == "Over the red roof, 50 m north-east of home."


@pytest.mark.parametrize(("words", "goal"), [("not that roof", SMALL_RED), ("I meant the blue one", BLUE)])
def test_a_correction_in_flight(words, goal):
    drone = Drone()
    assert drone.interrupt("the red roof", words, may_ask=False).outcome is Outcome.ARRIVED and drone.is_over(goal)


def test_going_back():
    drone = Drone()
    drone.say("the red roof", "the smaller one", "the pool", "a bit further north")
    assert drone.is_over((60, -15))
    assert drone.say("no, go back to the pool").outcome is Outcome.ARRIVED and drone.is_over(POOL)
    assert drone.say("go back to the red one").outcome is Outcome.ARRIVED and drone.is_over(SMALL_RED)
    assert drone.say("600 m north", "go back to where you were").outcome is Outcome.ARRIVED and drone.is_over(POOL)


def test_the_one_just_passed_on_an_exact_move():
    drone = Drone()
    assert drone.say("110 m south", "the one you just passed").outcome is Outcome.ARRIVED and drone.is_over(FAR_RED)


@pytest.mark.parametrize(
    "words", ["no, the other one", "keep looking", "the bigger one", "the one you just passed", "go back"]
)
def test_a_correction_of_nothing_moves_nothing(words):
    drone = Drone()
    assert drone.say(words, may_ask=False).outcome is Outcome.REFUSED and drone.is_over((0, 0))


@pytest.mark.parametrize("between", ["come home", "20 m east"])
def test_a_search_that_is_over_cannot_be_corrected(between):
    drone = Drone()
    drone.say("the red roof", between, may_ask=False)
    before = drone.en
    for words in ("no, the other one", "I meant the blue one", "the bigger one"):
        assert drone.say(words, may_ask=False).message == replies.NOTHING_TO_CORRECT and drone.is_over(before)
    assert drone.say("the other red roof", may_ask=False).outcome is Outcome.ARRIVED
    assert not drone.is_over(BIG_RED)


@pytest.mark.parametrize("words", ["not that one", "too far"])
def test_a_correction_that_cannot_be_followed_still_stops_the_move(words):
    drone = Drone()
    assert drone.interrupt("200 m north", words).message.startswith("Stopped. ") and drone.en[1] < 50


def test_resume_after_a_stop_in_a_leg_or_a_decision():
    drone = Drone()
    drone.while_looking.append("stop")
    assert drone.say("the red roof").cause is Cause.STOPPED
    assert drone.say("yes").outcome is Outcome.HOLDING
    assert drone.say("resume").message == QUESTION
    assert drone.interrupt("the smaller one", "stop").outcome is Outcome.HOLDING and not drone.is_over(SMALL_RED)
    assert drone.say("resume").outcome is Outcome.ARRIVED and drone.is_over(SMALL_RED)


def test_a_search_keeps_under_the_ceiling():
    drone = Drone(50, max_height_m=80)
    assert drone.say("the green roof").outcome is Outcome.ARRIVED and drone.is_over(GREEN)
    assert max(height_m for *_, height_m in drone.helm.track.points()) == pytest.approx(80, abs=1)


@pytest.mark.parametrize("limits", [{"max_range_m": 100}, {"fence": keep_out(GREEN, 200)}])
def test_a_search_says_that_its_limits_ended_it(limits):
    result = Drone(**limits).say("the green roof")
    assert result.outcome is Outcome.NOT_FOUND and "within my limits" in result.message


def test_a_landmark_behind_the_fence_is_named_and_another_can_be_asked_for():
    drone = Drone(fence=keep_out(BIG_RED, 20))
    result = drone.say("the red roof", "the larger one")
    assert result.cause is Cause.FENCE and result.message.startswith("I cannot fly to the red roof. The fence")
    assert drone.say("the other one").outcome is Outcome.ARRIVED and drone.is_over(SMALL_RED)


def test_a_landmark_named_on_the_ground_is_not_flown_later():
    drone = Drone(0)
    assert drone.say("the blue roof").message == 'I am on the ground. Say "take off" first.'
    assert drone.say("take off", "resume", "the other one").outcome is Outcome.REFUSED and drone.is_over((0, 0))


@pytest.fixture(scope="module")
def bundle():
    return Bundle.open(threads=1)


def test_warming_up_runs_every_graph_that_a_flight_does(bundle, monkeypatch):
    ran, run = set(), Graph.__call__
    monkeypatch.setattr(Graph, "__call__", lambda graph, **inputs: ran.add(graph) or run(graph, **inputs))
    warm_all(bundle)
    warmed = set(ran)
    ran.clear()
    with Scene.open(builtin_town()) as scene:
        Simulation(scene, DEFAULT_START, bundle).say("the swimming pool")
    assert ran and ran <= warmed


@pytest.mark.parametrize("seed", range(2))
def test_with_the_shipped_networks_no_talk_fails_and_a_rejected_landmark_is_left(bundle, seed):
    words = ["the grey roof", "the red roof", "yes", "neither", "the one by the road", "I meant the blue one", "stop"]
    words += ["go back", "go back to the red one", "the one you just passed", "what do you see?", "come home"]
    with Scene.open(builtin_town()) as scene:
        simulation = Simulation(scene, DEFAULT_START, bundle)
        for text in ["the red roof", *random.Random(seed).choices(words, k=6)]:
            result = simulation.say(text)
            assert result.outcome is not Outcome.FAILED, (text, result.message)
            if result.outcome is Outcome.ARRIVED and (wrong := result.chosen):
                other = simulation.say("not that one").chosen
                assert other is None or (other.lat, other.lon) != (wrong.lat, wrong.lon)
