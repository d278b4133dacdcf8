"""One decision of the bundle, from a camera frame to a waypoint, stage by stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from talkdown.inference.bundle import Bundle
from talkdown_app.bench.frames import INSTRUCTION, town_frame
from talkdown_app.bench.race import Side, Step, Timing, race
from talkdown_app.bench.result import Options, Result
from talkdown_app.bench.whole_decision import decider
from talkdown_sim.start import open_scene


def measure(options: Options) -> Result:
    [whole] = race(Side("whole decision", partial(deciding, options.bundle), options.rounds(200), 10), turns=1)
    stages_s = [decided.stages_s for decided in whole.outputs]
    return Result([whole, *(Timing(stage, [lap[stage] for lap in stages_s]) for stage in stages_s[0])])


@contextmanager
def deciding(folder: Path | None) -> Iterator[Step]:
    with over_the_town(Bundle.open(folder)) as step:
        yield step


@contextmanager
def over_the_town(bundle: Bundle) -> Iterator[Step]:
    decide = decider(bundle, INSTRUCTION)
    with open_scene(None) as town:
        yield lambda index: decide(town_frame(town, index))
