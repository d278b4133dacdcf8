"""A downward camera over a scene."""

from dataclasses import replace

from talkdown.camera import Frame, Intrinsics, en_from_pixel
from talkdown.frames import LocalFrame, Pose
from talkdown_sim.scene import Scene

DEFAULT_INTRINSICS = Intrinsics.from_field_of_view(640, 640, 90.0)
_LENS_HEIGHT_M = 0.1
"""Above the ground when the drone has landed."""


class SimulatedCamera:
    def __init__(self, scene: Scene, intrinsics: Intrinsics = DEFAULT_INTRINSICS) -> None:
        self.scene = scene
        self.intrinsics = intrinsics

    def capture(self, pose: Pose, stamp_s: float) -> Frame:
        view = en_from_pixel(self.intrinsics, replace(pose, height_m=max(pose.height_m, _LENS_HEIGHT_M)))
        image = self.scene.render(LocalFrame(pose.lat, pose.lon), view, self.intrinsics.width, self.intrinsics.height)
        return Frame(image, self.intrinsics, pose, stamp_s)
