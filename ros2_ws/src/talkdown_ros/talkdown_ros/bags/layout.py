"""What a bag holds: its format, its topics, and the facts about the flight that a replay needs."""

import array
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from talkdown.bundle_files import bundle_folder, bundle_sha256
from talkdown.errors import InputError
from talkdown.flight.settings import Settings, load_envelope
from talkdown_ros.graph import IMAGE_TOPIC, INFO_TOPIC, STATE_TOPIC
from talkdown_ros.messages import ROS, Message, Types

FORMAT_VERSION = 1
FORMAT_KEY = "talkdown_format"
METADATA = "metadata.yaml"
SUMS = "SHA256SUMS"
"""Of the other files, as `sha256sum` writes them. Bags of Talkdown 0.2 and of `ros2 bag record` have none."""
GLIMPSE_PERIOD_S = 1.0
"""Between the images that are kept for viewers."""


class Channel(NamedTuple):
    topic: str
    """Within the namespace."""
    type: str


INFO = Channel("journal/info", "FlightInfo")
DIALOG = Channel("journal/dialog", "Utterance")
CONSULTATIONS = Channel("journal/consultations", "Consultation")
VERDICTS = Channel("journal/verdicts", "Verdict")
FRAME = Channel("perception/frame", "Frame")
DETECTIONS = Channel("perception/detections", "Detections")
NAVIGATOR_LIFE = Channel("navigator/life", "String")
NOTICES = Channel("notices", "String")
STATE = Channel(STATE_TOPIC, "FlightState")
READ = (INFO, DIALOG, CONSULTATIONS, VERDICTS, FRAME, DETECTIONS, NAVIGATOR_LIFE, NOTICES)
"""By a replay and a report. The others are for viewers, and for `replay.launch.py`."""
IMAGE = Channel(f"{IMAGE_TOPIC}/compressed", "CompressedImage")
CAMERA_INFO = Channel(INFO_TOPIC, "CameraInfo")
POSE = Channel("pose", "PoseStamped")
FIX = Channel("fix", "NavSatFix")
WAYPOINT = Channel("waypoint", "PoseStamped")


@dataclass(frozen=True)
class FlightInfo:
    """`FlightInfo.msg` describes the fields."""

    episode: str = ""
    bundle: str = ""
    bundle_sha256: str = ""
    backend: str = ""
    fence: bytes = b""
    streets: str = ""

    @classmethod
    def of(cls, settings: Settings) -> "FlightInfo":
        """Raises InputError."""
        load_envelope(settings.fence)
        folder = bundle_folder(settings.bundle)
        return cls(
            bundle=_printable(folder),
            bundle_sha256=bundle_sha256(folder),
            backend=settings.backend,
            fence=settings.fence.read_bytes() if settings.fence else b"",
            streets=_printable(settings.streets) if settings.streets else "",
        )

    def to_msg(self, types: Types = ROS) -> Message:
        return types.FlightInfo(format_version=FORMAT_VERSION, **asdict(self) | {"fence": array.array("B", self.fence)})

    @classmethod
    def from_msg(cls, message: Message) -> "FlightInfo":
        return replace(cls(**{name: getattr(message, name) for name in asdict(cls())}), fence=bytes(message.fence))


def require_unused(folder: Path) -> None:
    """Raises InputError unless `folder` is new or empty, and may be written to."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists and is not an empty folder; a bag never replaces anything")
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"cannot write {folder}: {nearest} is not a folder that may be written to")
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from error


def is_recording(folder: Path) -> bool:
    """Whether Talkdown itself wrote this whole bag."""
    try:
        return FORMAT_KEY.encode() in (folder / METADATA).read_bytes()
    except OSError:
        return False


def _printable(path: Path) -> str:
    """A file's name need not be UTF-8, but a message's text must."""
    return str(path.absolute()).encode(errors="replace").decode()
