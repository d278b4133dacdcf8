"""What `gazebo.launch.py` takes and starts. Imports no ROS."""

import math
import os
import posixpath
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from talkdown.autopilot.transport import LOOPBACK
from talkdown.coordinates import parse_lat_lon
from talkdown.errors import InputError
from talkdown.flight.settings import RECORDED_SETTINGS, Settings
from talkdown.frames import LocalFrame
from talkdown_ros.graph import IMAGE_TOPIC, INFO_TOPIC, Spec, find, graph, spec
from talkdown_ros.setups import SITL_URL, Argument, Plan, Program, Setup, Values, arguments, is_on, switch
from talkdown_sim.gazebo.camera import PX4_MODEL, image_topic, require_gazebo
from talkdown_sim.gazebo.world import DEFAULT_NAME, MAX_RADIUS_M, NAME, World, write_world
from talkdown_sim.start import choose_start, open_scene


def _compose(settings: Settings, values: Values, folder: Path) -> Plan:
    namespace, vehicle, given = values["namespace"], values["vehicle"], values["world"]
    network = {"GZ_IP": LOOPBACK} if is_on(values["loopback"]) else {}
    settings = replace(settings, camera=posixpath.join(namespace, IMAGE_TOPIC))
    if vehicle != "builtin" and not is_on(values["use_sim_time"]):
        raise InputError("Gazebo stamps its images with its own time, so use_sim_time must be true")
    if vehicle == "external":
        is_name = not given or (NAME.fullmatch(given) and not Path(given).exists())
        name = (given or DEFAULT_NAME) if is_name else World.open(Path(given)).name
        return Plan([*graph(settings, namespace), _ros_gz_bridge(name, values) | {"additional_env": network}])

    require_gazebo()
    px4_command = shlex.split(values["px4_command"])
    if vehicle == "px4" and not (px4_command and shutil.which(px4_command[0])):
        raise InputError(f"cannot find PX4 as {values['px4_command']!r}: set px4_command, or try vehicle:=builtin")
    world = World.open(Path(given)) if given else _make_world(settings, folder)
    resources = os.pathsep.join(filter(None, [values["px4_models"], os.environ.get("GZ_SIM_RESOURCE_PATH")]))
    server = [
        "gz",
        "sim",
        "-r",
        *(["-s", "--headless-rendering"] if is_on(values["headless"]) else []),
        str(world.path),
    ]
    gazebo = Program("gazebo", server, network | {"GZ_SIM_RESOURCE_PATH": resources})
    if vehicle == "builtin":
        lat, lon = parse_lat_lon(settings.start) if settings.start else (world.origin.lat, world.origin.lon)
        if not math.hypot(*world.origin.to_en(lat, lon)) <= MAX_RADIUS_M:
            raise InputError(f"the start is far from the world's origin, {world.origin.lat},{world.origin.lon}")
        nodes = graph(replace(settings, autopilot=None, start=None), namespace)
        find(nodes, "sim_vehicle")["parameters"][0]["place"] = f"{lat:.9f},{lon:.9f}"
        camera = spec("gazebo_camera", settings, namespace, world=str(world.path)) | {"additional_env": network}
        return Plan([camera, *nodes], [gazebo])
    joining = {"PX4_GZ_STANDALONE": "1", "PX4_GZ_WORLD": world.name, "PX4_SIM_MODEL": f"gz_{PX4_MODEL}"}
    px4 = Program("px4", px4_command, network | joining | {"PX4_GZ_MODELS": values["px4_models"]})
    bridge = _ros_gz_bridge(world.name, values) | {"additional_env": network}
    return Plan([*graph(settings, namespace), bridge], [gazebo, px4])


def _make_world(settings: Settings, folder: Path) -> World:
    start = choose_start(settings)
    with open_scene(settings.scene) as scene:
        return write_world(scene, folder, LocalFrame(start.lat, start.lon))[0]


def _ros_gz_bridge(world_name: str, values: Values) -> Spec:
    image = values["gazebo_camera"] or image_topic(world_name)
    crossings = [
        (image, IMAGE_TOPIC, "sensor_msgs/msg/Image[gz.msgs.Image"),
        (f"{posixpath.dirname(image)}/camera_info", INFO_TOPIC, "sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo"),
        (f"/world/{world_name}/clock", "/clock", "rosgraph_msgs/msg/Clock[gz.msgs.Clock"),
    ]
    return {
        "package": "ros_gz_bridge",
        "executable": "parameter_bridge",
        "name": "gazebo_bridge",
        "namespace": values["namespace"],
        "arguments": [f"{source}@{types}" for source, _, types in crossings],
        "remappings": [(source, target) for source, target, _ in crossings],
    }


GAZEBO = Setup(
    arguments(
        *("scene", "start", "heading", "height", "speed", "autopilot", *RECORDED_SETTINGS, "record"),
        autopilot=SITL_URL,
        use_sim_time="true",
        start=Argument("", "LAT,LON of a new world's origin, and of the built-in vehicle (default: the middle)"),
        world=Argument("", "what 'talkdown world' wrote, or a running world's name (default: made from the scene)"),
        vehicle=Argument(
            "px4",
            "px4 starts Gazebo and PX4 SITL; external joins both; builtin moves Gazebo's camera with no PX4",
            ("px4", "external", "builtin"),
        ),
        headless=switch(True, "no Gazebo window"),
        px4_command=Argument("px4-gazebo -d", "starts PX4 SITL"),
        px4_models=Argument("/opt/px4-gazebo/share/gz/models", "the folder of PX4's Gazebo models"),
        gazebo_camera=Argument("", f"Gazebo's image topic (default: that of PX4's {PX4_MODEL})"),
    ),
    _compose,
)
