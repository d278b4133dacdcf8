"""A bag read back as a flight: its turns, and each call to a navigator with the frame that it saw."""

import struct
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from talkdown.camera import Frame
from talkdown.errors import FlightFault, InputError
from talkdown.flight.entries import OPERATOR, Call, Consultation
from talkdown.guard import Ticket
from talkdown.integrity import refuse_newer
from talkdown.perception.observations import Detections
from talkdown_ros import convert
from talkdown_ros.bags import layout
from talkdown_ros.bags.codec import decode
from talkdown_ros.bags.layout import Channel, FlightInfo
from talkdown_ros.bags.storage import Storage, Stored
from talkdown_ros.messages import Message, type_name

_SPOOLED = {layout.FRAME: convert.frame_from_msg, layout.DETECTIONS: convert.detections_from_msg}


@dataclass(eq=False)
class Step:
    consultation: Consultation
    time_s: float
    """Since the bag began."""
    after_restart: bool
    """Whether the navigator has forgotten all that came before."""


@dataclass(eq=False)
class RecordedTurn:
    time_s: float
    text: str = ""
    reply: str = ""
    outcome: str = ""
    """Empty if the bag ends first."""
    events: list[tuple[float, Step | Ticket | str]] = field(default_factory=list)
    """With their times: navigators' answers, the guard's verdicts, and its notices."""


class _NoRoom(FlightFault):
    """No fault of the bag's."""


class _Spooled(NamedTuple):
    time_s: float
    offset: int
    size: int


class Recording:
    """Frames wait in a temporary file, so that a long flight needs no more memory than a short one."""

    def __init__(self, path: Path, namespace: str | None = None, *, salvage: bool = False) -> None:
        """Raises InputError. Of a bag that was never closed, or with `salvage`, it takes what is readable."""
        self.path = path
        self.info = FlightInfo()
        self.steps: list[Step] = []
        self.notes: list[str] = []
        """What the user must know about this bag."""
        self._turns: dict[int, RecordedTurn] = {}
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115  It lasts until `close`.
        self._spooled: dict[tuple[Channel, float], list[_Spooled]] = defaultdict(list)
        self._begun_ns: int | None = None
        self._life = self._last_life = ""
        self._namespace = namespace and f"/{namespace.strip('/')}".removesuffix("/")
        self._namespaces: set[str] = set()
        self._heard: set[Channel] = set()
        try:
            self._read(salvage)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._spool.close()

    @property
    def turns(self) -> list[RecordedTurn]:
        return list(self._turns.values())

    def frame(self, step: Step) -> Frame | None:
        message = self._unspool(layout.FRAME, step)
        return message and convert.frame_from_msg(message)

    def detections(self, step: Step) -> Detections | None:
        message = self._unspool(layout.DETECTIONS, step)
        return message and convert.detections_from_msg(message)

    def _read(self, salvage: bool) -> None:
        try:
            storage = Storage(self.path)
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        may_be_damaged = salvage or not storage.was_closed
        if may_be_damaged or not storage.damage:
            self._take_all(storage)
        if storage.damage and not may_be_damaged:
            raise InputError(f"the bag {self.path} is damaged: {storage.damage}. --salvage uses what is readable")
        if not self._heard & {layout.INFO, layout.CONSULTATIONS}:
            if storage.damage:
                raise InputError(f"nothing can be read of the bag {self.path}: {storage.damage}")
            topics = f"{self._namespace or '/NAMESPACE'}/journal/*"
            raise InputError(f"{self.path} has no topics {topics}; docs/bags.md says what 'ros2 bag record' must take")
        if layout.INFO not in self._heard:
            self.notes.append(f"The bag lacks {layout.INFO.topic}, so its bundle, fence and map are not known.")
        lack = f"it has no {layout.METADATA}" if storage.lacks_metadata else None
        if flaws := [flaw for flaw in (storage.damage, lack) if flaw]:
            while self.steps and self._lacks_frame(self.steps[-1]):
                self.steps.pop()
            self.notes.append(f"The bag is not whole: {', and '.join(flaws)}. What is readable is used.")
        elif not self.steps and self._heard & {layout.FRAME, layout.DETECTIONS}:
            raise InputError(f"{self.path} has frames but lacks {layout.CONSULTATIONS.topic}; see docs/bags.md")

    def _take_all(self, storage: Storage) -> None:
        for stored in storage.messages(lambda topic, kind: self._place(topic, kind) is not None):
            try:
                self._take(stored)
            except (InputError, _NoRoom):
                raise
            except Exception:  # Any field may be out of its range.
                storage.damage = storage.damage or f"a message on {stored.topic} cannot be read"
                return

    def _place(self, topic: str, kind: str) -> tuple[str, Channel] | None:
        """The namespace and channel of a topic that is read."""
        for channel in layout.READ:
            namespace = f"/{topic.lstrip('/')}".removesuffix(f"/{channel.topic}")
            if f"/{topic}".endswith(f"/{channel.topic}") and kind == type_name(channel.type):
                return (namespace, channel) if self._namespace in (None, namespace) else None
        return None

    def _take(self, stored: Stored) -> None:
        place = self._place(stored.topic, stored.type)
        assert place
        namespace, channel = place
        if channel is not layout.NOTICES:  # Any node might have a topic of that name and type.
            self._namespaces.add(namespace)
        if len(self._namespaces) > 1:
            names = " and ".join(sorted(self._namespaces))
            raise InputError(f"{self.path} holds the flights of {names}; choose one with --namespace")
        if channel is layout.INFO:
            refuse_newer(self.path, _format_version(stored.data), layout.FORMAT_VERSION)
        self._begun_ns = stored.time_ns if self._begun_ns is None else self._begun_ns
        time_s, message = (stored.time_ns - self._begun_ns) / 1e9, decode(stored.data, stored.type)
        self._heard.add(channel)
        if channel in _SPOOLED:
            _SPOOLED[channel](message)  # So that damage shows now.
            self._spooled[channel, message.stamp_s].append(self._put_aside(time_s, stored.data))
        else:
            self._note(channel, time_s, message)

    def _note(self, channel: Channel, time_s: float, message: Message) -> None:
        match channel:
            case layout.INFO:
                self.info = FlightInfo.from_msg(message)
            case layout.NAVIGATOR_LIFE:
                self._life = message.data
            case layout.NOTICES:
                self._turn(next(reversed(self._turns), 0), time_s).events.append((time_s, message.data))
            case layout.DIALOG if message.speaker == OPERATOR:
                self._turn(message.turn, time_s).text = message.text
            case layout.DIALOG:
                turn = self._turn(message.turn, time_s)
                turn.reply, turn.outcome = message.text, message.outcome
            case layout.VERDICTS:
                self._turn(message.turn, time_s).events.append((time_s, convert.ticket_from_msg(message.ticket)))
            case layout.CONSULTATIONS:
                step = Step(convert.consultation_from_msg(message), time_s, self._last_life not in ("", self._life))
                self._last_life = self._life
                self.steps.append(step)
                self._turn(message.turn, time_s).events.append((time_s, step))

    def _turn(self, number: int, time_s: float) -> RecordedTurn:
        return self._turns.setdefault(number, RecordedTurn(time_s))

    def _lacks_frame(self, step: Step) -> bool:
        asked = step.consultation
        return asked.kind in (Call.DECIDE, Call.DESCRIBE) and (layout.FRAME, asked.frame_stamp_s) not in self._spooled

    def _put_aside(self, time_s: float, data: bytes) -> _Spooled:
        offset = self._spool.tell()
        try:
            self._spool.write(data)
        except OSError as error:
            raise _NoRoom(f"cannot keep the bag's frames in {tempfile.gettempdir()}: {error.strerror}") from error
        return _Spooled(time_s, offset, len(data))

    def _unspool(self, channel: Channel, step: Step) -> Message | None:
        stamp_s = step.consultation.frame_stamp_s
        if stamp_s is None or (channel, stamp_s) not in self._spooled:
            return None
        # The built-in vehicle's clock gives each look from one spot the same stamp.
        alike = self._spooled[channel, stamp_s]
        nearest = next((each for each in reversed(alike) if each.time_s <= step.time_s), alike[0])
        self._spool.seek(nearest.offset)
        return decode(self._spool.read(nearest.size), type_name(channel.type))


def _format_version(info: bytes) -> int:
    """The first field after CDR's header, whatever a later format puts behind it."""
    return struct.unpack_from("<I" if info[1:2] == b"\1" else ">I", info, 4)[0]
