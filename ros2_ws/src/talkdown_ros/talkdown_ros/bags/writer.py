"""A flight's events as the messages of a rosbag2."""

import hashlib
import math
import os
import time
from pathlib import Path
from typing import Final, NamedTuple, TypeAlias

import zstandard
from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

from talkdown.camera import Frame
from talkdown.flight.entries import Consultation, Entry, Utterance, Verdict
from talkdown.frames import LocalFrame, Pose
from talkdown.guard import FlightState, GoTo
from talkdown.integrity import sha256
from talkdown.outputs import flush, replacing
from talkdown.perception.observations import Detections
from talkdown_ros import convert, images
from talkdown_ros.bags import layout
from talkdown_ros.bags.codec import BAG, encode, typestore
from talkdown_ros.bags.layout import Channel, FlightInfo
from talkdown_ros.graph import DEFAULT_NAMESPACE
from talkdown_ros.messages import Message, type_name

_ROSBAG_VERSION: Final = 8
"""The last that stores a topic's QoS as Humble does."""
_RESTART_S = 30.0
"""A clock that goes back by more has been restarted; by less, a message is late."""
_APART_NS = 1000


class Glimpse(NamedTuple):
    """A frame that no navigator looked at."""

    frame: Frame


class Remark(NamedTuple):
    channel: Channel
    text: str


Event: TypeAlias = Entry | FlightState | Frame | Glimpse | Detections | Remark


class _McapBag(Writer):
    """The library's own takes no existing folder, such as a mounted card, holds a megabyte back, and sums nothing."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / layout.METADATA, version=_ROSBAG_VERSION, storage_plugin=StoragePlugin.MCAP)
        folder.mkdir(parents=True, exist_ok=True)
        self.path, self.metapath = folder, folder / layout.METADATA
        self.storage = self._mcap = McapWriter(folder, CompressionMode.STORAGE)
        self._mcap.compressor = zstandard.ZstdCompressor(write_checksum=True).compress
        self._hash, self._hashed_bytes = hashlib.sha256(), 0

    def sync(self) -> None:
        if self._mcap.chunk.msgs:
            self._mcap.close_chunk()
        self._mcap.bio.flush()
        self._secure()

    def close(self) -> None:
        super().close()
        self._secure()
        flush(self.metapath)
        sums = {self._mcap.path.name: self._hash.hexdigest(), layout.METADATA: sha256(self.metapath)}
        with replacing(self.path / layout.SUMS) as draft:
            draft.write_bytes(os.fsencode("".join(f"{value}  {name}\n" for name, value in sums.items())))

    def _secure(self) -> None:
        """Hashes what is new while it is still in memory, and waits for the disk."""
        with self._mcap.path.open("rb") as file:
            file.seek(self._hashed_bytes)
            self._hash.update(file.read())
            self._hashed_bytes = file.tell()
            os.fsync(file.fileno())


class BagWriter:
    """A bag keeps the flight's time from the moment that it is opened, so a fast simulation plays at life's pace."""

    def __init__(self, folder: Path, info: FlightInfo) -> None:
        """Raises InputError if the folder is in use. Every method raises OSError, or FlightFault for one."""
        layout.require_unused(folder)
        self._bag = _McapBag(folder.resolve())
        self._bag.set_custom_data(layout.FORMAT_KEY, str(layout.FORMAT_VERSION))
        self._bag.set_custom_data("talkdown_bundle_sha256", info.bundle_sha256)
        self.sync, self.close, self.abandon = self._bag.sync, self._bag.close, self._bag.abort
        self._connections: dict[Channel, Connection] = {}
        self._now_ns = time.time_ns()
        self._zero_ns: int | None = None
        """When the guard's clock read 0."""
        self._state: FlightState | None = None
        self._home: LocalFrame | None = None
        self._write(layout.INFO, info.to_msg(BAG))

    def add(self, event: Event) -> None:
        match event:
            case FlightState():
                self._add_state(event)
            case Frame():
                self._write(layout.FRAME, convert.frame_to_msg(event, BAG))
                self._add_image(event)
            case Glimpse():
                self._add_image(event.frame)
            case Detections():
                self._write(layout.DETECTIONS, convert.detections_to_msg(event, BAG))
            case Utterance():
                self._write(layout.DIALOG, convert.utterance_to_msg(event, BAG))
            case Consultation():
                self._add_state(event.state)
                self._write(layout.CONSULTATIONS, convert.consultation_to_msg(event, BAG))
            case Verdict():
                self._add_verdict(event)
            case Remark():
                self._write(event.channel, BAG.String(data=event.text))

    def _add_state(self, state: FlightState) -> None:
        last = self._state
        if state == last or not state.pose or (last and 0 < last.stamp_s - state.stamp_s < _RESTART_S):
            return
        if last and state.stamp_s < last.stamp_s:
            self._zero_ns = None
        self._state, self._home = state, state.home
        self._now_ns = max(self._now_ns, self._time_ns(state.stamp_s + state.age_s))
        message, body = convert.state_to_msg(state, BAG), self._header("base_link", self._time_ns(state.stamp_s))
        message.header = body
        self._write(layout.STATE, message)
        self._write(
            layout.FIX, BAG.NavSatFix(header=body, latitude=state.pose.lat, longitude=state.pose.lon, altitude=math.nan)
        )
        self._add_pose(layout.POSE, state.pose, self._time_ns(state.stamp_s))

    def _add_verdict(self, verdict: Verdict) -> None:
        self._write(layout.VERDICTS, convert.verdict_to_msg(verdict, BAG))
        if verdict.ticket.active and isinstance(order := verdict.ticket.order, GoTo):
            self._add_pose(layout.WAYPOINT, Pose(**vars(order.waypoint)), self._now_ns)

    def _add_pose(self, channel: Channel, pose: Pose, time_ns: int) -> None:
        if self._home:
            placed = convert.pose_in_map(self._home, pose, BAG)
            self._write(channel, BAG.PoseStamped(header=self._header("map", time_ns), pose=placed))

    def _add_image(self, frame: Frame) -> None:
        info, image = images.lens_to_msg(frame.intrinsics, BAG), images.jpeg_to_msg(frame.image, BAG)
        info.header = image.header = self._header("camera_optical", self._time_ns(frame.stamp_s))
        self._write(layout.CAMERA_INFO, info)
        self._write(layout.IMAGE, image)

    def _time_ns(self, stamp_s: float) -> int:
        if self._zero_ns is None:
            self._zero_ns = self._now_ns - round(stamp_s * 1e9)
        return self._zero_ns + round(stamp_s * 1e9)

    def _header(self, frame_id: str, time_ns: int) -> Message:
        sec, nanosec = divmod(max(time_ns, 0), 10**9)
        return BAG.Header(stamp=BAG.Time(sec=sec, nanosec=nanosec), frame_id=frame_id)

    def _write(self, channel: Channel, message: Message) -> None:
        if channel not in self._connections:
            topic = f"/{DEFAULT_NAMESPACE}/{channel.topic}"
            self._connections[channel] = self._bag.add_connection(topic, type_name(channel.type), typestore=typestore())
        self._now_ns += _APART_NS  # Readers sort by time, and simulated time stands still over a decision.
        self._bag.write(self._connections[channel], self._now_ns, encode(message))
