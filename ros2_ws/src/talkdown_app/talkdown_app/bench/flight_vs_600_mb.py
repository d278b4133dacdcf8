"""The peak memory of `talkdown fly`, at its first run and later, over what a flight is allowed."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path

from talkdown.errors import FlightFault
from talkdown_app.bench.race import Lap, Side, Step, race, timed
from talkdown_app.bench.result import Options, Result
from talkdown_app.main import main

_ALLOWED_MB = 600
_TURNS = ("the red roof with a chimney, 200 m west", "turn left at the second intersection", "come home")
"""Between them they load every network, the dictionary and the street map."""


@contextmanager
def flying(folder: Path | None, cache: str) -> Iterator[Step]:
    os.environ["XDG_CACHE_HOME"] = cache

    def step(_: int) -> Lap:
        with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as said:
            lap = timed(main, ["fly", *_TURNS, "--no-answers", *(["--bundle", str(folder)] if folder else [])])
        if lap.output:
            raise FlightFault(said.getvalue().splitlines()[-1])
        return lap

    yield step


def measure(options: Options) -> Result:
    with tempfile.TemporaryDirectory(prefix="talkdown-") as cache:
        timings = [
            race(Side(name, partial(flying, options.bundle, cache), rounds=1, warm_up=0), turns=1)[0]
            for name in ("first run, which draws the town", "later run")
        ]
    peak_mb = max(timing.peak_mb or 0 for timing in timings)
    return Result(timings, peak_mb / _ALLOWED_MB or None)
