"""`talkdown eval`: measure a bundle."""

import argparse
import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from talkdown.errors import InputError

_log = logging.getLogger(__name__)


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("eval", help="measure a bundle", description="Measure a bundle.")
    benchmarks = parser.add_subparsers(title="benchmarks", metavar="BENCHMARK", required=True)

    add = _add_benchmark(benchmarks, "missions", "fly missions over orthophotos", "one mission a line", run_missions)
    add("--scenes", type=Path, metavar="DIR", required=True, help="folder of the scenes that the missions name")
    add("--no-answers", action="store_true", help="have the drone take its best guess rather than ask")
    add(
        "--condition",
        default="plain",
        metavar="NAME",
        help="another camera or light: warm, cool, dark, bright, blur, haze, tilt, gsd-0.05 or gsd-1",
    )

    add = _add_benchmark(benchmarks, "andh", "fly AVDN's ANDH episodes", "an AVDN annotation file", run_andh)
    add("--scenes", type=Path, metavar="DIR", help="folder of MAP_NAME.tif (default: blank views, for language alone)")
    add("--held-out", action="store_true", help="keep only the maps that training leaves out")


def _add_benchmark(
    benchmarks: argparse._SubParsersAction, name: str, job: str, file: str, run: Callable[[argparse.Namespace], int]
) -> Callable[..., object]:
    parser = benchmarks.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}, and print the metrics.")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help=file)
    add("--out", type=Path, metavar="RESULTS.jsonl", required=True, help="gets a line for each case")
    add("--bundle", type=Path, metavar="DIR", help="the models (default: the bundle that ships)")
    add("--processes", type=int, default=1, metavar="N", help="cases to run at once, each on one core (default: 1)")
    add("--json", action="store_true", help="print the metrics as one JSON object")
    return add


def run_missions(args: argparse.Namespace) -> int:
    from talkdown_training.evaluation.conditions import CONDITIONS
    from talkdown_training.evaluation.flights import Operator
    from talkdown_training.evaluation.metrics import mission_metrics
    from talkdown_training.evaluation.missions import read_missions

    _check_options(args)
    if args.condition not in CONDITIONS:
        raise InputError(f"there is no condition {args.condition!r}; choose from {', '.join(CONDITIONS)}")
    operator = Operator(args.scenes, not args.no_answers, args.condition)
    return _evaluate(args, operator, read_missions(args.file, operator.check), mission_metrics)


def run_andh(args: argparse.Namespace) -> int:
    from talkdown_training.avdn import is_held_out, read_episodes
    from talkdown_training.evaluation.andh import Commander
    from talkdown_training.evaluation.metrics import andh_metrics

    _check_options(args)
    episodes = [episode for episode in read_episodes(args.file) if not args.held_out or is_held_out(episode.map_name)]
    if not episodes:
        raise InputError(f"{args.file} has no episode on a held-out map")
    commander = Commander(args.scenes)
    for episode in episodes:
        commander.check(episode)
    return _evaluate(args, commander, episodes, andh_metrics)


def _check_options(args: argparse.Namespace) -> None:
    if args.processes < 1:
        raise InputError(f"--processes must be 1 or more, not {args.processes}")
    if args.scenes and not args.scenes.is_dir():
        raise InputError(f"--scenes must be a folder, and {args.scenes} is not one")


def _evaluate(args: argparse.Namespace, run: Callable, cases: Sequence[Any], measure: Callable) -> int:
    from talkdown_training.evaluation.metrics import failures, table
    from talkdown_training.evaluation.results import claim_results, write_results
    from talkdown_training.evaluation.runner import run_cases

    claim_results(args.out, args.file)
    results = run_cases(run, cases, args.bundle, args.processes)
    metrics = measure(results)
    print(json.dumps(metrics) if args.json else table([*metrics.get("kinds", {}).items(), ("all", metrics)]))
    write_results(args.out, results)
    if failed := failures(results):
        first = failed[0]
        _log.warning("%d of %d ended in a fault; first %s: %s", len(failed), len(cases), first["id"], first["message"])
    return 1 if len(failed) == len(cases) else 0
