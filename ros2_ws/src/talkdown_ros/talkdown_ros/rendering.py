"""What the simulated cameras' nodes share."""

import threading
from collections.abc import Callable
from contextlib import ExitStack

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from talkdown_interfaces import msg

from talkdown.camera import Frame
from talkdown.frames import Pose
from talkdown_ros import convert, names
from talkdown_ros.images import image_to_msg, lens_to_msg
from talkdown_ros.node import FlightNode


class RenderingNode(FlightNode):
    """Publishes the view from each pose that the autopilot reports, while anybody listens."""

    capture: Callable[[Pose, float], Frame]

    def activate(self, resources: ExitStack) -> None:
        self._pose: Pose | None = None
        self._image, self._info = Image(), CameraInfo()
        self._images, self._infos = self.publisher(names.IMAGE), self.publisher(names.CAMERA_INFO)
        self._rendering = threading.Lock()
        self.subscribe({names.LATEST_STATE: self.on_state})

    def view(self, pose: Pose, stamp_s: float) -> Frame:
        with self._rendering:
            return self.capture(pose, stamp_s)

    def on_state(self, state: msg.FlightState) -> None:
        camera = self.housemates.get("camera")  # It listens too, but calls `view`.
        if not state.pose or self._images.get_subscription_count() <= bool(camera and camera.active):
            return
        pose = convert.pose_from_msg(state.pose[0])
        if pose != self._pose:
            frame = self.view(pose, state.stamp_s)
            self._pose, self._image, self._info = pose, image_to_msg(frame.image), lens_to_msg(frame.intrinsics)
        self._image.header = self._info.header = Header(stamp=state.header.stamp, frame_id=self.frame("camera_optical"))
        self._infos.publish(self._info)
        self._images.publish(self._image)
