"""Semantic grid: detections in, and with the grid's cells out to the navigator."""

from contextlib import ExitStack

from talkdown.flight.warm_up import open_bundle
from talkdown.perception.grid import GridEncoder
from talkdown.perception.observations import Detections
from talkdown_ros import convert, names, packing
from talkdown_ros.process import main
from talkdown_ros.stages import Outlet, StageNode


class GridNode(StageNode):
    NAME = "grid"

    def configure(self, resources: ExitStack) -> None:
        self._encoder = GridEncoder(open_bundle(self.settings))

    def activate(self, resources: ExitStack) -> None:
        self._grids = Outlet(self, names.GRID, convert.grid_to_msg)
        self.open_stage(resources, self._encode, Outlet(self, names.OBSERVATION, packing.pack_observation))
        self.take_from("detector", names.DETECTIONS, convert.detections_from_msg)

    def _encode(self, detections: Detections) -> packing.Observation:
        self._grids.give(grid := self._encoder.encode(detections))
        return detections, grid


if __name__ == "__main__":
    main(GridNode)
