"""Simulated camera: the scene as seen from each pose that the autopilot reports."""

from contextlib import ExitStack

from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from talkdown_interfaces import msg

from talkdown.frames import Pose
from talkdown_ros import convert, names
from talkdown_ros.images import image_to_msg
from talkdown_ros.node import FlightNode, main
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.start import open_scene


class SimCameraNode(FlightNode):
    NAME = "sim_camera"

    def __init__(self, resources: ExitStack) -> None:
        super().__init__(resources)
        scene = open_scene(self.settings.scene)
        resources.callback(scene.close)
        self._camera = SimulatedCamera(scene)
        self._pose: Pose | None = None
        self._image, self._info = Image(), CameraInfo()
        self._images, self._infos = self.publisher(names.IMAGE), self.publisher(names.CAMERA_INFO)
        self.subscribe(names.LATEST_STATE, self._on_state)

    def _on_state(self, state: msg.FlightState) -> None:
        if not state.pose:
            return
        pose = convert.pose_from_msg(state.pose[0])
        if pose != self._pose:
            frame = self._camera.capture(pose, state.stamp_s)
            lens = frame.intrinsics
            self._pose, self._image = pose, image_to_msg(frame.image)
            self._info = CameraInfo(width=lens.width, height=lens.height, k=lens.matrix.ravel())
        self._image.header = self._info.header = Header(stamp=state.header.stamp, frame_id="camera_optical")
        self._infos.publish(self._info)
        self._images.publish(self._image)


if __name__ == "__main__":
    main(SimCameraNode)
