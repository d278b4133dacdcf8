"""A downward camera over a scene."""

from typing import TYPE_CHECKING

from talkdown.camera import STRAIGHT_DOWN, Frame, Intrinsics, Mount, en_from_pixel
from talkdown.frames import LocalFrame, Pose

if TYPE_CHECKING:
    from talkdown_sim.scene import Scene

DEFAULT_INTRINSICS = Intrinsics.from_field_of_view(640, 640, 90.0)


class SimulatedCamera:
    def __init__(
        self, scene: "Scene", intrinsics: Intrinsics = DEFAULT_INTRINSICS, mount: Mount = STRAIGHT_DOWN
    ) -> None:
        self.mount = mount
        self.scene = scene
        self.intrinsics = intrinsics

    def capture(self, pose: Pose, stamp_s: float) -> Frame:
        view = en_from_pixel(self.intrinsics, pose, self.mount)
        image = self.scene.render(LocalFrame(pose.lat, pose.lon), view, self.intrinsics.width, self.intrinsics.height)
        return Frame(image, self.intrinsics, pose, stamp_s, self.mount)
