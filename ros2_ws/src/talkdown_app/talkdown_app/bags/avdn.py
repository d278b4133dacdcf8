"""AVDN's episodes as bags, in which the human pilot's moves stand where a navigator's decisions would.

As in `eval andh`, poses lie in a world round the start whose true metres are the benchmark's, so that views, headings
and the commander's clock directions agree. A view's height is half its side.
"""

import argparse
import logging
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.flight.entries import DRONE, OPERATOR, Call, Consultation, Utterance
from talkdown.frames import LocalFrame, Pose, Waypoint, bearing_deg, turn_deg
from talkdown.guard import FlightState
from talkdown.navigation.decision import Action, Decision
from talkdown.outputs import make_folder, replacing
from talkdown_ros.bags.layout import GLIMPSE_PERIOD_S, FlightInfo, is_recording, require_unused
from talkdown_ros.bags.writer import BagWriter, Event, Glimpse
from talkdown_sim.andh import views
from talkdown_training.andh.eyes import frame_of
from talkdown_training.avdn import Episode, check_maps, read_episodes

SPEED_M_S = 10.0
"""AVDN has no times."""
_POSES_PER_GLIMPSE = 4
_MAX_LEG_S = 120
_SPEECH = re.compile(r"\[(QUE|INS)\](.*?)(?=\[(?:QUE|INS|SEP)\]|$)", re.DOTALL)
_log = logging.getLogger(__name__)


def from_avdn(args: argparse.Namespace) -> int:
    episodes = read_episodes(args.file)
    if args.episode:
        if unknown := set(args.episode) - {episode.id for episode in episodes}:
            raise InputError(f"{args.file} has no episode {min(unknown)}")
        episodes = [episode for episode in episodes if episode.id in args.episode]
    for name, count in Counter(episode.id for episode in episodes).items():
        if count > 1:
            raise InputError(f"{args.file} holds the episode {name} {count} times")
        if "/" in name or not name.isprintable():
            raise InputError(f"the episode id {name!r} cannot be a folder's name")
    if done := {episode.id for episode in episodes if is_recording(args.out / episode.id)}:
        _log.warning("%s has %d of the %d bags already; they are kept.", args.out, len(done), len(episodes))
    episodes = [episode for episode in episodes if episode.id not in done]
    for episode in episodes:
        require_unused(args.out / episode.id)
    check_maps(episodes, args.scenes)
    make_folder(args.out)
    for episode in tqdm(episodes, unit="bag", disable=None):
        with replacing(args.out / episode.id) as draft, closing(BagWriter(draft, FlightInfo(episode.id))) as bag:
            for event in _Flown(episode, args.scenes).events():
                bag.add(event)
        tqdm.write(str(args.out / episode.id))
    return 0


class _Flown:
    def __init__(self, episode: Episode, scenes: Path) -> None:
        self._episode, self._map = episode, episode.open_map(scenes)
        self._origin = views.centre(episode.start_view)
        self._home = LocalFrame(*self._origin.tolist())
        self._time_s = 0.0

    def events(self) -> Iterator[Event]:
        episode, path = self._episode, np.array(self._episode.gt_path_corners)
        turn = 0
        for marker, text in _SPEECH.findall(" ".join([*episode.pre_dialogs, episode.instructions.split("[INS]")[0]])):
            turn += marker == "INS"
            yield Utterance(turn, *((OPERATOR, text.strip()) if marker == "INS" else (DRONE, text.strip(), "asked")))
        turn += 1
        yield Utterance(turn, OPERATOR, episode.instruction)
        yield Consultation(turn, Call.INSTRUCT, self._state(path[0]), episode.instruction)
        for view, following in pairwise(path):
            goal = self._pose(following)
            waypoint = Waypoint(goal.lat, goal.lon, goal.height_m, goal.heading_deg)
            yield from self._decide(turn, view, Decision(Action.MOVE, "The human flew on.", waypoint))
            yield from self._fly(view, following)
        if episode.goal_view is None:
            yield from self._decide(turn, path[0], None)
        else:
            yield from self._decide(turn, path[-1], Decision(Action.ARRIVED, "The human stopped here."))
            yield Utterance(turn, DRONE, "The human ended the round.", "arrived")

    def _decide(self, turn: int, view: Array, decision: Decision | None) -> Iterator[Event]:
        state = self._state(view)
        yield state
        yield frame_of(self._map.render(view), self._pose(view), self._time_s)
        yield Consultation(turn, Call.DECIDE, state, frame_stamp_s=self._time_s, decision=decision)

    def _fly(self, start: Array, end: Array) -> Iterator[Event]:
        centres = views.centre(np.array([start, end]))
        first, last = self._pose(start), self._pose(end)
        duration_s = min(max(math.hypot(*views.offset_en(*centres)) / SPEED_M_S, 1), _MAX_LEG_S)
        steps = math.ceil(duration_s / GLIMPSE_PERIOD_S) * _POSES_PER_GLIMPSE
        for step in range(1, steps + 1):
            self._time_s += GLIMPSE_PERIOD_S / _POSES_PER_GLIMPSE
            if (share := step / steps) == 1:
                return
            view = views.square(
                centres[0] + share * (centres[1] - centres[0]),
                2 * (first.height_m + share * (last.height_m - first.height_m)),
                first.heading_deg + share * float(turn_deg(first.heading_deg, last.heading_deg)),
            )
            yield self._state(view, SPEED_M_S)
            if step % _POSES_PER_GLIMPSE == 0:
                yield Glimpse(frame_of(self._map.render(view), self._pose(view), self._time_s))

    def _state(self, view: Array, speed_m_s: float = 0.0) -> FlightState:
        return FlightState(self._pose(view), self._time_s, 0.0, speed_m_s, self._home, True, None, 0.0, None)

    def _pose(self, view: Array) -> Pose:
        centre = views.centre(view)
        lat, lon = self._home.to_lat_lon(views.offset_en(self._origin, centre)).tolist()
        return Pose(lat, lon, views.side_m(view) / 2, float(bearing_deg(views.offset_en(centre, view[:2].mean(0)))))
