"""A set-up as a launch description. Needs `launch_ros`, which only an official ROS 2 install has."""

import atexit
import itertools
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch_ros.actions import Node

from talkdown.errors import FlightFault
from talkdown_ros import restart, shared_memory
from talkdown_ros.graph import PERCEPTION, environment, processes
from talkdown_ros.setups import Setup, is_on


def describe(setup: Setup) -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description, choices=choices and list(choices))
        for name, (default, description, choices) in setup.arguments.items()
    ]
    # The file is read first, while only what was given on the command line is set.
    read, start = (OpaqueFunction(function=function, args=[setup]) for function in (_read_file, _processes))
    return LaunchDescription([read, *declarations, start])


def _read_file(context: LaunchContext, setup: Setup) -> None:
    if path := context.launch_configurations.get("params_file"):
        for name, value in setup.read(Path(path)).items():
            context.launch_configurations.setdefault(name, value)


def _processes(context: LaunchContext, setup: Setup) -> list[Any]:
    values = context.launch_configurations
    folder = tempfile.TemporaryDirectory(prefix="talkdown-")
    atexit.register(folder.cleanup)
    free_shared_memory = partial(shared_memory.free_abandoned, shared_memory.segments())
    atexit.register(free_shared_memory)
    plan = setup.plan(values, Path(folder.name))
    variables = environment(loopback=is_on(values["loopback"])) | {restart.NOTES_FOLDER: folder.name}
    programs = [
        ExecuteProcess(
            cmd=program.command,
            name=program.name,
            additional_env=variables | dict(program.environment),
            output="screen",
            on_exit=Shutdown() if program.required else None,
        )
        for program in plan.programs
    ]
    nodes = [
        Node(
            **node | {"additional_env": variables | node.get("additional_env", {})},
            ros_arguments=["--log-level", values["log_level"]],
            output="screen",
            respawn=True,
            respawn_delay=restart.DELAY_S,
            on_exit=_end_unless_it_started(node["name"] or PERCEPTION, free_shared_memory),
        )
        for node in processes(plan.nodes).values()
    ]
    return [*programs, *nodes]


def _end_unless_it_started(name: str, clean_up: Callable[[], None]) -> Callable[[Any, LaunchContext], None]:
    restarts = itertools.count()

    def on_exit(event: Any, context: LaunchContext) -> None:
        clean_up()
        if restart.ends_the_launch(event.returncode, next(restarts)) and not context.is_shutdown:
            raise FlightFault(f"the {name} node could not start")  # `Shutdown` would end the launch with status 0.

    return on_exit
