"""Seeded flights in which the navigator proposes anything at all, over a bad link. HOSTILE_FLIGHTS sets how many."""

import math
import os
import random
from dataclasses import replace

import numpy as np
import pytest
import shapely

from talkdown.autopilot import commands
from talkdown.guard import ComeHome, GoTo, Status

FLIGHTS = int(os.environ.get("HOSTILE_FLIGHTS", "25"))
RANGE_M = 150
WILD = math.nan, math.inf, -math.inf, 0.0, -1.0, 1e300


def random_fence(chance):
    """Boxes as (keep_in, west, south, east, north), none of which forbids home."""
    boxes = [(True, *(sign * chance.uniform(30, 200) for sign in (-1, -1, 1, 1)))] * chance.randint(0, 1)
    for _ in range(chance.randint(0, 4)):
        west, south = chance.uniform(-100, 80), chance.uniform(-100, 80)
        bounds = west, south, west + chance.uniform(1, 80), south + chance.uniform(1, 80)
        if shapely.box(*bounds).distance(shapely.Point(0, 0)) > 1:
            boxes.append((False, *bounds))
    return boxes


def propose(flight, chance):
    """Returns an order, and whether its image is stale."""
    if chance.random() < 0.1:
        return ComeHome(), False
    reach_m = chance.choice([60, 160, 160, 5000])
    east, north = chance.uniform(-reach_m, reach_m), chance.uniform(-reach_m, reach_m)
    height_m = chance.choice([20, 120, chance.uniform(20, 120), chance.uniform(-20, 160)])
    waypoint = flight.to(east, north, height_m, chance.uniform(-1000, 1000)).waypoint
    if chance.random() < 0.15:
        waypoint = replace(waypoint, **{chance.choice(["lat", "lon", "height_m"]): chance.choice(WILD)})
    age_s = chance.choice([0] * 8 + [4, -50, math.nan])
    return GoTo(waypoint, flight.clock.now_s() - age_s), age_s != 0


def disturb(flight, chance):
    faults = flight.faults
    faults.loss, faults.duplication = chance.choice([0, 0, 0.1, 0.3]), chance.choice([0, 0.3])
    faults.delay_s = chance.choice([0, 0, 0, 0.5, 2])
    faults.silent, faults.deaf = chance.random() < 0.07, chance.random() < 0.07
    faults.rejected = {commands.BRAKE.id} if chance.random() < 0.05 else set()


@pytest.mark.parametrize("seed", range(FLIGHTS))
def test_the_drone_never_leaves_the_envelope(Flight, seed):
    chance = random.Random(seed)
    boxes = random_fence(chance)
    flight = Flight(zones=[Flight.box(*box) for box in boxes], max_range_m=RANGE_M)
    flight.vehicle.controller.geofence.zones = []  # the guard alone must hold
    flight.faults.chance, flight.faults.old_firmware = chance, chance.random() < 0.3
    guard = flight.guard

    for _ in range(30):
        disturb(flight, chance)
        epoch = guard.epoch
        if late := chance.random() < 0.15:
            guard.stop()
        order, stale = propose(flight, chance)
        ticket = guard.submit(order, epoch)
        assert not (ticket.active and (late or stale))
        flight.run(chance.choice([0, 0.5, 2, 8, 20]))

    vars(flight.faults).update(loss=0, delay_s=0, silent=False, deaf=False, rejected=set())
    flight.run(8)
    assert guard.state.takeover is None  # a bad link must not pass for a pilot
    assert flight.do(ComeHome()).status is Status.DONE

    allowed = shapely.Point(0, 0).buffer(RANGE_M + 0.1, quad_segs=64)
    for keep_in, *bounds in boxes:
        allowed = allowed & shapely.box(*bounds) if keep_in else allowed - shapely.box(*bounds)
    track = np.array(flight.track)
    assert allowed.covers(shapely.multipoints(track[:, :2]).union(shapely.LineString(track[:, :2])))
    assert 19.9 <= track[:, 2].min() <= track[:, 2].max() <= 120.1
    moves = np.array([command[-3:] for command in flight.vehicle.commands if not math.isnan(command.lat)])
    assert allowed.covers(shapely.multipoints(flight.home.to_en(moves[:, 0], moves[:, 1])))
    assert 510 <= moves[:, 2].min() <= moves[:, 2].max() <= 610


@pytest.mark.parametrize("seed", range(FLIGHTS))
def test_nothing_is_sent_once_a_takeover_shows(flight, seed):
    chance = random.Random(seed)
    flight.faults.chance = chance
    for _ in range(chance.randint(0, 5)):
        disturb(flight, chance)
        flight.begin(propose(flight, chance)[0])
        flight.run(chance.choice([0, 0.5, 5]))
    flight.vehicle.take_over()
    piloted = flight.vehicle.mode
    while not flight.guard.state.takeover:
        disturb(flight, chance)
        flight.begin(propose(flight, chance)[0])
        flight.run(0.5)

    flight.run(2.5)  # for what was already on its way
    sent = len(flight.vehicle.commands)
    flight.faults.battery_percent = 10
    for _ in range(10):
        disturb(flight, chance)
        flight.guard.stop()
        flight.begin(propose(flight, chance)[0])
        flight.run(2)
    assert len(flight.vehicle.commands) == sent
    assert flight.vehicle.mode is piloted
