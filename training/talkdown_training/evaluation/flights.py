"""Flying missions through the whole stack, as `talkdown fly` does."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from talkdown.errors import InputError
from talkdown.flight.result import Outcome
from talkdown.inference.bundle import Bundle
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
        start = mission.start
        with Scene.open(self.scenes / mission.scene) as scene:
            if not scene.contains(start.lat, start.lon):
                raise InputError(f"the start {start.lat},{start.lon} is outside {mission.scene}")

    def __call__(self, mission: Mission, bundle: Bundle) -> Result:
        start, seed = mission.start.pose, zlib.crc32(str(mission.id).encode())
        with Scene.open(self.scenes / mission.scene) as scene:
            camera = ConditionedCamera(scene, CONDITIONS[self.condition], start.height_m, seed)
            simulation = Simulation(scene, start, bundle, camera=camera)
            turns = [simulation.say(mission.say, may_ask=self.answers)]
            if turns[0].outcome is Outcome.ASKED and self.answers and mission.answer:
                turns.append(simulation.say(mission.answer))
            report = simulation.report()
        last, moves = turns[-1], sum(turn.moves for turn in turns)
        return {
            "id": mission.id,
            "kind": mission.kind,
            "condition": self.condition,
            **mission.score(last.outcome, report["lat"], report["lon"], moves),
            "moves": moves,
            "chosen": last.chosen.name if last.chosen else None,
            **report,
        }
