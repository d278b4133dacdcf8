"""What a benchmark is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from talkdown_app.bench.race import Timing


@dataclass(frozen=True)
class Options:
    bundle: Path | None = None
    """In place of the default bundle."""
    quick: bool = False

    def rounds(self, usual: int) -> int:
        return max(2, usual // 10) if self.quick else usual


@dataclass(frozen=True)
class Match:
    """How far a tuned path's outputs lie from the plain one's."""

    what: str
    """With its unit, such as "waypoint, m"."""
    error: float
    tolerance: float

    @property
    def holds(self) -> bool:
        """False for NaN too."""
        return bool(self.error <= self.tolerance)


@dataclass(frozen=True)
class Result:
    timings: Sequence[Timing]
    ratio: float | None = None
    matches: Sequence[Match] = ()
    """The ratio counts only if all of them hold."""
    faults: Sequence[str] = ()
    """Why any sides could not be timed."""


class Unavailable(Exception):
    """The benchmark cannot run here. The message says how to get what it lacks."""


def require(*modules: str, remedy: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        raise Unavailable(f"needs {', '.join(missing)}: {remedy}")
