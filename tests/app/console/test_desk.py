"""The console's dialog, with the real guard and navigator."""

import random
import threading
from types import SimpleNamespace

import pytest
from consoles import WAIT_S, metres_from, scripted_session, until
from scripted import BIG_RED, SMALL_RED

from talkdown import limits
from talkdown.errors import FlightFault
from talkdown.flight import rate
from talkdown_app.console.desk import Desk
from talkdown_app.console.feed import LocalFeed
from talkdown_app.console.status import Board


class Console:
    def __init__(self, **options):
        self.session = scripted_session(**options)
        self.feed = LocalFeed(self.session, None, type("Bundle", (), {"backend": "onnxruntime-cpu"}))
        self.desk = Desk(self.session, self.feed.brake)
        self.board = Board(self.feed, self.desk, None)

    def say(self, *texts):
        for text in texts:
            self.desk.say(text)
            status = self.settle()
        return status

    def settle(self):
        until(lambda: not self.desk.busy)
        self.board.follow_track(self.session)
        return self.board.read()


@pytest.mark.parametrize(("choice", "roof"), [(0, BIG_RED), (1, SMALL_RED)])
def test_a_tap_flies_to_the_landmark_that_was_marked(choice, roof):
    console = Console()
    status = console.say("the red roof")
    assert status["question"]["choices"] == ["the larger one 50 m north-east", "the smaller one 54 m north-west"]
    mark = [each for each in status["marks"] if each["answer"]][choice]
    assert [sum(axis) / 4 for axis in zip(*mark["outline"], strict=True)] == pytest.approx(roof, abs=0.2)
    console.desk.answer(*mark["answer"])
    status = console.settle()
    assert metres_from(console.session, roof) < 2 and status["question"] is None
    assert status["track"][0] == [0, 0] and status["track"][-1] == pytest.approx(roof, abs=2)
    assert status["marks"][0]["chosen"] and status["vitals"]["decision_ms"] is not None


@pytest.mark.parametrize("between", ["stop", "climb 5 m", "the red roof instead"])
def test_a_tap_on_a_closed_question_moves_nothing(between):
    console = Console()
    question = console.say("the red roof")["question"]["id"]
    console.say(between)
    console.desk.answer(question, 0)
    assert console.settle()["lines"][-1]["text"] == "That question is no longer open."
    assert metres_from(console.session, (0, 0)) < 1


@pytest.mark.parametrize("between", ["what do you see?", "where are you?", "qwzx vbnm", "resume"])
def test_a_question_outlasts_what_the_dialog_lets_it_outlast(between):
    console = Console()
    console.desk.answer(console.say("the red roof", between)["question"]["id"], 1)
    console.settle()
    assert metres_from(console.session, SMALL_RED) < 2


def test_a_double_tap_answers_once():
    console = Console()
    question = console.say("the red roof")["question"]["id"]
    for _ in range(2):
        console.desk.answer(question, 1)
    console.settle()
    assert [text for text, _ in console.session.turns] == ["the red roof", "the second one"]


@pytest.mark.parametrize(("choice", "airborne"), [(0, False), (1, True)])
def test_a_real_drone_lands_only_after_a_tap_on_yes(choice, airborne):
    console = Console(real_vehicle=True)
    question = console.say("land")["question"]
    assert question["confirms"] and console.session.state().airborne
    console.desk.answer(question["id"], choice)
    assert console.settle()["drone"]["airborne"] is airborne


@pytest.mark.parametrize("stop", [Desk.stop, lambda desk: desk.say("Stop!")])
def test_a_stop_brakes_while_the_dialog_is_stuck_and_drops_what_waits(stop):
    console, stuck, freed = Console(speed=10.0), threading.Event(), threading.Event()
    console.desk.say("400 m north")
    assert until(lambda: console.board.read()["route"]) == [[0, 400]]
    begin = console.session.begin
    console.session.begin = lambda *args: (stuck.set(), freed.wait(WAIT_S)) and begin(*args)
    console.desk.say("where are you?")
    console.desk.say("100 m east")
    assert stuck.wait(WAIT_S)
    stop(console.desk)
    until(lambda: {"Braking.", "Stopped before the end."} <= {line.text for line in console.desk.lines})
    assert console.board.read()["route"] == []
    freed.set()
    status = console.settle()
    assert abs(status["drone"]["en"][0]) < 1 and status["drone"]["en"][1] < 390 and status["drone"]["speed_m_s"] < 0.5
    assert any(line["text"].startswith('Dropped "100 m east"') for line in status["lines"])


@pytest.mark.parametrize("seed", range(5))
def test_whatever_was_said_a_stop_leaves_the_drone_still_with_no_question(seed):
    console, words = Console(speed=200.0), ["300 m north", "the red roof", "yes", "stop", "resume", "come home"]
    for text in random.Random(seed).choices(words, k=8):
        console.desk.say(text)
    console.desk.stop()
    status = console.settle()
    assert status["drone"]["speed_m_s"] < 0.5 and status["route"] == [] and status["question"] is None


def test_closing_stops_the_move_and_takes_no_more():
    console = Console(speed=10.0)
    console.desk.say("400 m north")
    until(lambda: console.board.read()["route"])
    console.desk.close()
    console.desk.say("come home")
    assert not console.desk.busy and console.session.turns[-1][0] == "stop"
    assert metres_from(console.session, (0, 400)) > 10


def test_a_fault_ends_its_turn_and_is_told_once():
    def fail(*_):
        raise FlightFault("The bridge is gone.")

    console = Console()
    console.session.begin = console.session.take_notices = fail
    console.say("come home")
    for _ in range(3):
        console.desk.hear_notices()
    assert [line[1:] for line in console.desk.lines[1:]] == [
        (kind, "The bridge is gone.") for kind in ("failed", "notice")
    ]


def test_a_flood_of_turns_is_refused_and_does_not_queue(monkeypatch):
    monkeypatch.setattr(rate, "time", SimpleNamespace(monotonic=lambda: 0.0))
    console, released = Console(), threading.Event()
    console.desk._in_order.submit(released.wait, WAIT_S)
    for _ in range(limits.MAX_TURNS_PER_S + 11):
        console.desk.say("where are you?")
    assert [line.text for line in console.desk.lines].count(rate.TOO_FAST.message) == 10
    released.set()
    console.settle()
