"""Nodes killed under a vehicle that flies in real time, whether or not anybody watches it."""

import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from flying import BLUE_EN, HOME, START, miss_m, write_scene
from graphs import diagnosis, killing, operating, start, until

from talkdown.autopilot.protocol import Mode
from talkdown.clock import SimulatedClock
from talkdown.flight.result import Outcome
from talkdown.flight.settings import Settings
from talkdown.guard import Cause
from talkdown_ros.graph import graph
from talkdown_ros.remote import FORGOTTEN
from talkdown_sim.vehicle import Vehicle, serve

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


@contextmanager
def flight(name, **settings):
    namespace = f"/{name}_{os.getpid()}"
    with start(graph(Settings(**settings), namespace)) as runner, operating(runner, namespace) as session:
        yield runner, session


@pytest.fixture(scope="module")
def real(scene):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    vehicle, ended = Vehicle(SimulatedClock(), START), threading.Event()
    server = threading.Thread(target=serve, args=(vehicle, port, ended))
    server.start()
    try:
        with flight("real", scene=scene, autopilot=f"udpin:{port}") as (runner, session):
            yield runner, session, vehicle
    finally:
        ended.set()
        server.join()


def position_en(vehicle):
    return HOME.to_en(vehicle.pose.lat, vehicle.pose.lon)


def hovers(vehicle):
    before = position_en(vehicle)
    time.sleep(1)
    return np.hypot(*(position_en(vehicle) - before)) < 0.1


def test_a_search_stops_with_its_navigator(real):
    runner, session, vehicle = real
    with killing(runner, session, "navigator") as kill:
        result = session.begin("the blue roof")(kill)
    assert (result.outcome, result.message) == (Outcome.FAILED, FORGOTTEN)
    assert until(lambda: hovers(vehicle)) and np.hypot(*(position_en(vehicle) - BLUE_EN)) > 5


def test_a_search_holds_while_it_is_blind_and_an_exact_move_does_not(real):
    (runner, session, vehicle), name = real, "detector"
    assert session.say("come home").outcome is Outcome.ARRIVED
    finish = session.begin("the blue roof")
    until(lambda: session.state().distance_remaining_m > 10)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(finish, None)
        with killing(runner, session, name) as kill:
            kill()
            until(lambda: not session.state().distance_remaining_m)
            assert np.hypot(*(position_en(vehicle) - BLUE_EN)) > 3
        assert result.result().outcome is Outcome.ARRIVED and len(result.result().seen) == 3
    before = position_en(vehicle)
    with killing(runner, session, name) as kill:
        assert session.begin("60 m south")(kill).outcome is Outcome.ARRIVED
    assert position_en(vehicle) - before == pytest.approx((0, -60), abs=2)


@pytest.mark.parametrize("name", ["detector", "display"])
def test_a_turn_waits_for_a_node_that_keeps_nothing(real, name):
    runner, session, _ = real
    with killing(runner, session, name) as kill:
        kill()
        assert session.say("the blue roof").outcome is Outcome.ARRIVED


@pytest.mark.parametrize(("name", "way"), [("dialog", "north"), ("bridge", "south")])
def test_a_move_is_braked_when_its_node_is_killed(real, name, way):
    runner, session, vehicle = real
    before = position_en(vehicle)
    with killing(runner, session, name) as kill:
        result = session.begin(f"300 m {way}")(lambda progress: progress.distance_remaining_m > 290 or kill())
    assert result.outcome is Outcome.FAILED and name in result.message
    assert until(lambda: hovers(vehicle)) and np.hypot(*(position_en(vehicle) - before)) < 200
    assert session.say("5 m east").outcome is Outcome.ARRIVED


def test_a_move_is_braked_while_its_dialog_hangs(real):
    runner, session, vehicle = real
    dialog, before = runner.processes["dialog"], position_en(vehicle)
    finish = session.begin("300 m west")
    until(lambda: session.state().speed_m_s > 3)
    dialog.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(finish, None)
        try:
            until(lambda: hovers(vehicle))
        finally:
            dialog.send_signal(signal.SIGCONT)
        assert "Nobody was following" in result.result().message
    assert hovers(vehicle) and np.hypot(*(position_en(vehicle) - before)) < 200


def test_a_takeover_outlives_the_bridge(real):
    runner, session, vehicle = real
    vehicle.take_over()
    until(lambda: session.state().takeover)
    vehicle.take_over(Mode.HOLD)  # To a new bridge, this looks like a drone that is free to be flown.
    sent = len(vehicle.commands)
    with killing(runner, session, "bridge") as kill:
        kill()
    assert session.say("20 m north").cause is Cause.TAKEOVER and len(vehicle.commands) == sent
    assert session.say("resume").outcome.done and session.say("5 m north").outcome is Outcome.ARRIVED


def test_the_built_in_vehicle_comes_back_where_it_was_and_leaves_no_shared_memory(scene):
    with flight("lockstep", scene=scene, speed=20.0) as (runner, session):
        session.say("80 m east")
        held = [link.resolve() for link in Path(f"/proc/{runner.processes['sim_vehicle'].pid}/fd").iterdir()]
        segments = [path for path in held if path.match("/dev/shm/*_el") and "port" not in path.name]
        with killing(runner, session, "sim_vehicle") as kill:
            kill()
        assert session.say("20 m north").outcome is Outcome.ARRIVED and miss_m(session.report(), (80, 20)) < 1
        assert session.say("come home").outcome is Outcome.ARRIVED and miss_m(session.report(), (0, 0)) < 1
        with killing(runner, session, "sim_vehicle") as kill:
            result = session.begin("450 m west")(lambda progress: progress.distance_remaining_m > 400 or kill())
        diagnosis(session, "bridge", lambda status: status.level != DiagnosticStatus.ERROR)
        session.say("resume")
        assert (result.outcome is Outcome.ARRIVED) == (miss_m(session.report(), (-450, 0)) < 2)
        until(lambda: session.say("come home").outcome is Outcome.ARRIVED)
        assert segments and not any(path.exists() for path in segments)
