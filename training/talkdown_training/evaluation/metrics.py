"""From result lines to figures. A figure is None where no case bears on it."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from tabulate import tabulate

from talkdown.flight.result import Outcome
from talkdown_training.evaluation.results import Result

Figures = dict[str, Any]


def mission_metrics(results: Sequence[Result]) -> Figures:
    """Shares are in percent. The overall figures, and under `kinds` the same for each kind."""
    kinds = dict.fromkeys(result["kind"] for result in results if result["kind"])
    by_kind = {kind: _mission_figures([result for result in results if result["kind"] == kind]) for kind in kinds}
    return _mission_figures(results) | {"kinds": by_kind}


def andh_metrics(results: Sequence[Result]) -> Figures:
    """All but the counts and `gp`, which is in benchmark metres, are in percent."""
    return {
        "episodes": len(results),
        "scored": sum(result["success"] is not None for result in results),
        "spl": mean_of((result["spl"] for result in results), 100),
        "sr": mean_of((result["success"] for result in results), 100),
        "gp": mean_of(result["gp"] for result in results),
        "oracle_sr": mean_of((result["oracle_success"] for result in results), 100),
        "first_move_within_30": mean_of((result["first_move_within_30"] for result in results), 100),
        "far_goals": sum(result["first_move_within_30"] is not None for result in results),
        "failed": len(failures(results)),
    }


def failures(results: Iterable[Result]) -> list[Result]:
    """The cases that a fault ended."""
    return [result for result in results if result["outcome"] == Outcome.FAILED]


def table(rows: Iterable[tuple[str, Mapping[str, Any]]], decimals: int = 1) -> str:
    """Named rows of figures, as aligned text."""
    lines = [
        {"": name} | {key: value for key, value in row.items() if not isinstance(value, dict)} for name, row in rows
    ]
    return tabulate(lines, "keys", "plain", floatfmt=f".{decimals}f", missingval="-")


def _mission_figures(results: Sequence[Result]) -> Figures:
    return {
        "missions": len(results),
        "scored": sum(result["success"] is not None for result in results),
        "success_pct": mean_of((result["success"] for result in results), 100),
        "asked_pct": mean_of((bool(result["questions"]) for result in results), 100),
        "wrong_arrival_pct": mean_of((result["wrong_arrival"] for result in results), 100),
        "mean_moves": mean_of(result["moves"] for result in results),
        "failed": len(failures(results)),
    }


def mean_of(values: Iterable[float | None], scale: float = 1) -> float | None:
    known = [value for value in values if value is not None]
    return round(scale * fmean(known), 2) if known else None
