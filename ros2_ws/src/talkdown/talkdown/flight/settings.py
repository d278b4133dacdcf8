"""What a flight is set up with, by `talkdown fly` and by the launch files alike."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, TypeAdapter, ValidationError

from talkdown import backends
from talkdown.camera import STRAIGHT_DOWN, Mount
from talkdown.capture.source import Kind, source_kind
from talkdown.errors import InputError
from talkdown.guard import Envelope, Fence

MODEL_SETTINGS = ("bundle", "backend")
RECORDED_SETTINGS = (*MODEL_SETTINGS, "fence", "streets")
CAMERA_SETTINGS = ("camera", "calibration", "fov", "mount", "camera_delay")
_FOV_DEG = (10.0, 160.0)
_MAX_CAMERA_DELAY_S = 2.0

DESCRIPTIONS = {
    "scene": "georeferenced orthophoto for the simulated camera (default: the built-in town)",
    "start": "LAT,LON of the built-in vehicle (default: the middle of the scene)",
    "heading": "compass degrees that the built-in vehicle faces at the start",
    "height": "metres at which the built-in vehicle hovers at the start; 0 is on the ground",
    "speed": "how many times real time the built-in vehicle flies at (default: 1); 0 is no limit",
    "fence": "keep-in and keep-out zones: a QGroundControl .plan or GeoJSON",
    "autopilot": "a PX4 to fly: udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or DEVICE[,BAUD]",
    "camera": "a ROS image topic, /dev/videoN, gst:PIPELINE, a video file, or 'sim' for the simulated camera",
    "calibration": "a real camera's calibration, as a ROS camera YAML file (default: a topic's camera_info)",
    "fov": "degrees across the width of a real camera's image, in place of a calibration",
    "mount": "how a real camera is turned from straight down, top forward: 'yaw=180' or 'gimbal,pitch=10,roll=-2'",
    "camera_delay": "seconds from a real camera's exposure to the frame's stamp, or to its arrival if it has none",
    "streets": "OpenStreetMap extract (.osm, .pbf) or Touchdown folder to fly along (default: the built-in town's)",
    "bundle": "folder of the models (default: the bundle that ships)",
    "backend": f"what runs the models: {', '.join(backends.ALL)} (default: the first)",
    "record": "a new or empty folder in which to record the flight as a rosbag2",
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
    backend: Annotated[str, AfterValidator(str.lower)] = backends.CPU
    calibration: Path | None = None
    fov: float | None = None
    mount: str | None = None
    camera_delay: float | None = None
    streets: Path | None = None
    record: Path | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.speed < math.inf:
            raise InputError(f"the speed must be a number of times real time, or 0 for no limit, not {self.speed:g}")
        if self.backend not in backends.ALL:
            raise InputError(f"the back end must be one of {', '.join(backends.ALL)}, not {self.backend!r}")
        self._check_camera()
        if self.autopilot is not None and not self.autopilot.strip():
            raise InputError("the autopilot's URL is empty")

    def _check_camera(self) -> None:
        given = [name for name in CAMERA_SETTINGS[1:] if getattr(self, name) is not None]
        if self.camera_kind in (None, Kind.SIMULATED) and given:
            raise InputError(f"{given[0]} describes a real camera, and none is given")
        if self.calibration is not None and self.fov is not None:
            raise InputError("give the camera's calibration or its fov, not both")
        if self.reads_camera and self.calibration is None and self.fov is None:
            raise InputError(f"the camera {self.camera!r} needs a calibration file, or its fov in degrees")
        if self.fov is not None and not _FOV_DEG[0] <= self.fov <= _FOV_DEG[1]:
            raise InputError(f"the fov must be {_FOV_DEG[0]:g} to {_FOV_DEG[1]:g} degrees, not {self.fov:g}")
        if self.camera_delay is not None and not 0 <= self.camera_delay <= _MAX_CAMERA_DELAY_S:
            raise InputError(f"the camera delay must be 0 to {_MAX_CAMERA_DELAY_S:g} s, not {self.camera_delay:g}")
        if self.mount is not None:
            Mount.parse(self.mount)

    @property
    def camera_kind(self) -> Kind | None:
        return None if self.camera is None else source_kind(self.camera)

    @property
    def camera_mount(self) -> Mount:
        return STRAIGHT_DOWN if self.mount is None else Mount.parse(self.mount)

    @property
    def reads_camera(self) -> bool:
        """Whether Talkdown opens the camera itself."""
        return self.camera_kind in (Kind.DEVICE, Kind.PIPELINE, Kind.FILE)

    @property
    def plays_video(self) -> bool:
        """It begins at the first look, so a frame taken for any other purpose would shift it."""
        return self.camera_kind is Kind.FILE

    @property
    def simulates_camera(self) -> bool:
        """A real vehicle is never flown by the built-in town's pictures unasked."""
        if self.camera:
            return self.camera_kind is Kind.SIMULATED
        return self.scene is not None or (self.autopilot is None and self.streets is None)

    @property
    def has_camera(self) -> bool:
        return self.simulates_camera or self.camera is not None

    @property
    def over_builtin_town(self) -> bool:
        return self.simulates_camera and self.scene is None

    @property
    def has_streets(self) -> bool:
        """The built-in town brings its own."""
        return self.streets is not None or self.over_builtin_town

    @property
    def camera_topic(self) -> str | None:
        return self.camera if self.camera_kind is Kind.TOPIC else None


def parse_settings(values: Mapping[str, object]) -> Settings:
    """Takes text or numbers, and None for a default. Raises InputError."""
    try:
        return TypeAdapter(Settings).validate_python({key: value for key, value in values.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg']}, not {first['input']!r}") from None


def load_envelope(fence: Path | None) -> Envelope:
    return Envelope(fence=Fence.load(fence) if fence else None)
