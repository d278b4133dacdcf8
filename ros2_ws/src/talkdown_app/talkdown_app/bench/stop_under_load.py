"""From "stop" to the brake's MAVLink packet while inference saturates the cores, against one decision."""

import math
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from talkdown.flight.promptness import give_way
from talkdown.flight.rehearsal import village_frame
from talkdown.flight.session import LocalSession
from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import Detector
from talkdown.repeating import repeating
from talkdown_app.bench.decision import deciding
from talkdown_app.bench.frames import INSTRUCTION
from talkdown_app.bench.race import Lap, Side, Step, race
from talkdown_app.bench.result import Options, Result
from talkdown_app.bench.tapped import Tapped, as_nodes, in_one_process, require_ros

_PAUSE_S = (0.01, 0.03)
"""Before each stop, so that stops fall on every part of a decision."""
_LOOK_PERIOD_S = 0.005


@contextmanager
def stopping_in_one_process(folder: Path | None) -> Iterator[Step]:
    """The flight's own navigator decides without a pause, in the same interpreter."""
    with in_one_process(folder) as flight:
        session = flight.session
        assert isinstance(session, LocalSession)
        state = session.state()

        def search() -> None:
            session.guide.instruct(INSTRUCTION, state, may_ask=False, answering=False)
            session.guide.decide(state)

        with repeating(0, search):
            yield partial(_stop, flight)


@contextmanager
def stopping_nodes(folder: Path | None) -> Iterator[Step]:
    """The graph's own perception always has a look waiting."""
    with as_nodes(folder) as flight:
        from std_msgs.msg import Float64

        from talkdown_ros.client import RosSession
        from talkdown_ros.names import LOOK

        assert isinstance(flight.session, RosSession)
        looks = flight.session.node.create_publisher(LOOK.type, LOOK.name, LOOK.qos)
        with repeating(_LOOK_PERIOD_S, lambda: looks.publish(Float64())):
            yield partial(_stop, flight)


def measure(options: Options) -> Result:
    require_ros()
    [decision] = race(Side("one decision, idle", partial(deciding, options.bundle), options.rounds(50), 5), turns=1)
    ways = {"stop to packet, nodes": stopping_nodes, "stop to packet, one process": stopping_in_one_process}
    with _second_detector(options.bundle):
        sides = [Side(name, partial(way, options.bundle), options.rounds(200), 5) for name, way in ways.items()]
        stops = [race(side, turns=1)[0] for side in sides]
    return Result([*stops, decision], max(stop.p99_ms for stop in stops) / decision.p50_ms)


@contextmanager
def _second_detector(folder: Path | None) -> Iterator[None]:
    """The flight's inference leaves a core free between its networks. This takes it, at the nodes' priority."""
    with ThreadPoolExecutor(1, initializer=give_way) as pool:
        detector, frame = pool.submit(lambda: Detector(Bundle.open(folder))).result(), village_frame()
        with repeating(0, lambda: pool.submit(detector.detect, frame).result()):
            yield


def _stop(flight: Tapped, index: int) -> Lap:
    """The word is due at a set time, so the wait for a core and for the interpreter counts too."""
    flight.packets()
    pause_s = random.Random(index).uniform(*_PAUSE_S)
    said_ns = time.time_ns() + round(pause_s * 1e9)
    time.sleep(pause_s)
    flight.session.say("stop")
    brakes_ns = [sent_ns for sent_ns, command in flight.repositions() if math.isnan(command.lat)]
    return Lap((brakes_ns[0] - said_ns) / 1e9 if brakes_ns else math.inf)
