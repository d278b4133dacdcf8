"""One self-contained page for some bags. It has no script, and the template escapes every value."""

import argparse
import base64
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from talkdown.camera import Frame
from talkdown.capture.pixels import encode_jpeg
from talkdown.flight.entries import Call, Consultation
from talkdown.frames import LocalFrame, Pose, Waypoint
from talkdown.guard import Status, Ticket
from talkdown.outputs import claim, replacing
from talkdown.perception.boxes import corners
from talkdown_app.bags import wording
from talkdown_ros.bags.comparison import Comparison, is_decision, waypoints
from talkdown_ros.bags.recording import RecordedTurn, Recording, Step
from talkdown_ros.bags.storage import bag_files, find_bags

_VIEW_PX = 720
_SHOWN_SCORE = 0.3
_MAP_PX = 400
_log = logging.getLogger(__name__)


def report(args: argparse.Namespace) -> int:
    paths = find_bags(args.bag)
    usual = args.bag / "report.html" if args.bag.is_dir() else args.bag.with_suffix(".html")
    page = Report(args.out or usual, paths, args.overwrite)
    for path in paths:
        with closing(Recording(path, args.namespace, salvage=args.salvage)) as recording:
            for note in recording.notes:
                _log.warning("%s: %s", path, note)
            page.add(recording, {})
    page.write()
    print(page.path)
    return 0


class Report:
    def __init__(self, path: Path, bags: Sequence[Path], overwrite: bool) -> None:
        """Raises InputError."""
        claim(path, [file for bag in bags for file in bag_files(bag)], overwrite)
        self.path = path
        self._bags: list[dict[str, Any]] = []

    def add(self, recording: Recording, comparisons: Mapping[Step, Comparison]) -> None:
        decisions = [step for step in recording.steps if is_decision(step.consultation)]
        latencies_s = [] if recording.info.episode else [step.consultation.latency_s for step in decisions]
        numbers = {step: number for number, step in enumerate(decisions, 1)}
        self._bags.append(
            {
                "name": recording.info.episode or recording.path.resolve().name,
                "info": recording.info,
                "notes": recording.notes,
                "decisions": len(decisions),
                "latency_ms": latencies_s and (1000 * np.median(latencies_s), 1000 * max(latencies_s)),
                "tally": comparisons and wording.tally(recording, list(comparisons.values())),
                "turns": [(turn, list(_events(recording, turn, numbers, comparisons))) for turn in recording.turns],
            }
        )

    def write(self) -> None:
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        template = environment.from_string((files(__package__) / "report.html").read_text(encoding="utf-8"))
        with replacing(self.path) as draft:
            template.stream(bags=self._bags).dump(str(draft), "utf-8", "replace")


def _events(
    recording: Recording, turn: RecordedTurn, numbers: Mapping[Step, int], comparisons: Mapping[Step, Comparison]
) -> Iterator[dict[str, Any]]:
    for time_s, event in turn.events:
        if isinstance(event, Ticket):
            is_amiss = event.status in (Status.REFUSED, Status.FAILED)
            yield {"time_s": time_s, "guard": wording.judged(event), "amiss": is_amiss}
        elif isinstance(event, str):
            yield {"time_s": time_s, "guard": event, "amiss": True}
        elif event.consultation.kind is not Call.INSTRUCT or event.consultation.fault:
            yield {"time_s": time_s, "number": numbers.get(event), **_card(recording, event, comparisons.get(event))}


def _card(recording: Recording, step: Step, comparison: Comparison | None) -> dict[str, Any]:
    recorded, frame = step.consultation, recording.frame(step)
    answers = {"recorded": recorded} | ({"replayed": comparison.replayed} if comparison else {})
    canvas = _View(frame) if frame else _Map(list(answers.values())) if any(map(waypoints, answers.values())) else None
    boxes = []
    if canvas and (seen := recording.detections(step)):
        rows = zip(map(canvas.points, corners(seen.boxes)), seen.labels, seen.scores, strict=True)
        boxes = [(points, f"{label} {score:.2f}") for points, label, score in rows if points and score >= _SHOWN_SCORE]
    return {
        "pose": frame.pose if frame else recorded.state.pose,
        "canvas": canvas,
        "boxes": boxes,
        "answers": {whose: _answer(answer, canvas) for whose, answer in answers.items()},
        "comparison": comparison,
        "verdict": comparison and wording.verdict(recording, comparison),
    }


def _answer(answer: Consultation, canvas: "_Canvas | None") -> dict[str, Any]:
    decision, route, start = answer.decision, waypoints(answer), answer.state.pose
    stops: list[Pose | Waypoint] = [start, *route] if start and route else []
    return {
        "action": "fault" if answer.fault else decision.action.value if decision else answer.kind.value,
        "message": wording.answer(answer),
        "latency_ms": 1000 * answer.latency_s,
        "legs": [wording.leg(*ends) for ends in pairwise(stops)],
        "route": canvas and canvas.place([(stop.lat, stop.lon) for stop in stops]),
        "candidates": [
            (candidate, candidate == decision.chosen, canvas and canvas.place(candidate.corners))
            for candidate in (decision.candidates if decision else ())
            if decision
        ],
    }


class _Canvas:
    """A picture on which places are drawn."""

    origin: LocalFrame
    size: tuple[int, int]
    image = ""

    def pixels(self, en: ArrayLike) -> np.ndarray:
        raise NotImplementedError

    def points(self, en: ArrayLike) -> list[list[float]]:
        pixels = self.pixels(en)
        return pixels.round(1).tolist() if np.isfinite(pixels).all() else []

    def place(self, lat_lon: ArrayLike) -> list[list[float]]:
        return self.points(self.origin.to_en(*np.reshape(lat_lon, (-1, 2)).T))


class _View(_Canvas):
    def __init__(self, frame: Frame) -> None:
        self.origin = LocalFrame(frame.pose.lat, frame.pose.lon)
        self.size = frame.intrinsics.width, frame.intrinsics.height
        self.image = base64.b64encode(encode_jpeg(frame.image, _VIEW_PX)).decode()
        self._geometry = replace(frame, image=frame.image[:0].copy())  # A page's raw frames would fill the memory.

    def pixels(self, en: ArrayLike) -> np.ndarray:
        return self._geometry.project(en) + 0.5


class _Map(_Canvas):
    """North is up. For a street route, which no frame shows."""

    size = _MAP_PX, _MAP_PX

    def __init__(self, answers: Sequence[Consultation]) -> None:
        stops = [stop for answer in answers for stop in (answer.state.pose, *waypoints(answer)) if stop]
        self.origin = LocalFrame(stops[0].lat, stops[0].lon)
        en = self.origin.to_en([stop.lat for stop in stops], [stop.lon for stop in stops])
        self._middle_en, self._side_m = (en.min(axis=0) + en.max(axis=0)) / 2, 1.3 * max(*np.ptp(en, axis=0), 10)

    def pixels(self, en: ArrayLike) -> np.ndarray:
        return ((np.asarray(en) - self._middle_en) * [1, -1] / self._side_m + 0.5) * _MAP_PX
