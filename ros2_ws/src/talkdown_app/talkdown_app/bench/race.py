"""Times rival ways of doing one job: each in a process of its own, in turns, so that drift hits them all."""

import multiprocessing
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from talkdown.errors import FlightFault

_SETTLE_S = 0.2
"""Thread pools spin for a while after their work, and would take a core from the next side."""
_CLOSE_S = 30


class Lap(NamedTuple):
    """What a step returns. It times itself, and so leaves out whatever only prepares or checks it."""

    seconds: float
    output: Any = None


Step = Callable[[int], Lap]
"""Takes the number of the round, which counts from 0 through warm-up and on."""


def timed(call: Callable[..., Any], *arguments: Any) -> Lap:
    start_s = time.perf_counter()
    output = call(*arguments)
    return Lap(time.perf_counter() - start_s, output)


@dataclass(frozen=True)
class Side:
    name: str
    open: Callable[[], AbstractContextManager[Step]]
    """Called in the side's process, so it must pickle: a function of a module, or a `partial` of one."""
    rounds: int
    warm_up: int = 3


@dataclass
class Timing:
    name: str
    seconds: list[float] = field(default_factory=list)
    outputs: list[Any] = field(default_factory=list)
    """Of each round after warm-up."""
    peak_mb: float | None = None
    """Resident memory, summed over the side's process and those that it started."""

    @property
    def p50_ms(self) -> float:
        return 1000 * float(np.percentile(self.seconds, 50))

    @property
    def p99_ms(self) -> float:
        return 1000 * float(np.percentile(self.seconds, 99))


def race(*sides: Side, turns: int = 5) -> list[Timing]:
    """Each side runs its rounds in `turns` stretches. Raises FlightFault if one fails."""
    timings = [Timing(side.name) for side in sides]
    with ExitStack() as stack:
        runners = [stack.enter_context(_runner(side)) for side in sides]
        for turn in range(turns):
            for side, run, timing in zip(sides, runners, timings, strict=True):
                time.sleep(_SETTLE_S)
                first, last = (side.warm_up + side.rounds * edge // turns for edge in (turn, turn + 1))
                laps, timing.peak_mb = run(range(first, last))
                timing.seconds += [lap.seconds for lap in laps]
                timing.outputs += [lap.output for lap in laps]
    return timings


@contextmanager
def _runner(side: Side) -> Iterator[Callable[[Sequence[int]], tuple[list[Lap], float | None]]]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(side, theirs))
    process.start()
    theirs.close()

    def run(rounds: Sequence[int]) -> tuple[list[Lap], float | None]:
        try:
            ours.send(rounds)
            reply = ours.recv()
        except (EOFError, OSError) as error:
            raise FlightFault(f"{side.name} ended early") from error
        if isinstance(reply, str):
            raise FlightFault(f"{side.name} failed: {reply}")
        return reply

    try:
        run(range(side.warm_up))
        yield run
    except BaseException:
        process.terminate()
        raise
    finally:
        ours.close()
        process.join(_CLOSE_S)
        process.kill()


def _serve(side: Side, pipe: Connection) -> None:
    os.dup2(2, 1)  # Libraries print, and standard output is for the results.
    signal.signal(signal.SIGINT, lambda *_: None)  # The parent answers Ctrl-C, by ending this process.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with suppress(BrokenPipeError):
        try:
            with side.open() as step, suppress(EOFError):
                while True:
                    pipe.send(([step(index) for index in pipe.recv()], _peak_mb()))
        except Exception as error:
            pipe.send(" ".join(f"{type(error).__name__}: {error}".split()))


def _peak_mb() -> float | None:
    """None except on Linux. `ru_maxrss` will not do: a process inherits its parent's."""
    peaks_kb: list[str] = []
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(OSError):
            peaks_kb += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return sum(map(int, peaks_kb)) * 1024 / 1e6 or None
