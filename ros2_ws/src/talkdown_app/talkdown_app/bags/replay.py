"""From the arguments of `talkdown bag replay` to its exit status."""

import argparse
import json
import logging
import math
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from talkdown.bundle_files import bundle_folder, bundle_sha256
from talkdown.errors import InputError
from talkdown.flight.entries import Call, Consultation
from talkdown.flight.settings import Settings, load_envelope
from talkdown.inference.bundle import Bundle
from talkdown_app.bags import wording
from talkdown_app.bags.report import Report
from talkdown_app.flying.sessions import require_ros
from talkdown_ros.bags.comparison import Comparison, is_decision, waypoints, with_flight, with_human
from talkdown_ros.bags.recording import Recording, Step
from talkdown_ros.bags.storage import find_bags
from talkdown_ros.graph import AERIAL_NODES, default_to_loopback, private_namespace, spec, streets_spec
from talkdown_ros.runner import Runner

if TYPE_CHECKING:
    from talkdown_ros.bags.player import Player

_NO_FRAME = "its frame is not in the bag"
_log = logging.getLogger(__name__)


def replay(args: argparse.Namespace) -> int:
    if not 0 <= args.tolerance < math.inf:
        raise InputError(f"the tolerance must be a number of metres, not {args.tolerance:g}")
    paths = [path for given in args.bags for path in find_bags(given)]
    require_ros("a replay")
    settings = Settings(bundle=args.bundle, backend=args.backend, streets=args.streets)
    Bundle.open(args.bundle)  # What is wrong with it shows now, and not after the nodes have started.
    sha256 = bundle_sha256(bundle_folder(args.bundle))
    report = args.report and Report(args.report, paths, args.overwrite)
    results = []
    with closing(_Bench(settings, args.tolerance)) as bench:
        for path in paths:
            with closing(Recording(path, args.namespace, salvage=args.salvage)) as recording:
                if (info := recording.info).bundle_sha256 not in ("", sha256):
                    was = f"{info.bundle_sha256[:12]} ({info.bundle})"
                    recording.notes.append(f"It was flown with the bundle {was}, and is replayed with {sha256[:12]}.")
                for note in recording.notes:
                    _log.warning("%s: %s", path, note)
                comparisons = _tell(recording, bench.compare(recording), sys.stderr if args.json else sys.stdout)
                results.append(_result(recording, comparisons))
                if report:
                    report.add(recording, comparisons)
    if report:
        report.write()
    passed = all(result["passed"] for result in results)
    if args.json:
        print(json.dumps({"passed": passed, "bundle_sha256": sha256, "bags": results}))
    return 0 if passed else 1


class _Bench:
    """The models' nodes, which stay up from bag to bag for as long as they suit."""

    def __init__(self, settings: Settings, tolerance_m: float) -> None:
        self._settings, self._tolerance_m = settings, tolerance_m
        self._folder = tempfile.TemporaryDirectory(prefix="talkdown-")
        self._graph = ExitStack()
        self._started_for: object = None

    def close(self) -> None:
        with self._folder:
            self._graph.close()

    def compare(self, recording: Recording) -> Iterator[tuple[Step, Comparison]]:
        if not any(is_decision(step.consultation) for step in recording.steps):
            return
        settings = self._settings_of(recording)
        envelope, player = load_envelope(settings.fence), self._player_for(recording, settings)
        fault = ""
        for step in recording.steps:
            recorded, frame = step.consultation, recording.frame(step)
            if step.after_restart or step is recording.steps[0]:
                player.forget()
            if recorded.fault:
                continue
            if recorded.frame_stamp_s is not None and frame is None:
                replayed = Consultation(recorded.turn, recorded.kind, recorded.state, fault=_NO_FRAME)
            else:
                replayed = player.consult(recorded, frame)
            if recorded.kind is Call.INSTRUCT:
                fault = replayed.fault
            elif recorded.kind is Call.DECIDE and fault:  # It would be a decision on earlier words.
                replayed = replace(replayed, decision=None, fault=fault)
            if is_decision(recorded) and recording.info.episode:
                yield step, with_human(recorded, replayed, envelope)
            elif is_decision(recorded):
                yield step, with_flight(recorded, replayed, envelope, self._tolerance_m)

    def _settings_of(self, recording: Recording) -> Settings:
        info, settings = recording.info, self._settings
        if info.streets and not settings.streets and _plans(recording):
            if not Path(info.streets).exists():
                raise InputError(f"the flight's map {info.streets} is not there any more; give it with --streets")
            settings = replace(settings, streets=Path(info.streets))
        if info.fence:
            fence = Path(self._folder.name, "fence")
            fence.write_bytes(info.fence)
            settings = replace(settings, fence=fence)
        return settings

    def _player_for(self, recording: Recording, settings: Settings) -> "Player":
        namespace, plans = private_namespace(), _plans(recording)
        looks = any(step.consultation.kind is not Call.PLAN and not step.consultation.fault for step in recording.steps)
        if (needs := (settings, recording.info.fence, looks, plans)) != self._started_for:
            self._graph.close()
            nodes = [spec(name, settings, namespace) for name in AERIAL_NODES if looks and name != "camera"]
            nodes += [streets_spec(settings, namespace)] if plans else []
            default_to_loopback()
            runner = self._graph.enter_context(closing(Runner(nodes)))
            from talkdown_ros.bags.player import Player

            self._player = self._graph.enter_context(closing(Player(namespace, settings.backend)))
            self._player.wait_until_ready(runner.require_alive, runner.processes)
            self._started_for = needs
        return self._player


def _plans(recording: Recording) -> bool:
    return any(step.consultation.kind is Call.PLAN for step in recording.steps)


def _tell(recording: Recording, compared: Iterator[tuple[Step, Comparison]], out: TextIO) -> dict[Step, Comparison]:
    """Prints each comparison as it comes."""
    turns = {event: turn for turn in recording.turns for _, event in turn.events if isinstance(event, Step)}
    comparisons, told = {}, None
    for step, comparison in compared:
        comparisons[step] = comparison
        if (turn := turns[step]) is not told:
            print(json.dumps(turn.text, ensure_ascii=False), file=out)
            told = turn
        verdict = wording.verdict(recording, comparison)
        print(f"  {len(comparisons)}. {wording.answer(comparison.replayed)} [{verdict}]", file=out, flush=True)
        if comparison.advice:
            print(f"     {comparison.advice}", file=out)
    print(f"{recording.path}: {wording.tally(recording, list(comparisons.values()))}", file=out, flush=True)
    return comparisons


def _result(recording: Recording, comparisons: dict[Step, Comparison]) -> dict[str, Any]:
    """A human is no standard of right, so only a fault fails an episode."""
    is_human = bool(recording.info.episode)
    return {
        "bag": str(recording.path),
        "episode": recording.info.episode or None,
        "passed": all(not each.replayed.fault if is_human else each.agrees for each in comparisons.values()),
        "notes": recording.notes,
        "decisions": [
            {
                "time_s": round(step.time_s, 3),
                "agrees": each.agrees,
                "remark": each.remark,
                "guard": each.advice,
                "recorded": _fields(step.consultation),
                "replayed": _fields(each.replayed),
            }
            for step, each in comparisons.items()
        ],
    }


def _fields(consultation: Consultation) -> dict[str, Any]:
    return {
        "action": consultation.decision.action.value if consultation.decision else None,
        "message": wording.answer(consultation),
        "waypoints": [asdict(waypoint) for waypoint in waypoints(consultation)],
        "latency_s": round(consultation.latency_s, 3),
    }
