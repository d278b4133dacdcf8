"""Sessions on an autopilot from this process, and as ROS nodes. Each imports its own needs, to start quickly."""

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from talkdown.autopilot import Link
from talkdown.errors import InputError
from talkdown.flight.guide import NoCamera, StreetGuide
from talkdown.flight.helm import LocalHelm
from talkdown.flight.session import LocalSession, Session
from talkdown.flight.settings import Settings
from talkdown.guard import Envelope, Guard
from talkdown.inference.bundle import Bundle
from talkdown_sim.simulation import Camera

_SOURCED = "TALKDOWN_ROS_SOURCED"


@contextmanager
def open_autopilot_session(
    url: str, camera: Camera | None, bundle: Bundle, envelope: Envelope, streets: StreetGuide | None
) -> Iterator[LocalSession]:
    from talkdown.capture.local import LocalCamera
    from talkdown.flight.aerial import AerialGuide, look_through
    from talkdown.flight.warm_up import warm_all

    with ExitStack() as resources:
        warm_all(bundle)
        guide = AerialGuide(bundle, look_through(camera.capture, bundle), envelope) if camera else NoCamera()
        helm = LocalHelm(Guard(resources.enter_context(closing(Link.open(url))), envelope))
        if isinstance(camera, LocalCamera):
            camera.state = lambda: helm.state
        helm.connect()
        resources.enter_context(helm.watching())
        yield LocalSession(
            helm, guide, bundle.backend, real_vehicle=True, streets=streets, has_camera=camera is not None
        )


@contextmanager
def open_ros_session(settings: Settings, bundle: Bundle) -> Iterator[Session]:
    from talkdown_ros.graph import default_to_loopback, graph, private_namespace
    from talkdown_ros.runner import Runner

    namespace = private_namespace()
    default_to_loopback()
    with closing(Runner(graph(settings, namespace))) as runner:
        from talkdown_ros.client import RosSession

        # Once it flies, the operator must keep "stop" and "come home" whichever other node dies.
        require_vital = partial(runner.require_alive, "bridge", "dialog")
        with closing(RosSession(namespace, bundle.backend, require_vital)) as session:
            session.wait_until_ready(runner.require_alive, runner.processes)
            yield session


def require_ros(what: str = "--ros") -> None:
    """Where `make setup` has used an official install that is not sourced, starts this command again inside it."""
    if all(importlib.util.find_spec(name) for name in ("rclpy", "talkdown_interfaces")):
        return
    script = Path(sys.prefix, "talkdown-env.sh")
    if not script.is_file() or _SOURCED in os.environ:
        remedy = "In a clone of Talkdown, 'make setup' installs both, or builds on a ROS 2 install that is sourced"
        raise InputError(f"{what} needs ROS 2 and Talkdown's messages. {remedy} (docs/install.md)")
    command = ["bash", "-c", 'source "$0" >&2 && exec "$@"', str(script), sys.executable, *sys.orig_argv[1:]]
    os.execvpe("bash", command, os.environ | {_SOURCED: "1"})
