"""`talkdown eval`: measure a bundle."""

import argparse
import json
import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from talkdown.errors import InputError
from talkdown_app.training_options import whole_number

_log = logging.getLogger(__name__)


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("eval", help="measure a bundle", description="Measure a bundle.")
    benchmarks = parser.add_subparsers(title="benchmarks", metavar="BENCHMARK", required=True)

    add = _add_benchmark(benchmarks, "missions", "fly missions over orthophotos", "one mission a line", run_missions)
    add("--scenes", type=Path, metavar="DIR", required=True, help="folder of the scenes that the missions name")
    add("--no-answers", action="store_true", help="have the drone take its best guess rather than ask")
    add(
        "--condition",
        type=str.lower,
        default="plain",
        metavar="NAME",
        help="another camera or light: warm, cool, dark, bright, grey, blur, haze, tilt, gsd-0.05 or gsd-1",
    )

    add = _add_benchmark(benchmarks, "andh", "fly AVDN's ANDH episodes", "an AVDN annotation file", run_andh)
    add("--scenes", type=Path, metavar="DIR", help="folder of MAP_NAME.tif (default: blank views, for language alone)")
    add("--held-out", action="store_true", help="keep only the maps that training leaves out")
    add("--full", action="store_true", help="ANDH-Full: fly each whole dialog as one episode")
    add("--submission", type=Path, metavar="FILE.npy", help="also write the flights as the ANDH challenge takes them")

    add = _add_benchmark(
        benchmarks, "street", "follow street directions", "one Touchdown or map2seq route a line", run_street
    )
    add("--data", type=Path, metavar="DIR", required=True, help="a Touchdown folder: graph/, and osm/ for the planner")
    add(
        "--agent",
        type=str.lower,
        choices=("loc4plan", "planner"),
        required=True,
        help="loc4plan walks blind; planner reads the map",
    )
    add(
        "--any-length", action="store_true", help="have the planner assume nothing about a route's length, as in flight"
    )

    data = "a data set in DOTA's or xView's layout (its validation split is scored), or one split of it"
    _add_benchmark(benchmarks, "detections", "score the detector", data, run_detections, "DIR")


def _add_benchmark(
    benchmarks: argparse._SubParsersAction, name: str, job: str, file: str, run: Callable, metavar: str = "FILE"
) -> Callable[..., object]:
    parser = benchmarks.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}, and print the metrics.")
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("file", type=Path, metavar=metavar, help=file)
    add("--out", type=Path, metavar="RESULTS.jsonl", required=True, help="gets a line for each case")
    add("--overwrite", action="store_true", help="replace output files that exist")
    add("--bundle", type=Path, metavar="DIR", help="the models (default: the bundle that ships)")
    add(
        "--processes",
        type=whole_number,
        metavar="N",
        help="cases to run at once, each on one core (default: as many as pay)",
    )
    add("--json", action="store_true", help="print the metrics as one JSON object")
    return add


def run_missions(args: argparse.Namespace) -> int:
    from talkdown.inputs import in_any_case
    from talkdown_training.evaluation.conditions import CONDITIONS
    from talkdown_training.evaluation.flights import Operator
    from talkdown_training.evaluation.metrics import mission_metrics
    from talkdown_training.evaluation.missions import read_missions

    _check_scenes(args.scenes)
    if args.condition not in CONDITIONS:
        raise InputError(f"there is no condition {args.condition!r}; choose from {', '.join(CONDITIONS)}")
    operator = Operator(args.scenes, not args.no_answers, args.condition)
    missions = read_missions(args.file, operator.check)
    results = _run(args, operator, missions, {in_any_case(args.scenes / mission.scene) for mission in missions})
    return _report(args, results, mission_metrics(results))


def run_andh(args: argparse.Namespace) -> int:
    from talkdown.outputs import claim
    from talkdown_training.avdn import check_maps, is_held_out, read_episodes, whole_dialogs
    from talkdown_training.evaluation.andh import Commander
    from talkdown_training.evaluation.metrics import andh_metrics
    from talkdown_training.evaluation.submission import write_submission

    _check_scenes(args.scenes)
    episodes = [episode for episode in read_episodes(args.file) if not args.held_out or is_held_out(episode.map_name)]
    if not episodes:
        raise InputError(f"{args.file} has no episode on a held-out map")
    if args.full:
        episodes = whole_dialogs(episodes)
    maps = check_maps(episodes, args.scenes) if args.scenes else []
    if args.submission:
        if args.submission.resolve() == args.out.resolve():
            raise InputError("--submission and --out must be different files")
        if len({episode.id for episode in episodes}) < len(episodes):
            raise InputError(f"{args.file} repeats an episode's id, and a submission holds one flight for each")
        claim(args.submission, [args.file, *maps], args.overwrite)
    results = _run(args, Commander(args.scenes), episodes, maps)
    if args.submission:
        write_submission(args.submission, results)
    return _report(args, results, andh_metrics(results))


def run_street(args: argparse.Namespace) -> int:
    from talkdown_training.streets.evaluation import StreetBenchmark, street_metrics

    benchmark = StreetBenchmark(args.data, args.agent, args.any_length)
    results = _run(args, benchmark, benchmark.read(args.file))
    return _report(args, results, street_metrics(results))


def run_detections(args: argparse.Namespace) -> int:
    from talkdown.inference.bundle import Bundle
    from talkdown_training.detector.datasets import read_data_set
    from talkdown_training.detector.precision import class_precisions, judge_bundle, mean_precisions
    from talkdown_training.evaluation.metrics import table

    data = read_data_set(args.file)
    examples, split = (data.validation, "validation") if data.validation else (data.training, "only")
    known = Bundle.open(args.bundle).manifest.vocabulary.classes
    if not any(set(example.kinds[~example.difficult]) & set(known) for example in examples):
        raise InputError(f"the {split} split of {args.file} has no class that this detector knows; see --bundle")
    classes = class_precisions(_run(args, judge_bundle, examples))
    means = mean_precisions(classes)
    if args.json:
        print(json.dumps({"split": split, "images": len(examples), **means, "classes": classes}))
    else:
        overall = {"boxes": sum(row["boxes"] for row in classes.values())}
        overall |= {name.removeprefix("m"): mean for name, mean in means.items()}  # mAP50 goes under AP50.
        print(f"{len(examples)} images of the {split} split\n{table([*classes.items(), ('mean', overall)], 3)}")
    return 0


def _check_scenes(folder: Path | None) -> None:
    if folder and not folder.is_dir():
        raise InputError(f"--scenes must be a folder, and {folder} is not one")


def _run(args: argparse.Namespace, run: Callable, cases: Sequence[Any], inputs: Iterable[Path] = ()) -> list[dict]:
    """Writes the results before anything is printed, so that a closed pipe loses nothing."""
    from talkdown.outputs import claim
    from talkdown_training.evaluation.results import write_results
    from talkdown_training.evaluation.runner import run_cases

    claim(args.out, [args.file, *inputs], args.overwrite)
    results = run_cases(run, cases, args.bundle, args.processes)
    write_results(args.out, results)
    return results


def _report(args: argparse.Namespace, results: Sequence[dict], metrics: dict[str, Any]) -> int:
    from talkdown_training.evaluation.metrics import failures, table

    print(json.dumps(metrics) if args.json else table([*metrics.get("kinds", {}).items(), ("all", metrics)]))
    if failed := failures(results):
        _log.warning(
            "%d of %d ended in a fault; first %s: %s", len(failed), len(results), failed[0]["id"], failed[0]["message"]
        )
    return int(len(failed) == len(results))
