"""A PX4 autopilot and a ROS camera. The defaults suit PX4 SITL on this machine."""

from launch import LaunchDescription

from talkdown_ros.launching import describe


def generate_launch_description() -> LaunchDescription:
    return describe(autopilot="udpin:127.0.0.1:14540", camera="/camera/image_raw")
