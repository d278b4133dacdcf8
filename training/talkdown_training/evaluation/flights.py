"""Flying missions through the whole stack, as `talkdown fly` does."""

import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from talkdown.coordinates import swap_hint
from talkdown.errors import InputError
from talkdown.flight.result import Outcome
from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle
from talkdown.inputs import in_any_case
from talkdown_sim.scene import Scene
from talkdown_sim.simulation import Simulation
from talkdown_training.evaluation.conditions import CONDITIONS, PLAIN, ConditionedCamera
from talkdown_training.evaluation.missions import Mission
from talkdown_training.evaluation.results import Result


@dataclass(frozen=True)
class Operator:
    """Says a mission's words and scores what follows. The drone gets the start and the words, and nothing else."""

    scenes: Path
    answers: bool = True
    condition: str = PLAIN

    def check(self, mission: Mission) -> None:
        """Raises InputError if the mission cannot start."""
        lat, lon, scene = mission.start.lat, mission.start.lon, _open_scene(self.scenes / mission.scene)
        if not scene.contains(lat, lon):
            raise InputError(f"the start {lat},{lon} is outside {mission.scene}{swap_hint(lat, lon, scene.contains)}")

    def __call__(self, mission: Mission, bundle: Bundle) -> Result:
        start, seed = mission.start.pose, zlib.crc32(str(mission.id).encode())
        scene = _open_scene(self.scenes / mission.scene)
        camera = ConditionedCamera(scene, CONDITIONS[self.condition], start.height_m, seed)
        simulation = Simulation(scene, start, bundle, camera=camera)
        turns = [simulation.say(mission.say, may_ask=self.answers)]
        if turns[0].outcome is Outcome.ASKED and self.answers and mission.answer:
            turns.append(simulation.say(mission.answer))
        last, moves, report = turns[-1], sum(turn.moves for turn in turns), simulation.report()
        if last.outcome is Outcome.FAILED:  # If a damaged scene is to blame, the same view raises InputError.
            camera.capture(Pose(report["lat"], report["lon"], report["height_m"], report["heading_deg"]), 0.0)
        return {
            "id": mission.id,
            "kind": mission.kind,
            "condition": self.condition,
            **mission.score(last.outcome, report["lat"], report["lon"], moves),
            "moves": moves,
            "chosen": last.chosen.name if last.chosen else None,
            **report,
        }


@lru_cache(maxsize=4)
def _open_scene(path: Path) -> Scene:
    """Missions share their scenes, and an open one keeps the tiles that it has decoded."""
    return Scene.open(in_any_case(path))
