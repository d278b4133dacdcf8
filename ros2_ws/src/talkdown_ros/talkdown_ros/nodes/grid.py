"""Semantic grid: detections in, the grid's cells out."""

from contextlib import ExitStack

from talkdown.inference.bundle import Bundle
from talkdown.perception.grid import GridEncoder
from talkdown_ros import convert, names
from talkdown_ros.node import PerceptionNode, main


class GridNode(PerceptionNode):
    NAME = "grid"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        encode = GridEncoder(Bundle.open(self.settings.bundle)).encode
        self.stage(
            names.DETECTIONS, names.GRID, lambda seen: convert.grid_to_msg(encode(convert.detections_from_msg(seen)))
        )


if __name__ == "__main__":
    main(GridNode)
