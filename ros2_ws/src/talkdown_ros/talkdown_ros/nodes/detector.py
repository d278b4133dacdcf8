"""Oriented R-CNN: a frame in, detections out."""

from contextlib import ExitStack

from talkdown.flight.rehearsal import rehearse_detection
from talkdown.flight.warm_up import open_bundle
from talkdown.perception.detector import Detector
from talkdown_ros import convert, names
from talkdown_ros.process import main
from talkdown_ros.stages import Outlet, StageNode


class DetectorNode(StageNode):
    NAME = "detector"

    def configure(self, resources: ExitStack) -> None:
        bundle = open_bundle(self.settings)
        if self.settings.autopilot:
            rehearse_detection(bundle)
        self._detector = Detector(bundle)

    def activate(self, resources: ExitStack) -> None:
        outlet = Outlet(self, names.DETECTIONS, convert.detections_to_msg, taker="grid")
        self.open_stage(resources, self._detector.detect, outlet)
        self.take_from("camera", names.FRAME, convert.frame_from_msg)


if __name__ == "__main__":
    main(DetectorNode)
