"""What a node says of itself on `/diagnostics`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue


@dataclass(frozen=True)
class Health:
    problem: str | None = None
    """What keeps the node from doing its job."""
    warning: str | None = None
    values: Mapping[str, object] = field(default_factory=dict)


@dataclass
class Input:
    """A topic that should keep coming."""

    topic: str
    silent_after_s: float
    heard_s: float = field(default_factory=time.monotonic)

    def hear(self) -> None:
        self.heard_s = time.monotonic()

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.heard_s


def diagnose(health: Health, inputs: list[Input]) -> DiagnosticStatus:
    silent = [each for each in inputs if each.age_s > each.silent_after_s]
    problems = [f"Nothing has come on {each.topic} for {each.age_s:.0f} s." for each in silent]
    problems += [health.problem] if health.problem else []
    level = DiagnosticStatus.ERROR if problems else DiagnosticStatus.WARN if health.warning else DiagnosticStatus.OK
    values = {**health.values, **{f"{each.topic} age_s": round(each.age_s, 2) for each in inputs}}
    return DiagnosticStatus(
        level=level,
        message=" ".join(problems) or health.warning or "OK",
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
