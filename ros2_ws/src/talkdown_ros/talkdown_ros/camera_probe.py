"""The check of a camera's topic before flight."""

import secrets
import time
from contextlib import ExitStack
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from talkdown.capture.local import PATIENCE_S
from talkdown.capture.optics import Optics
from talkdown.errors import FlightFault
from talkdown.flight.settings import Settings
from talkdown_ros import names
from talkdown_ros.graph import camera_topics, default_to_loopback
from talkdown_ros.images import calibration_from_msg, header_seconds, image_from_msg, image_type
from talkdown_ros.spinning import spin_once

_MAX_SKEW_S = 5.0


def probe_topic(settings: Settings, patience_s: float = PATIENCE_S) -> str:
    """Takes one image and its calibration, and describes them. Raises InputError or FlightFault."""
    assert settings.camera_topic
    optics, (images, infos) = Optics(settings), camera_topics(settings.camera_topic)
    needed = [images] if optics.is_given else [images, infos]
    heard: dict[str, Any] = {}
    with ExitStack() as resources:
        default_to_loopback()
        context = rclpy.Context()
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        resources.callback(context.shutdown)
        node = rclpy.create_node(f"talkdown_probe_{secrets.token_hex(4)}", context=context)
        resources.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        resources.callback(executor.shutdown)
        executor.add_node(node)
        for topic, kind in ((images, image_type(images)), (infos, names.CAMERA_INFO.type)):
            node.create_subscription(kind, topic, partial(heard.__setitem__, topic), names.IMAGE.qos)
        until_s = time.monotonic() + patience_s
        while silent := [topic for topic in needed if topic not in heard]:
            if time.monotonic() > until_s:
                raise FlightFault(f"Nothing came on {silent[0]} within {patience_s:.0f} s.")
            spin_once(executor)
        skew_s = time.time() - header_seconds(heard[images])
        if abs(skew_s) > _MAX_SKEW_S and not node.count_publishers(names.CLOCK.name):
            raise FlightFault(f"The images on {images} are stamped {abs(skew_s):.0f} s away from this computer's time.")
    if not optics.is_given:
        optics.take_report(calibration_from_msg(heard[infos], rectified=optics.rectified))
    return optics.describe(image_from_msg(heard[images]))
