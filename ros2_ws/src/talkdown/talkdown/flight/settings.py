"""What a flight is set up with, by `talkdown fly` and by the launch files alike."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from talkdown.errors import InputError
from talkdown.guard import Envelope, Fence

SIMULATED_CAMERA = "sim"
_TOPIC = re.compile(r"/?(?!/?dev/)[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)

DESCRIPTIONS = {
    "scene": "georeferenced orthophoto for the simulated camera (default: the built-in town)",
    "start": "LAT,LON of the built-in vehicle (default: the middle of the scene)",
    "heading": "compass degrees that the built-in vehicle faces at the start",
    "height": "metres at which the built-in vehicle hovers at the start; 0 is on the ground",
    "speed": "how many times real time the built-in vehicle flies at (default: 1); 0 is no limit",
    "fence": "keep-in and keep-out zones: a QGroundControl .plan or GeoJSON",
    "autopilot": "a PX4 to fly: udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or DEVICE[,BAUD]",
    "camera": f"a ROS image topic, or '{SIMULATED_CAMERA}' for the simulated camera",
    "bundle": "folder of the models (default: the bundle that ships)",
}


@dataclass(frozen=True)
class Settings:
    scene: Path | None = None
    start: str | None = None
    heading: float | None = None
    height: float | None = None
    speed: float = 1.0
    fence: Path | None = None
    autopilot: str | None = None
    camera: str | None = None
    bundle: Path | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.speed < math.inf:
            raise InputError(f"the speed must be a number of times real time, or 0 for no limit, not {self.speed:g}")
        if self.camera is not None and not _TOPIC.fullmatch(self.camera):
            raise InputError(f"the camera must be '{SIMULATED_CAMERA}' or a ROS image topic, not {self.camera!r}")
        if self.autopilot is not None and not self.autopilot.strip():
            raise InputError("the autopilot's URL is empty")

    @property
    def simulates_camera(self) -> bool:
        """A real vehicle is never flown by the built-in town's pictures unasked."""
        if self.camera:
            return self.camera == SIMULATED_CAMERA
        return self.scene is not None or self.autopilot is None

    @property
    def camera_topic(self) -> str | None:
        return None if self.camera == SIMULATED_CAMERA else self.camera


def parse_settings(values: Mapping[str, object]) -> Settings:
    """Takes text or numbers, and None for a default. Raises InputError."""
    try:
        return TypeAdapter(Settings).validate_python({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}, not {first['input']!r}") from None


def load_envelope(fence: Path | None) -> Envelope:
    return Envelope(fence=Fence.load(fence) if fence else None)
