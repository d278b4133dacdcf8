"""The `perception` process, which also notes in a file when each frame was there."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from talkdown.camera import Frame
from talkdown.frames import Pose
from talkdown_app.bench.tapped import FRAMES_FILE
from talkdown_ros.nodes.perception import node_classes
from talkdown_ros.nodes.sim_camera import SimCameraNode
from talkdown_ros.process import main


class TimedCameraNode(SimCameraNode):
    def configure(self, resources: ExitStack) -> None:
        super().configure(resources)
        path = Path(os.environ[FRAMES_FILE])
        self._times = resources.enter_context(path.open("ab", buffering=0))

    def view(self, pose: Pose, stamp_s: float) -> Frame:
        frame = super().view(pose, stamp_s)
        self._times.write(b"%d\n" % time.time_ns())
        return frame


if __name__ == "__main__":
    main(*(TimedCameraNode if kind is SimCameraNode else kind for kind in node_classes()))
