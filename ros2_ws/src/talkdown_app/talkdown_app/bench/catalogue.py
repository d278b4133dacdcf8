"""The benchmarks, in the order in which they run, and their targets."""

from typing import NamedTuple


class Target(NamedTuple):
    bound: float
    at_most: bool = False

    def met_by(self, ratio: float) -> bool:
        return ratio <= self.bound if self.at_most else ratio >= self.bound

    def __str__(self) -> str:
        return f"at {'most' if self.at_most else 'least'} {self.bound:g}"


BENCHMARKS: dict[str, Target | None] = {
    "decision": None,
    "default_vs_paper": Target(20),
    "paper_exported_vs_eager": Target(2),
    "detector_vs_oriented_det": Target(4),
    "detector_vs_yolo": Target(0.5),
    "ros_vs_in_process": Target(1.25, at_most=True),
    "stop_under_load": Target(0.5, at_most=True),
    "views_vs_reference": Target(2),
    "flight_vs_600_mb": Target(1, at_most=True),
    "large_vs_small_scene": Target(1.2, at_most=True),
    "long_vs_short_flight": Target(1.2, at_most=True),
    "gpu": None,
}
