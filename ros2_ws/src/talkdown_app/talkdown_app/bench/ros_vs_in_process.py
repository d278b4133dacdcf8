"""From a camera frame to the MAVLink packet of its move: through the nodes, and in one process."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

from talkdown.autopilot.protocol import Place
from talkdown.errors import FlightFault
from talkdown_app.bench.frames import INSTRUCTION
from talkdown_app.bench.race import Lap, Side, Step, race
from talkdown_app.bench.result import Match, Options, Result
from talkdown_app.bench.tapped import Tapped, as_nodes, in_one_process, require_ros


@contextmanager
def searching(way: Callable[[Path | None], AbstractContextManager[Tapped]], folder: Path | None) -> Iterator[Step]:
    """A lap is the first decision of a search from home. Its output is the target that was sent."""

    def step(_: int) -> Lap:
        flight.session.say("come home")
        flight.frames_ns(), flight.packets()
        result = flight.session.say(INSTRUCTION, may_ask=False)
        if not result.moves:
            raise FlightFault(f"the search made no move: {result.message}")
        frame_ns, (sent_ns, move) = flight.frames_ns()[0], flight.repositions()[0]
        return Lap((sent_ns - frame_ns) / 1e9, Place(move.lat, move.lon, move.alt_amsl_m))

    with way(folder) as flight:
        yield step


def measure(options: Options) -> Result:
    require_ros()
    ways = {"frame to packet, nodes": as_nodes, "frame to packet, one process": in_one_process}
    sides = [Side(name, partial(searching, way, options.bundle), options.rounds(60)) for name, way in ways.items()]
    nodes, alone = race(*sides)
    error_m = max(map(Place.distance_m, nodes.outputs, alone.outputs))
    return Result([nodes, alone], nodes.p50_ms / alone.p50_ms, [Match("target sent, m", error_m, tolerance=0.01)])
