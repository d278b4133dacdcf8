"""Camera ingest: on request, one undistorted frame with the pose at its capture."""

import math
import time
from contextlib import ExitStack, closing, suppress
from functools import partial

from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Float64, String
from talkdown_interfaces import msg

from talkdown.camera import Frame
from talkdown.capture.local import open_reader, prove
from talkdown.capture.optics import Optics
from talkdown.capture.pairing import Fix, Pairing, Shot
from talkdown.capture.reader import Reader
from talkdown.errors import FlightFault, InputError
from talkdown_ros import convert, names
from talkdown_ros.bags.layout import GLIMPSE_PERIOD_S
from talkdown_ros.diagnostics import Health
from talkdown_ros.images import ImageMessage, calibration_from_msg, header_seconds, image_from_msg, image_type
from talkdown_ros.inbox import Handler
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main
from talkdown_ros.rendering import RenderingNode
from talkdown_ros.stages import Outlet

PATIENCE_S = 20.0
"""Gazebo without a GPU takes several seconds over a frame."""
_MAX_DROPPED = 3
"""Images in a row that cannot be decoded, before a look is given up."""


class CameraNode(FlightNode):
    NAME = "camera"

    def configure(self, resources: ExitStack) -> None:
        self._optics = Optics(self.settings)

    def activate(self, resources: ExitStack) -> None:
        self._pairing = Pairing()
        self._reader: Reader | None = None
        self._info: CameraInfo | None = None
        self._wanted_s: float | None = None
        self._problem: str | None = None
        self._asked_at_s = self._image_at_s = 0.0
        self._dropped = 0
        self._fix: Fix | None = None
        self._frames = Outlet(self, names.FRAME, convert.frame_to_msg, taker="detector")
        self._faults = self.publisher(names.PERCEPTION_FAULT)
        self._glimpses, self._glimpsed_s = self.publisher(names.GLIMPSE), -math.inf
        topics: dict[names.Topic, Handler] = {names.STATE: self._on_state, names.LOOK: self._on_look}
        if self.settings.reads_camera:
            self._reader = resources.enter_context(closing(open_reader(self.settings, self._optics)))
            self.get_logger().info(f"The camera gives {prove(self._reader, self._optics)}.")
        else:
            self._images = names.NEWEST_IMAGE._replace(type=image_type(self.settings.camera))
            topics |= {names.CAMERA_INFO: self._on_info, self._images: self._on_image}
        self.subscribe(topics, then=self._answer)

    @property
    def _renderer(self) -> RenderingNode | None:
        """A simulated camera in this process, which then draws only the frames that are wanted."""
        node = self.housemates.get("sim_camera")
        return node if isinstance(node, RenderingNode) and node.active else None

    def health(self) -> Health:
        kind = self.settings.camera_kind
        problem = self._reader.fault if self._reader else None
        return Health(problem=problem or self._problem, values={"source": kind.value} if kind else {})

    def _on_image(self, image: ImageMessage) -> None:
        self._add(Shot(header_seconds(image), partial(image_from_msg, image)))

    def _add(self, shot: Shot) -> None:
        self._pairing.add_shot(shot.earlier(self._optics.delay_s))
        self._image_at_s = time.monotonic()

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _on_state(self, state: msg.FlightState) -> None:
        if state.pose:
            time_s = header_seconds(state)
            if self._reader:
                time_s += time.monotonic() - self.get_clock().now().nanoseconds * 1e-9
            self._fix = Fix(time_s, state.stamp_s, convert.pose_from_msg(state.pose[0]))
            rewound = self._pairing.add_fix(self._fix)
            if rewound and self._wanted_s is not None:
                self._wanted_s = state.stamp_s
            if rewound:
                self._glimpsed_s = -math.inf
        if self._renderer and (images := self.inputs.get(self._images)):
            images.hear()

    def _on_look(self, look: Float64) -> None:
        self._wanted_s, self._asked_at_s, self._dropped = look.data, time.monotonic(), 0

    def _answer(self) -> None:
        if self._wanted_s is None:
            self._glimpse()
            return
        try:
            if frame := self._take_frame(self._wanted_s):
                self._problem = None
                self._frames.give(frame)
            elif time.monotonic() - self._asked_at_s > PATIENCE_S:
                raise FlightFault(self._what_is_missing())
            else:
                return
        except Exception as error:
            self._problem = self.explain(error)
            self._faults.publish(String(data=self._problem))
        self._wanted_s = None

    def _glimpse(self) -> None:
        if self._glimpses.get_subscription_count() and not self.settings.plays_video:
            with suppress(FlightFault, InputError):  # The next look reports it.
                if frame := self._take_frame(self._glimpsed_s + GLIMPSE_PERIOD_S):
                    self._glimpsed_s = frame.stamp_s
                    self._glimpses.publish(convert.frame_to_msg(frame))

    def _take_frame(self, not_before_s: float) -> Frame | None:
        if renderer := self._renderer:
            fix = self._fix
            return renderer.view(fix.pose, fix.stamp_s) if fix and fix.stamp_s >= not_before_s else None
        if self._reader and (shot := self._reader.newest(not_before_s)):
            self._add(shot)
        pair = self._pairing.match(not_before_s)
        if pair is None or not (self._optics.is_given or self._info):
            return None
        try:
            image = pair[0].decode()
        except FlightFault as fault:
            self._pairing.drop_shots()
            self._dropped += 1
            if self._dropped >= _MAX_DROPPED:
                raise
            self.get_logger().warning(f"Dropped an image. {fault}")
            return None
        if not self._optics.is_given:
            self._optics.take_report(calibration_from_msg(self._info, rectified=self._optics.rectified))
        return self._optics.frame(image, pair[1])

    def _what_is_missing(self) -> str:
        if self._reader:
            return self._reader.fault or f"The camera gave no frame with a fresh pose within {PATIENCE_S:.0f} s."
        images = self.resolve_topic_name(names.IMAGE.name)
        if self._image_at_s < self._asked_at_s:
            return f"No image came on {images} within {PATIENCE_S:.0f} s."
        if not (self._optics.is_given or self._info):
            return f"No calibration came on {self.resolve_topic_name(names.CAMERA_INFO.name)}."
        return f"The images on {images} match no fresh pose; they must be stamped with the time of capture."


if __name__ == "__main__":
    main(CameraNode)
