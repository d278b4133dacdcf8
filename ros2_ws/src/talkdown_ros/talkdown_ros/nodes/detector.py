"""Oriented R-CNN: a frame in, detections out."""

from contextlib import ExitStack

from talkdown.flight.warm_up import warm_detector
from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import Detector
from talkdown_ros import convert, names
from talkdown_ros.node import PerceptionNode, main


class DetectorNode(PerceptionNode):
    NAME = "detector"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        bundle = Bundle.open(self.settings.bundle)
        if self.settings.autopilot:
            warm_detector(bundle)
        detect = Detector(bundle).detect
        self.stage(
            names.FRAME,
            names.DETECTIONS,
            lambda frame: convert.detections_to_msg(detect(convert.frame_from_msg(frame))),
        )


if __name__ == "__main__":
    main(DetectorNode)
