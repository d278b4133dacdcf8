"""The `sim_vehicle` node, which also notes in a file each command that is not a brake."""

import math
import os
from contextlib import ExitStack
from pathlib import Path

from talkdown.autopilot.commands import BRAKE
from talkdown_app.bench.soak import MOVES_FILE
from talkdown_ros.nodes.sim_vehicle import SimVehicleNode
from talkdown_ros.process import main


class LoggedVehicleNode(SimVehicleNode):
    def configure(self, resources: ExitStack) -> None:
        super().configure(resources)
        self.vehicle.clock.on_step(self._note_moves)

    def _note_moves(self) -> None:
        while self.vehicle.commands:
            command = self.vehicle.commands.popleft()
            if command.id != BRAKE.id or not math.isnan(command.lat):
                with Path(os.environ[MOVES_FILE]).open("a") as moves:
                    print(command.id, command.lat, command.lon, file=moves)


if __name__ == "__main__":
    main(LoggedVehicleNode)
