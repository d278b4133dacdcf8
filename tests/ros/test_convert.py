import math
from dataclasses import asdict, replace
from itertools import product

import fake_models
import numpy as np
import pytest
from flying import HOME, START
from rclpy.serialization import deserialize_message, serialize_message
from talkdown_interfaces.action import Fly

from talkdown import guard
from talkdown.camera import Frame, Intrinsics
from talkdown.flight.result import Outcome, Shortfall, TurnResult, sketch
from talkdown.frames import Waypoint
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown_ros import convert, packing

WAYPOINT = Waypoint(np.float64(1.5), 2, np.float32(30), 90)
ROOF = Candidate("blue roof", 1, np.float32(2), ((1, 2), (3, 4), (5, 6), (7, 8)), np.float32(0.5))


def over_the_wire(kind, value):
    if kind.startswith("packed "):
        write, read = (getattr(packing, f"{verb}_{kind.split()[1]}") for verb in ("pack", "unpack"))
    else:
        write, read = (getattr(convert, f"{kind}_{way}_msg") for way in ("to", "from"))
    message = write(value)
    return read(deserialize_message(serialize_message(message), type(message)))


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("state", guard.FlightState(START, 1, 0, 2, HOME, True, 0, 3, "The pilot")),
        ("state", guard.FlightState(None, -math.inf, math.inf, 0, None, False, None, 0, None)),
        *[("order", order) for order in (guard.GoTo(WAYPOINT), guard.GoTo(WAYPOINT, 0), guard.TakeOff(30))],
        *[("order", kind()) for kind in (guard.Hold, guard.Land, guard.ComeHome, guard.ReturnAndLand, guard.Resume)],
        *product(
            ("decision", "packed decision"),
            (
                Decision(Action.MOVE, "Going.", WAYPOINT, ROOF, (replace(ROOF, name="pool", lat=9), ROOF)),
                Decision(Action.ASK, "Which?", candidates=(ROOF,)),
                Decision(Action.NOT_FOUND, "None."),
            ),
        ),
        *[("result", TurnResult(Outcome.FAILED, "é", cause, 2, ROOF)) for cause in (None, *guard.Cause, *Shortfall)],
    ],
)
def test_a_value_of_any_numeric_type_crosses_unchanged(kind, value):
    assert over_the_wire(kind, value) == value


@pytest.mark.parametrize("colour", [(0, 0, 255), (0, 99, 0)])
def test_perception_crosses_bit_for_bit_with_and_without_boxes(colour):
    image = np.zeros((30, 40, 3), np.uint8)
    image[3:9, 5:12] = colour
    frame = Frame(image, Intrinsics.from_field_of_view(40, 30, 90), START, 1.5)
    detections = fake_models.Detector(None).detect(frame)
    grid = fake_models.GridEncoder(None).encode(detections)
    for kind, value in {"frame": frame, "detections": detections, "grid": grid}.items():
        np.testing.assert_equal(asdict(over_the_wire(kind, value)), asdict(value))
    np.testing.assert_equal(asdict(over_the_wire("packed boxes", detections)), asdict(sketch(detections)))
    crossed = over_the_wire("packed observation", (detections, grid))
    np.testing.assert_equal(list(map(asdict, crossed)), [asdict(detections), asdict(grid)])


def test_each_way_to_end_has_its_own_error_code():
    names = ["NONE", *(cause.name for cause in (*guard.Cause, *Shortfall))]
    assert len({getattr(Fly.Result, name) for name in names}) == len(names)
