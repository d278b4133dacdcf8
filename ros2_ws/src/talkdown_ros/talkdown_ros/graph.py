"""The nodes of a flight and their environment, for the launch files and `talkdown fly --ros` alike. Imports no ROS."""

import os
import posixpath
import secrets
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from talkdown.autopilot.transport import LOOPBACK
from talkdown.capture.source import Kind
from talkdown.flight.settings import CAMERA_SETTINGS, MODEL_SETTINGS, RECORDED_SETTINGS, Settings

DEFAULT_NAMESPACE = "talkdown"
STATE_TOPIC = "state"
IMAGE_TOPIC = "camera/image_raw"
INFO_TOPIC = "camera/camera_info"
_STAY_ON_LOOPBACK = "TALKDOWN_LOOPBACK"

NODE_SETTINGS = {
    "sim_vehicle": ("scene", "start", "heading", "height", "streets"),
    "sim_camera": ("scene",),
    "gazebo_camera": (),
    "bridge": ("autopilot", "fence", "speed"),
    "replay": (),
    "camera": (*CAMERA_SETTINGS, "autopilot", "record"),
    "detector": (*MODEL_SETTINGS, "autopilot", "record"),
    "grid": MODEL_SETTINGS,
    "navigator": (*MODEL_SETTINGS, "fence"),
    "streets": ("streets", "bundle"),
    "sim_streets": ("bundle",),
    "dialog": ("autopilot", "scene", *RECORDED_SETTINGS, *CAMERA_SETTINGS),
    "display": CAMERA_SETTINGS,
    "recorder": ("record", *RECORDED_SETTINGS),
}
"""Each executable, and the settings that are its parameters."""
RENDERING_NODES = ("sim_camera", "gazebo_camera")
PERCEPTION_NODES = ("camera", "detector", "grid")
AERIAL_NODES = (*PERCEPTION_NODES, "navigator")
HOUSEMATES = ("sim_camera", *PERCEPTION_NODES)
"""They share the process `PERCEPTION`, and remember nothing that its restart could lose."""
PERCEPTION = "perception"
Spec = dict[str, Any]
"""The keyword arguments of a `launch_ros.actions.Node`."""


def graph(settings: Settings, namespace: str) -> list[Spec]:
    """The nodes of a flight."""
    aerial = AERIAL_NODES if settings.has_camera or not settings.streets else ()
    nodes = [spec(name, settings, namespace) for name in ("bridge", *aerial, "display", "dialog")]
    if settings.has_streets:
        nodes.insert(-1, streets_spec(settings, namespace))
    if settings.record:
        nodes.insert(-1, spec("recorder", settings, namespace))
    if settings.simulates_camera:
        nodes.insert(0, spec("sim_camera", settings, namespace))
    if not settings.autopilot:
        port = _free_udp_port()
        nodes.insert(0, spec("sim_vehicle", settings, namespace, vehicle_port=port))
        find(nodes, "bridge")["parameters"][0]["vehicle_port"] = port
    if topic := settings.camera_topic:
        find(nodes, "camera")["remappings"] = list(zip((IMAGE_TOPIC, INFO_TOPIC), camera_topics(topic), strict=True))
    return nodes


def processes(nodes: Sequence[Spec]) -> dict[tuple[str, ...], Spec]:
    """What to start, under the names of the nodes that it runs."""
    together = [node for node in nodes if node["executable"] in HOUSEMATES]
    if len(together) < 2:
        return {(node["name"],): node for node in nodes}
    names = tuple(node["name"] for node in together)
    shared = together[0] | {
        "executable": PERCEPTION,
        "name": None,
        "arguments": list(names),
        "parameters": [{key: value for node in together for key, value in node["parameters"][0].items()}],
        "remappings": [remapping for node in together for remapping in node["remappings"]],
    }
    return {names: shared} | {(node["name"],): node for node in nodes if node not in together}


def spec(executable: str, settings: Settings, namespace: str, **parameters: Any) -> Spec:
    return {
        "package": "talkdown_ros",
        "executable": executable,
        "name": executable,
        "namespace": namespace,
        "parameters": [_parameters(settings, NODE_SETTINGS[executable]) | parameters],
        "remappings": [],
    }


def streets_spec(settings: Settings, namespace: str) -> Spec:
    return spec("streets" if settings.streets else "sim_streets", settings, namespace) | {"name": "streets"}


def private_namespace() -> str:
    """So that two runs on one machine never hear each other."""
    return f"/{DEFAULT_NAMESPACE}_{secrets.token_hex(4)}"


def find(nodes: list[Spec], name: str) -> Spec:
    return next(node for node in nodes if node["name"] == name)


def camera_topics(topic: str) -> tuple[str, str]:
    """The full names of a camera's images and of its calibration."""
    image = posixpath.join("/", topic)
    return image, posixpath.join(posixpath.dirname(image.removesuffix("/compressed")), posixpath.basename(INFO_TOPIC))


def environment(*, loopback: bool = True) -> dict[str, str]:
    """What every process of the graph needs set before it imports ROS."""
    variables = {
        # Without this, an int in a float field is sent as garbage.
        "ROS_PYTHON_CHECK_FIELDS": "1",
        # Keeps frame-sized buffers on the heap, instead of mapping fresh pages for each frame.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
        "OPENBLAS_NUM_THREADS": "1",
        _STAY_ON_LOOPBACK: str(int(loopback)),
    }
    if loopback:
        # The profile alone decides. ROS's own "localhost" setting would add sockets on every interface.
        variables |= {
            "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
            "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("loopback.xml")),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
            "ROS_LOCALHOST_ONLY": "",
            "ROS_STATIC_PEERS": "",
            "ROS_DISCOVERY_SERVER": "",
        }
    return variables


def default_to_loopback() -> None:
    """For a node or client that was started by hand. Call it before `rclpy.init`."""
    os.environ.update(environment(loopback=os.environ.get(_STAY_ON_LOOPBACK) != "0"))


def _parameters(settings: Settings, keys: tuple[str, ...]) -> dict[str, Any]:
    values = {key: getattr(settings, key) for key in keys}
    if "camera" in values and settings.camera_kind is Kind.FILE:
        values["camera"] = Path(values["camera"])
    return {
        key: str(value.absolute()) if isinstance(value, Path) else value
        for key, value in values.items()
        if value is not None
    }


def _free_udp_port() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]
