"""Oriented R-CNN: a frame in, detections out."""

from contextlib import ExitStack

from talkdown.inference.bundle import Bundle
from talkdown.perception.detector import Detector
from talkdown_ros import convert, names
from talkdown_ros.node import PerceptionNode, main


class DetectorNode(PerceptionNode):
    NAME = "detector"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        detect = Detector(Bundle.open(self.settings.bundle)).detect
        self.stage(
            names.FRAME,
            names.DETECTIONS,
            lambda frame: convert.detections_to_msg(detect(convert.frame_from_msg(frame))),
        )


if __name__ == "__main__":
    main(DetectorNode)
