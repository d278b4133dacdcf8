"""What each launch file takes and starts. Imports no ROS, so that it can be tested where `ros2 launch` is absent."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from talkdown.errors import InputError
from talkdown.flight.settings import CAMERA_SETTINGS, DESCRIPTIONS, MODEL_SETTINGS, Settings, parse_settings
from talkdown.inputs import read_yaml
from talkdown_ros.bags import layout
from talkdown_ros.graph import (
    AERIAL_NODES,
    DEFAULT_NAMESPACE,
    IMAGE_TOPIC,
    INFO_TOPIC,
    STATE_TOPIC,
    Spec,
    camera_topics,
    find,
    graph,
    spec,
)

Values = Mapping[str, str]
SITL_URL = "udpin:127.0.0.1:14540"
_BUILT_IN_ONLY = ("start", "heading", "height", "speed")


class Argument(NamedTuple):
    default: str
    description: str
    choices: tuple[str, ...] | None = None


def switch(default: bool, description: str) -> Argument:
    return Argument(str(default).lower(), description, ("true", "false", "True", "False"))


def is_on(value: str) -> bool:
    return value.lower() == "true"


def arguments(*settings: str, **others: str | Argument) -> dict[str, Argument]:
    """These settings, and what every launch file takes. `others` are more arguments, or other defaults."""
    declared = {name: Argument("", DESCRIPTIONS[name]) for name in settings} | {
        "namespace": Argument(DEFAULT_NAMESPACE, "one for each drone"),
        "use_sim_time": switch(False, "take the time from /clock"),
        "params_file": Argument("", "a YAML file of these arguments, which those on the command line override"),
        "autostart": switch(True, "configure and activate the nodes; false leaves that to a lifecycle manager"),
        "log_level": Argument("info", "debug, info, warn or error"),
        "loopback": switch(True, "keep DDS and Gazebo on this machine; false leaves them to your own settings"),
    }
    for name, other in others.items():
        declared[name] = other if isinstance(other, Argument) else declared[name]._replace(default=other)
    return declared


@dataclass(frozen=True)
class Program:
    """Something other than a node."""

    name: str
    command: list[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    required: bool = True
    """Whether the launch ends with it."""


@dataclass(frozen=True)
class Plan:
    nodes: list[Spec]
    programs: list[Program] = field(default_factory=list)


@dataclass(frozen=True)
class Setup:
    arguments: Mapping[str, Argument]
    compose: Callable[[Settings, Values, Path], Plan]
    """Also takes a folder that lasts as long as the launch."""

    def plan(self, given: Values, folder: Path) -> Plan:
        """Raises InputError."""
        values = {name: given.get(name, argument.default) for name, argument in self.arguments.items()}
        values["namespace"] = posixpath.join("/", values["namespace"].strip("/"))
        settings = parse_settings({name: values[name] or None for name in DESCRIPTIONS if name in values})
        if settings.record:
            layout.require_unused(settings.record)
        plan = self.compose(settings, values, folder)
        for node in plan.nodes:
            if node["package"] == "talkdown_ros":
                node["parameters"][0] |= {name: is_on(values[name]) for name in ("use_sim_time", "autostart")}
                node["parameters"][0] |= {"wait_for_autopilot": True} if node["executable"] == "bridge" else {}
        return plan

    def read(self, path: Path) -> dict[str, str]:
        """The arguments in a parameter file. They are not passed to single nodes, which must agree on them."""
        match read_yaml(path):
            case {"/**": {"ros__parameters": dict(values)}, **others} if not others:
                for name, value in values.items():
                    if name not in self.arguments or not isinstance(value, str):
                        raise InputError(f"{path}: {name!r} is not a single value for one of this launch's arguments")
                return values
        raise InputError(f"the parameter file {path} must hold only '/**:' with 'ros__parameters:' under it")


def _flight(settings: Settings, values: Values, _: Path) -> Plan:
    return Plan(graph(settings, values["namespace"]))


def _onboard(settings: Settings, values: Values, folder: Path) -> Plan:
    if not settings.autopilot or settings.simulates_camera:
        raise InputError("on board, the autopilot and the camera must be real; sim.launch.py simulates them")
    return _flight(settings, values, folder)


def _replay(settings: Settings, values: Values, _: Path) -> Plan:
    """Only the inputs are played, and into our namespace: a live drone's topics never hear them."""
    namespace, recorded = values["namespace"], posixpath.join("/", values["recorded_namespace"])
    if settings.camera == IMAGE_TOPIC and values["bag"] and layout.is_recording(Path(values["bag"])):
        settings = replace(settings, camera=layout.IMAGE.topic)
    if not settings.camera_topic:
        raise InputError(f"a replay's camera is an image topic of the bag, not {settings.camera!r}")
    sources = posixpath.join(recorded, STATE_TOPIC), *camera_topics(posixpath.join(recorded, settings.camera_topic))
    image = f"{IMAGE_TOPIC}/compressed" if settings.camera_topic.endswith("/compressed") else IMAGE_TOPIC
    targets = [posixpath.join(namespace, topic) for topic in (STATE_TOPIC, image, INFO_TOPIC)]
    settings = replace(settings, camera=targets[1])
    nodes = [spec(name, settings, namespace) for name in (*AERIAL_NODES, "display", "dialog")]
    nodes.append(spec("replay", settings, namespace) | {"name": "bridge"})
    find(nodes, "camera")["remappings"] = [(IMAGE_TOPIC, targets[1])]
    if not values["bag"]:
        return Plan(nodes)
    if not Path(values["bag"]).exists():
        raise InputError(f"no such bag: {values['bag']}")
    command = ["ros2", "bag", "play", str(Path(values["bag"]).absolute()), "--clock", "--disable-keyboard-controls"]
    command += ["--rate", values["rate"], *(["--loop"] if is_on(values["loop"]) else []), "--topics", *sources]
    command += ["--remap", *(f"{source}:={target}" for source, target in zip(sources, targets, strict=True))]
    return Plan(nodes, [Program("bag", command, required=is_on(values["loop"]))])


SIM = Setup(arguments(*DESCRIPTIONS), _flight)
PX4 = Setup(arguments(*DESCRIPTIONS, autopilot=SITL_URL, camera="/camera/image_raw"), _flight)
ONBOARD = Setup(
    arguments(
        *(name for name in DESCRIPTIONS if name not in ("scene", *_BUILT_IN_ONLY)),
        autopilot="/dev/ttyTHS1,921600",
        camera="/camera/image_raw",
    ),
    _onboard,
)
REPLAY = Setup(
    arguments(
        *CAMERA_SETTINGS,
        *MODEL_SETTINGS,
        "fence",
        namespace="replay",
        use_sim_time="true",
        camera=Argument(IMAGE_TOPIC, "the bag's image topic, in full or within recorded_namespace"),
        bag=Argument("", "the bag to play (default: you play one into this namespace yourself)"),
        recorded_namespace=Argument(DEFAULT_NAMESPACE, "the namespace of the flight that was recorded"),
        rate=Argument("1.0", "how many times real time the bag is played at"),
        loop=switch(True, "play the bag again and again"),
    ),
    _replay,
)
