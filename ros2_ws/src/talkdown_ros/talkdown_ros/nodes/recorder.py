"""Recorder: the flight's topics in, a bag out. Nothing waits for it."""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from rclpy.qos import QoSProfile

from talkdown_ros import convert, names
from talkdown_ros.bags import layout
from talkdown_ros.bags.layout import FlightInfo
from talkdown_ros.bags.recorder import Recorder
from talkdown_ros.bags.writer import Event, Glimpse, Remark
from talkdown_ros.diagnostics import Health
from talkdown_ros.inbox import Handler
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main
from talkdown_ros.restart import Note

_DEPTH = 100
_QUIET_S = 0.3
_LAST_WORDS_S = 3.0
_INPUTS: list[tuple[names.Topic, Callable[[Any], Event]]] = [
    (names.life("navigator"), lambda life: Remark(layout.NAVIGATOR_LIFE, life.data)),
    (names.FRAME, convert.frame_from_msg),
    (names.DETECTIONS, convert.detections_from_msg),
    (names.DIALOG, convert.utterance_from_msg),
    (names.CONSULTATIONS, convert.consultation_from_msg),
    (names.VERDICTS, convert.verdict_from_msg),
    (names.NOTICES, lambda notice: Remark(layout.NOTICES, notice.data)),
]


class RecorderNode(FlightNode):
    NAME = "recorder"

    def configure(self, resources: ExitStack) -> None:
        self._info = FlightInfo.of(self.settings)

    def activate(self, resources: ExitStack) -> None:
        """After a restart it goes on in a new bag, within the first one's folder."""
        folder, note = self.settings.record, Note(self.NAME)
        assert folder
        begun = note.inherited.get("bags", 0)
        folder = folder / f"part{begun + 1}" if begun else folder
        self._recorder = resources.enter_context(closing(Recorder(folder, self._info, self.get_logger().error)))
        note.write(bags=begun + 1)
        self._heard_s = 0.0
        topics: dict[names.Topic, Handler] = {}
        for topic, read in _INPUTS:
            patient = QoSProfile(depth=_DEPTH, durability=topic.qos.durability)
            topics[topic._replace(reader_qos=patient)] = partial(self._hear, read)
        topics[names.STATE] = lambda state: self._recorder.add(convert.state_from_msg(state))
        topics[names.GLIMPSE] = lambda frame: self._recorder.add(Glimpse(convert.frame_from_msg(frame)))
        self.subscribe(topics)

    def health(self) -> Health:
        return Health(self._recorder.problem, values={"folder": self.settings.record})

    def end(self) -> None:
        """The nodes are ended together, and the last turn's messages may still be on their way."""
        self._heard_s = begun_s = time.monotonic()
        while self.active and time.monotonic() < min(self._heard_s + _QUIET_S, begun_s + _LAST_WORDS_S):
            time.sleep(_QUIET_S / 4)
        super().end()

    def _hear(self, read: Callable[[Any], Event], message: Any) -> None:
        self._recorder.add(read(message))
        self._heard_s = time.monotonic()


if __name__ == "__main__":
    main(RecorderNode)
