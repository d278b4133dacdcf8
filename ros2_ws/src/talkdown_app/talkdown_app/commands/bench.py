"""`talkdown bench`: time Talkdown against its baselines."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from talkdown.errors import InputError
from talkdown_app.bench.catalogue import BENCHMARKS


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "bench",
        help="time Talkdown against its baselines",
        description="Time Talkdown and its baselines side by side. Leave the machine idle meanwhile.",
    )
    add = parser.add_argument
    add("names", nargs="*", type=str.lower, metavar="NAME", help=f"any of {', '.join(BENCHMARKS)} (default: all)")
    add("--bundle", type=Path, metavar="DIR", help="the models (default: the bundle that ships)")
    add("--quick", action="store_true", help="a tenth of the rounds, for rough figures")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from talkdown.inference.bundle import Bundle
    from talkdown_app.bench.report import run_benchmarks
    from talkdown_app.bench.result import Options

    if unknown := [name for name in args.names if name not in BENCHMARKS]:
        raise InputError(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(BENCHMARKS)}")
    Bundle.open(args.bundle)  # A damaged one is bad input, not a failure of each benchmark.
    report = run_benchmarks(dict.fromkeys(args.names or BENCHMARKS), Options(args.bundle, args.quick))
    print(json.dumps(asdict(report)) if args.json else report.tables())
    return int(not report.ran_well)
