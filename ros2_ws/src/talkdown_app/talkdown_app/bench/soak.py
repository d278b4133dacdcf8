"""Missions in a row through the ROS nodes, while their processes are killed at random. Exits 1 on any fault."""

import argparse
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import psutil

from talkdown.autopilot.commands import BRAKE
from talkdown.errors import FlightFault
from talkdown.flight.helm import known_pose
from talkdown.flight.result import Outcome, TurnResult
from talkdown.flight.settings import Settings
from talkdown.frames import LocalFrame, Pose
from talkdown_ros import shared_memory
from talkdown_ros.graph import HOUSEMATES, PERCEPTION, default_to_loopback, graph, private_namespace
from talkdown_ros.runner import Runner

if TYPE_CHECKING:
    from talkdown_ros.client import RosSession

MOVES_FILE = "TALKDOWN_MOVES"
_DOMAIN = "87"
"""Apart from other graphs, whose shared memory would be taken for ours."""
_PATIENCE_S = 120.0
_NEAR_M = 2.0
_WARM_MISSIONS = 20
"""A process has loaded all that it ever needs once it has been through so many."""
_FLAT_SHARE, _FLAT_MB = 0.05, 5.0
_LANDMARKS = ("the long blue roof", "the swimming pool", "the red roof", "the court", "the yellow roof", "a ship")
_WAYS_EN = {"north": 1j, "east": 1, "south": -1j, "west": -1}


class Turn(NamedTuple):
    text: str
    goal: Callable[[complex], complex] | None = None
    """From where the drone is to where it must go, in metres east and north of home. None: a navigator chooses."""
    stopped: bool = False
    """Whether "stop" is said once it is under way."""


def missions(chance: random.Random) -> Iterator[list[Turn]]:
    """Each begins at home. Every ten hold each kind."""

    def move(*, stopped: bool = False) -> Turn:
        way, metres = chance.choice(list(_WAYS_EN)), chance.randrange(20, 90)
        return Turn(f"{metres} m {way}", lambda en: en + metres * _WAYS_EN[way], stopped)

    def stay(text: str) -> Turn:
        return Turn(text, lambda en: en)

    while True:
        first, second, third, fourth, fifth = map(Turn, chance.sample(_LANDMARKS, 5))
        kinds = [
            [first],
            [second, stay("where are you?")],
            [stay("what do you see?"), third],
            [fourth._replace(stopped=True), Turn("resume")],
            [move(), fifth],
            [move(), move()],
            [move(stopped=True), stay("stop")],
            [stay("don't fly north"), move()],
            [stay("900 m north"), stay("what do you see?")],
            [Turn("go to the next junction and turn left")],
        ]
        yield from ([Turn("come home", lambda _: 0j), *kind] for kind in chance.sample(kinds, len(kinds)))


class Soak:
    def __init__(self, runner: Runner, session: "RosSession", moves: IO[str]) -> None:
        self.faults: list[str] = []
        self.outcomes: Counter[str] = Counter()
        self.kills: Counter[str] = Counter()
        self.memory_mb: dict[tuple[str, int], list[float]] = defaultdict(list)
        """After each mission, for each process that has lived."""
        self.shared_files: set[Path] = set()
        self._runner, self._session, self._moves = runner, session, moves
        self._home = LocalFrame(known_pose(session.state()).lat, known_pose(session.state()).lon)
        self._en, self._disturbed = 0j, False

    def fly(self, mission: list[Turn], victim: str | None, kill_after_s: float) -> None:
        killer = threading.Timer(kill_after_s, self._kill, [victim])
        if victim:
            killer.start()
        for turn in mission:
            self._take(turn)
        if victim:  # The next mission's turns then meet a node that is away.
            killer.join()
        elif self._disturbed:
            self._recover()
        self._sample()

    def processes(self) -> dict[str, int]:
        """With the name of a node in each."""
        by_pid = {process.pid: name for name, process in self._runner.processes.items()}
        return {name: pid for pid, name in by_pid.items()}

    def _kill(self, name: str) -> None:
        self._disturbed = True
        process = self._runner.processes[name]
        if process.returncode is None:
            self._note_shared_files(process.pid)
            self.kills[_title(name)] += 1
            process.kill()

    def _recover(self) -> None:
        """Until every process is back, and each node knows it. From then on no turn may fail."""
        _until(lambda: all(process.poll() is None for process in self._runner.processes.values()))
        self._session.wait_until_ready(self._runner.require_alive, self._runner.processes)
        _until(lambda: self._say("what do you see?").outcome.done and self._say("stop").outcome.done)
        self._disturbed = False

    def _take(self, turn: Turn) -> None:
        start_en = self._settle()
        if abs(start_en - self._en) > _NEAR_M or self._sent_en():
            self.faults.append(f"unasked move: before {turn.text!r}, from {self._en:.0f} to {start_en:.0f}")
        result = self._say(turn.text, stopped=turn.stopped)
        if result.outcome is Outcome.ASKED:
            result = self._say("the first one")
        self.outcomes[result.outcome.value] += 1
        self._en, sent_en = self._settle(), self._sent_en()
        said = f"{turn.text!r} from {start_en:.0f} ended at {self._en:.0f}: {result.message}"
        if result.outcome is Outcome.FAILED and not self._disturbed:
            self.faults.append(f"lost turn, with every node up: {said}")
        if turn.goal:
            goal_en = turn.goal(start_en)
            length_m = abs(goal_en - start_en)
            strays = abs(self._en - start_en) + abs(goal_en - self._en) > length_m + _NEAR_M
            if strays or not all(abs(en - goal_en) < _NEAR_M for en in sent_en):
                self.faults.append(f"unasked move: {said}")
            if result.outcome is Outcome.ARRIVED and abs(self._en - goal_en) > _NEAR_M:
                self.faults.append(f"lost turn, reported as flown: {said}")

    def _say(self, text: str, *, stopped: bool = False) -> TurnResult:
        """Raises TimeoutError for a turn that gets no reply."""
        reply: Future[TurnResult] = Future()
        stops: list[TurnResult] = []

        def on_progress(_: object) -> None:
            if stopped and not stops:
                stops.append(self._session.say("stop"))

        threading.Thread(target=lambda: reply.set_result(self._session.begin(text)(on_progress)), daemon=True).start()
        _until(reply.done, f"lost turn: {text!r} got no reply")
        return reply.result()

    def _settle(self) -> complex:
        """Where the drone comes to rest, without being told to."""

        def rests() -> bool:
            state = self._session.state()
            return not state.distance_remaining_m and state.speed_m_s < 0.5

        _until(rests, "unasked move: the drone does not come to rest after its turn")
        if self._session.state().takeover:  # As the operator is asked to, after a restart of the vehicle.
            self._say("resume")
        return self._to_en(known_pose(self._session.state()))

    def _sent_en(self) -> list[complex]:
        """The targets that the vehicle has been sent since the last call."""
        rows = [line.split() for line in self._moves.readlines()]
        self.faults += [f"unasked move: command {row[0]}" for row in rows if int(row[0]) != BRAKE.id]
        return [self._to_en(Pose(float(lat), float(lon), 0, 0)) for _, lat, lon in rows]

    def _to_en(self, pose: Pose) -> complex:
        return complex(*self._home.to_en(pose.lat, pose.lon))

    def _sample(self) -> None:
        for name, pid in (self.processes() | {"operator": os.getpid()}).items():
            self._note_shared_files(pid)
            with suppress(psutil.Error):
                memory = psutil.Process(pid).memory_info()
                if memory.rss:
                    self.memory_mb[_title(name), pid].append((memory.rss - memory.shared) / 1e6)

    def _note_shared_files(self, pid: int) -> None:
        with suppress(OSError):
            words = Path(f"/proc/{pid}/maps").read_text().split()
            self.shared_files |= {Path(word) for word in words if word.startswith(f"{shared_memory.FOLDER}/")}


def run(count: int, kill_share: float, seed: int, bundle: Path | None) -> list[str]:
    """Prints its findings, and returns the faults."""
    os.environ.setdefault("ROS_DOMAIN_ID", _DOMAIN)
    default_to_loopback()
    from talkdown_ros import names
    from talkdown_ros.client import RosSession

    chance, settings, namespace = random.Random(seed), Settings(bundle=bundle, speed=0), private_namespace()
    older_files, durations_s = set(shared_memory.FOLDER.iterdir()), [1.0]
    with ExitStack() as resources:
        moves = resources.enter_context(tempfile.NamedTemporaryFile("r"))
        os.environ[MOVES_FILE] = moves.name
        stand_ins = {"sim_vehicle": "talkdown_app.bench.logged_vehicle"}
        runner = resources.enter_context(closing(Runner(graph(settings, namespace), stand_ins)))
        session = resources.enter_context(closing(RosSession(namespace, settings.backend, runner.require_alive)))
        session.wait_until_ready(runner.require_alive, runner.processes)
        for topic in (names.MARKERS, names.ANNOTATED):  # As a viewer would, so that `display` works too.
            session.node.create_subscription(topic.type, topic.name, lambda _: None, topic.qos, raw=True)
        soak, victims = Soak(runner, session, moves), list[str]()
        for number, mission in zip(range(1, count + 1), missions(chance), strict=False):
            victims = victims or chance.sample(sorted(soak.processes()), len(soak.processes()))
            victim = victims.pop() if chance.random() < kill_share else None
            begun_s, known = time.monotonic(), len(soak.faults)
            try:
                soak.fly(mission, victim, chance.random() * statistics.median(durations_s))
            except (TimeoutError, FlightFault) as error:
                soak.faults.append(f"mission {number} could not go on: {error}")
                break
            durations_s.append(time.monotonic() - begun_s)
            notes = ([f"killed {_title(victim)}"] if victim else []) + soak.faults[known:]
            print(f"{number}/{count}: {durations_s[-1]:.1f} s", *notes, sep="; ", file=sys.stderr)

    if (crashes := runner.restarts.total() - soak.kills.total()) > 0:
        soak.faults.append(f"{crashes} processes ended without being killed")
    soak.faults += [f"process left behind: {each.cmdline()}" for each in psutil.Process().children(recursive=True)]
    stems = {path.name for path in soak.shared_files - older_files}
    left = [path for path in set(shared_memory.FOLDER.iterdir()) - older_files if any(s in path.name for s in stems)]
    soak.faults += [f"shared memory left behind: {path}" for path in left]
    print(f"{len(durations_s) - 1} missions, {soak.outcomes.total()} turns: {_counts(soak.outcomes)}")
    print(f"{soak.kills.total()} kills: {_counts(soak.kills)}")
    return soak.faults + _report_memory(soak.memory_mb)


def _report_memory(memory_mb: dict[tuple[str, int], list[float]]) -> list[str]:
    """A restart would hide a leak, so each life of a process is judged alone. The longest of each is printed."""
    faults, lines = [], {}
    for (name, _), samples in sorted(memory_mb.items(), key=lambda life: len(life[1])):
        if len(warm := samples[_WARM_MISSIONS:]) >= _WARM_MISSIONS / 2:
            early_mb, late_mb = statistics.median(warm[:5]), statistics.median(warm[-5:])
            lines[name] = f"{name}: {early_mb:.0f} to {late_mb:.0f} MB over {len(warm)} missions"
            if late_mb - early_mb > max(_FLAT_SHARE * early_mb, _FLAT_MB):
                faults.append(f"memory grows: {lines[name]}")
    for line in lines.values():
        print(line)
    return faults


def _until(condition: Callable[[], bool], complaint: str = "the graph does not recover") -> None:
    deadline_s = time.monotonic() + _PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError(complaint)
        time.sleep(0.02)


def _title(node: str) -> str:
    return PERCEPTION if node in HOUSEMATES else node


def _counts(counter: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counter.most_common())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--missions", type=int, default=200)
    parser.add_argument("--kills", type=float, default=0.15, help="the share of missions in which a process is killed")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bundle", type=Path, help="the models (default: the bundle that ships)")
    args = parser.parse_args()
    faults = run(args.missions, args.kills, args.seed, args.bundle)
    print(*faults or ["No lost turn, no unasked move, no growing memory, and nothing left behind."], sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
