"""What a session admits, and what it keeps."""

import gc
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from flying import START
from sights import sight

from talkdown import limits
from talkdown.autopilot import Link
from talkdown.clock import SimulatedClock
from talkdown.flight import rate
from talkdown.flight.helm import LocalHelm
from talkdown.flight.result import Outcome
from talkdown.flight.session import LocalSession
from talkdown.guard import Cause, Guard
from talkdown_sim.vehicle import Vehicle

VIEW_BYTES = 100_000


class Describer:
    def describe(self, state):
        return "I see a roof.", replace(sight(state.pose), lines=np.ones(VIEW_BYTES, np.uint8))


@pytest.fixture
def now(monkeypatch):
    clock = SimpleNamespace(s=0.0)
    monkeypatch.setattr(rate, "time", SimpleNamespace(monotonic=lambda: clock.s))
    return clock


@pytest.fixture
def session(now):
    clock = SimulatedClock()
    helm = LocalHelm(Guard(Link(Vehicle(clock, START).connect(), clock)))
    helm.connect()
    return LocalSession(helm, Describer(), "none")


@pytest.mark.parametrize("stop", ["stop", "STOP!", "stop, there is a tree"])
def test_a_flood_is_refused_and_a_stop_within_it_is_not(session, stop):
    move = session.begin("300 m north")
    replies = [session.say("where are you?") for _ in range(200)]
    assert [reply.outcome for reply in replies].count(Outcome.HOLDING) == limits.MAX_TURNS_PER_S
    assert replies[-1].outcome is Outcome.REFUSED and f"{limits.MAX_TURNS_PER_S} a second" in replies[-1].message
    assert session.report()["outcome"] == "refused" and len(session.turns) == limits.MAX_TURNS_PER_S + 1
    assert session.say(stop).message.startswith("Stopped") and move(None).cause is Cause.STOPPED


def test_a_refused_move_is_not_flown_and_turns_are_taken_again_a_second_later(session, now):
    first = session.begin("10 m north")
    for _ in range(limits.MAX_TURNS_PER_S):
        session.say("where are you?")
    assert session.say("50 m south") is rate.TOO_FAST
    now.s += 1
    assert session.say("where are you?").outcome is Outcome.HOLDING
    assert "10 m north of home" in first(None).message


def test_a_script_that_waits_for_each_reply_is_never_too_fast(session):
    assert all(session.say("where are you?").outcome.done for _ in range(5 * limits.MAX_TURNS_PER_S))


def test_a_look_leaves_little_behind(session):
    session.say("what do you see?")
    tracemalloc.start()
    for _ in range(10):
        session.say("what do you see?")
    gc.collect()
    kept_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept_bytes < VIEW_BYTES and len(session.turns[-1][1].seen) == 1
