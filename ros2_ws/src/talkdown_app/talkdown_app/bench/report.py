"""Runs benchmarks, and puts their results as JSON or as tables."""

import importlib
import math
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, field
from typing import Any

from tabulate import tabulate

from talkdown.errors import FlightFault
from talkdown_app.bench.catalogue import BENCHMARKS
from talkdown_app.bench.result import Options, Result, Unavailable


@dataclass
class Report:
    ratios: dict[str, float] = field(default_factory=dict)
    """Only those that count: a pair whose outputs differ has none."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """A row for each side that was timed, and one for each benchmark that was left out or failed."""

    def add(self, name: str, result: Result) -> None:
        if not result.timings:
            raise FlightFault("; ".join(result.faults))
        for timing in result.timings:
            if not all(map(math.isfinite, timing.seconds)):
                raise FlightFault(f"a round of {timing.name!r} never ended")
        verdict: dict[str, Any] = {"status": "timed"}
        if (target := BENCHMARKS[name]) and result.ratio is not None:
            verdict = {"status": "met" if target.met_by(result.ratio) else "missed", "target": str(target)}
        differences = [f"the outputs differ in {match.what}" for match in result.matches if not match.holds]
        if faults := [*result.faults, *differences]:
            verdict |= {"status": "failed", "reason": "; ".join(faults)}
        elif result.ratio is not None:
            self.ratios[name] = float(result.ratio)
        # JSON has no NaN.
        verdict["matches"] = [
            asdict(match) | {"error": float(match.error) if math.isfinite(match.error) else None}
            for match in result.matches
        ]
        for timing in result.timings:
            times = {"p50_ms": round(timing.p50_ms, 3), "p99_ms": round(timing.p99_ms, 3)}
            sizes = {"peak_mb": timing.peak_mb and round(timing.peak_mb), "rounds": len(timing.seconds)}
            self.rows.append({"name": name, "side": timing.name, **times, **sizes, **verdict})

    @property
    def ran_well(self) -> bool:
        """A missed target is a finding, not a fault."""
        statuses = {row["status"] for row in self.rows}
        return "failed" not in statuses and statuses != {"left out"}

    def tables(self) -> str:
        columns = {"name": "Benchmark", "side": "Side", "p50_ms": "p50 ms", "p99_ms": "p99 ms", "peak_mb": "Peak MB"}
        times = [[row[key] for key in columns] for row in self.rows if "side" in row]
        verdicts = [
            [name, self.ratios.get(name), row.get("target"), row["status"], row.get("reason") or _matches(row)]
            for name, row in {row["name"]: row for row in self.rows}.items()
            if row["status"] != "timed"
        ]
        tables = [
            (times, list(columns.values()), ("", "", ".1f", ".1f", ".0f")),
            (verdicts, ["Benchmark", "Ratio", "Target", "Result", "Note"], ".2f"),
        ]
        return "\n\n".join(tabulate(rows, headers, floatfmt=formats) for rows, headers, formats in tables if rows)


def _matches(row: dict[str, Any]) -> str:
    return "\n".join("{what}: {error:.2g} (at most {tolerance:g})".format(**match) for match in row["matches"])


def run_benchmarks(names: Iterable[str], options: Options) -> Report:
    """One that cannot run, or fails, does not stop the others."""
    report = Report()
    for name in names:
        print(f"Timing {name}", file=sys.stderr)
        try:
            with redirect_stdout(sys.stderr):
                report.add(name, importlib.import_module(f"{__package__}.{name}").measure(options))
        except Exception as error:  # Peers and exporters raise what they like.
            status = "left out" if isinstance(error, Unavailable) else "failed"
            print(f"  {status}: {error}", file=sys.stderr)
            report.rows.append({"name": name, "status": status, "reason": str(error)})
    return report
