"""Standard messages for RViz and Foxglove. It takes an input only while somebody listens to what is made of it."""

from contextlib import ExitStack
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.clock import Clock, ClockType
from rclpy.subscription import Subscription
from std_msgs.msg import Header
from talkdown_interfaces import msg

from talkdown_ros import convert, names, overlays, standard
from talkdown_ros.diagnostics import Health
from talkdown_ros.images import image_to_msg
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main

REVIEW_S = 1.0
_STATE, _FRAME, _DETECTIONS, _DECISION = names.LATEST_STATE, names.FRAME, names.DETECTIONS, names.DECISION
_INPUTS = [
    (names.POSE, [_STATE]),
    (names.BATTERY, [_STATE]),
    (names.TF, [_STATE]),
    (names.PATH, [_STATE]),
    (names.MARKERS, [_STATE, _DETECTIONS, _DECISION]),
    (names.ANNOTATED, [_FRAME, _DETECTIONS]),
    (names.DETECTIONS_2D, [_FRAME, _DETECTIONS]),
]


class DisplayNode(FlightNode):
    NAME = "display"

    def activate(self, resources: ExitStack) -> None:
        self._outputs = {output.name: self.publisher(output) for output, _ in _INPUTS if output.type}
        self._listeners: dict[str, int] = {}
        self._taken: list[Subscription] = []
        self._latest: dict[str, Any] = {}
        self._tracks = self.create_client(names.GET_TRACK.type, names.GET_TRACK.name)
        self._asked: Any = None
        resources.callback(self.destroy_client, self._tracks)
        resources.callback(self._unsubscribe)
        timer = self.create_timer(REVIEW_S, self._review, clock=Clock(clock_type=ClockType.STEADY_TIME))
        resources.callback(self.destroy_timer, timer)
        self.when_time_goes_back(self._latest.clear)

    def health(self) -> Health:
        missing = [output.name for output, _ in _INPUTS if not output.type]
        return Health(values={"listened_to": ", ".join(self._listeners), "lacking_messages": ", ".join(missing)})

    def _review(self) -> None:
        counts = {name: publisher.get_subscription_count() for name, publisher in self._outputs.items()}
        listeners = {name: count for name, count in counts.items() if count}
        if listeners != self._listeners:
            # Subscribing anew brings the last frame and decision again, for whoever has just come.
            self._listeners = listeners
            self._unsubscribe()
            needed = {topic.name: topic for output, inputs in _INPUTS if output.name in listeners for topic in inputs}
            self._taken = [
                self.create_subscription(topic.type, topic.name, partial(self._hear, topic), topic.listening_qos)
                for topic in needed.values()
            ]
        if self._wanted(names.PATH) and self._tracks.service_is_ready():
            if self._asked and not self._asked.done():
                self._tracks.remove_pending_request(self._asked)
            self._asked = self._tracks.call_async(names.GET_TRACK.type.Request())
            self._asked.add_done_callback(lambda answer: self._show_path(answer.result().points))

    def _unsubscribe(self) -> None:
        while self._taken:
            self.destroy_subscription(self._taken.pop())
        self._latest.clear()

    def _wanted(self, output: names.Topic) -> bool:
        return output.name in self._listeners

    def _publish(self, output: names.Topic, message: Any) -> None:
        self._outputs[output.name].publish(message)

    def _hear(self, topic: names.Topic, message: Any) -> None:
        before, self._latest[topic.name] = self._latest.get(topic.name), message
        if topic is _STATE:
            self._show_drone(message)
        elif topic is not _DECISION:
            self._show_view()
        has_moved_map = topic is _STATE and (before is None or before.home != message.home)
        if self._wanted(names.MARKERS) and (topic is _DETECTIONS or topic is _DECISION or has_moved_map):
            self._show_markers()

    def _header(self, frame: str) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self.frame(frame))

    def _show_drone(self, message: msg.FlightState) -> None:
        state, body = convert.state_from_msg(message), self.frame("base_link")
        header = Header(stamp=message.header.stamp, frame_id=self.frame("map"))
        if self._wanted(names.BATTERY):
            self._publish(names.BATTERY, standard.battery(self._header("base_link"), state.battery_percent))
        if state.pose and state.home and self._wanted(names.POSE):
            self._publish(names.POSE, PoseStamped(header=header, pose=convert.pose_in_map(state.home, state.pose)))
        if state.pose and state.home and self._wanted(names.TF):
            camera, mount = self.frame("camera_optical"), self.settings.camera_mount
            transforms = standard.transforms(header, body, camera, state.home, state.pose, mount)
            self._publish(names.TF, names.TF.type(transforms=transforms))

    def _show_view(self) -> None:
        taken, seen = self._latest.get(_FRAME.name), self._latest.get(_DETECTIONS.name)
        if not (taken and seen and taken.stamp_s == seen.stamp_s):
            return
        frame, detections = convert.frame_from_msg(taken), convert.detections_from_msg(seen)
        header = self._header("camera_optical")
        if self._wanted(names.ANNOTATED):
            image = image_to_msg(overlays.annotate(frame, detections))
            image.header = header
            self._publish(names.ANNOTATED, image)
        if self._wanted(names.DETECTIONS_2D):
            self._publish(names.DETECTIONS_2D, overlays.detections_2d(header, frame, detections))

    def _show_markers(self) -> None:
        state, seen, decided = (self._latest.get(topic.name) for topic in (_STATE, _DETECTIONS, _DECISION))
        if state and (home := convert.state_from_msg(state).home):
            detections = convert.detections_from_msg(seen) if seen else None
            decision = convert.decision_from_msg(decided) if decided else None
            header = Header(frame_id=self.frame("map"))  # With no stamp, a viewer needs no transform of that time.
            self._publish(names.MARKERS, overlays.markers(header, home, detections, decision))

    def _show_path(self, points: msg.Tensor) -> None:
        state = self._latest.get(_STATE.name)
        if state and (home := convert.state_from_msg(state).home):
            track = convert.tensor_from_msg(points).tolist()
            self._publish(names.PATH, standard.path(self._header("map"), home, track))


if __name__ == "__main__":
    main(DisplayNode)
