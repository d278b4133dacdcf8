"""The graph as a launch description. Needs `launch_ros`, which only an official ROS 2 install has."""

from typing import Any

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from talkdown.flight.settings import DESCRIPTIONS, parse_settings
from talkdown_ros.graph import environment, graph


def describe(**defaults: str) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, ""), description=description)
        for name, description in DESCRIPTIONS.items()
    ]
    arguments += [
        DeclareLaunchArgument("namespace", default_value="talkdown", description="one for each drone"),
        DeclareLaunchArgument("log_level", default_value="info", description="debug, info, warn or error"),
        DeclareLaunchArgument(
            "loopback",
            default_value="true",
            choices=["true", "false"],
            description="keep DDS on this machine; false leaves it to your own ROS settings",
        ),
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Any]:
    values = context.launch_configurations
    settings = parse_settings({name: values[name] or None for name in DESCRIPTIONS})
    shared = {
        "additional_env": environment(loopback=values["loopback"] == "true"),
        "ros_arguments": ["--log-level", values["log_level"]],
        "output": "screen",
    }
    return [Node(**node, **shared, on_exit=Shutdown()) for node in graph(settings, values["namespace"])]
