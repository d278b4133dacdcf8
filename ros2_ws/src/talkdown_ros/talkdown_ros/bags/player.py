"""Puts a recording's calls and frames to the models' nodes. No bridge runs, so nothing can command a vehicle."""

import uuid
from contextlib import suppress
from dataclasses import replace

from lifecycle_msgs.msg import Transition
from std_msgs.msg import Float64, String

from talkdown.camera import Frame
from talkdown.errors import FlightFault
from talkdown.flight.entries import Call, Consultation, Entry
from talkdown.flight.journal import Journal, JournalledGuide, JournalledStreets
from talkdown_ros import convert, names
from talkdown_ros.connection import Connection
from talkdown_ros.remote import RemoteGuide, RemoteLifecycle, RemoteStreets


class Player(Connection):
    """Stands in for `dialog` and `camera`."""

    def __init__(self, namespace: str, backend: str) -> None:
        super().__init__("camera", namespace, backend)
        self._entries: list[Entry] = []
        self._journal = Journal(self._entries.append)
        self._guide, self._streets = RemoteGuide(self.node), RemoteStreets(self.node)
        self._navigator, self._has_memory = RemoteLifecycle(self.node, "navigator"), False
        self._frame: Frame | None = None
        self._looks = 0
        life = names.life("camera")
        self._life, self._frames = (self.node.create_publisher(it.type, it.name, it.qos) for it in (life, names.FRAME))
        self.node.create_subscription(names.LOOK.type, names.LOOK.name, self._on_look, names.LOOK.qos)
        self._life.publish(String(data=uuid.uuid4().hex))
        self.start()

    def forget(self) -> None:
        """Gives the navigator an empty memory."""
        if self._has_memory:
            self._navigator.cycle(
                Transition.TRANSITION_DEACTIVATE,
                Transition.TRANSITION_CLEANUP,
                Transition.TRANSITION_CONFIGURE,
                Transition.TRANSITION_ACTIVATE,
            )
            self.executor.create_task(self._guide.close)
            self._guide, self._has_memory = RemoteGuide(self.node), False

    def consult(self, asked: Consultation, frame: Frame | None) -> Consultation:
        """The same call, with today's answer or fault."""
        guide, streets = JournalledGuide(self._guide, self._journal), JournalledStreets(self._streets, self._journal)
        self._has_memory |= asked.kind is not Call.PLAN
        state = asked.state
        if frame:  # Recorded stamps repeat, and the navigator tells the answers to its looks apart by them alone.
            self._looks += 1
            state, self._frame = replace(state, stamp_s=self._looks), replace(frame, stamp_s=self._looks)
        with suppress(FlightFault):
            match asked.kind:
                case Call.INSTRUCT:
                    guide.instruct(asked.text, state, may_ask=asked.may_ask, answering=asked.answering)
                case Call.DECIDE:
                    guide.decide(state)
                case Call.DESCRIBE:
                    guide.describe(state)
                case Call.PLAN:
                    streets.plan(asked.text, state, may_ask=asked.may_ask, answering=asked.answering)
        answered = self._entries.pop()
        assert isinstance(answered, Consultation)
        return answered

    def _on_look(self, _: Float64) -> None:
        if self._frame:
            self._frames.publish(convert.frame_to_msg(self._frame))
