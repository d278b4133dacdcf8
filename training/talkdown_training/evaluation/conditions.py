"""Other cameras and other light to fly missions under."""

import math
from dataclasses import dataclass, replace

import numpy as np

from talkdown.camera import Frame, Intrinsics
from talkdown.frames import Pose
from talkdown_sim.camera import DEFAULT_INTRINSICS, SimulatedCamera
from talkdown_sim.scene import Scene
from talkdown_training.light import Light

_MAX_IMAGE_PX = 4096


@dataclass(frozen=True)
class Condition:
    light: Light | None = None
    tilt_deg: float = 0.0
    gsd_m: float | None = None
    """The ground that a pixel spans at the start height."""


PLAIN = "plain"
CONDITIONS = {
    PLAIN: Condition(),
    "warm": Condition(Light(gains=(1.15, 1.0, 0.82))),
    "cool": Condition(Light(gains=(0.85, 1.0, 1.18))),
    "dark": Condition(Light(gains=(0.55, 0.55, 0.55))),
    "bright": Condition(Light(gains=(1.45, 1.45, 1.45))),
    "grey": Condition(Light(saturation=0.0)),
    "blur": Condition(Light(blur_px=2.0)),
    "haze": Condition(Light(haze=0.35)),
    "tilt": Condition(tilt_deg=12.0),
    "gsd-0.05": Condition(gsd_m=0.05),
    "gsd-1": Condition(gsd_m=1.0),
}


class ConditionedCamera:
    """The airframe leans the same way, chosen by `seed`, in every frame, and each frame's pose says so."""

    def __init__(self, scene: Scene, condition: Condition, start_height_m: float, seed: int) -> None:
        intrinsics = DEFAULT_INTRINSICS
        if condition.gsd_m:
            side_px = min(round(2 * start_height_m / condition.gsd_m), _MAX_IMAGE_PX)
            intrinsics = Intrinsics.from_field_of_view(side_px, side_px, 90.0)
        self._camera = SimulatedCamera(scene, intrinsics)
        self._light = condition.light
        lean = np.random.default_rng(seed).uniform(0, math.tau)
        self._roll_deg, self._pitch_deg = condition.tilt_deg * math.sin(lean), condition.tilt_deg * math.cos(lean)

    def capture(self, pose: Pose, stamp_s: float) -> Frame:
        pose = replace(pose, roll_deg=pose.roll_deg + self._roll_deg, pitch_deg=pose.pitch_deg + self._pitch_deg)
        frame = self._camera.capture(pose, stamp_s)
        return replace(frame, image=self._light.apply(frame.image)) if self._light else frame
