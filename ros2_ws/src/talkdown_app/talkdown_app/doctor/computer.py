"""Checks of the companion computer: ROS, the models and the camera."""

import os
import subprocess
import sys
from collections.abc import Iterator

from talkdown import backends
from talkdown.capture.probe import probe_camera
from talkdown.errors import FlightFault, InputError
from talkdown.flight.settings import Settings
from talkdown.flight.warm_up import check_backend, open_bundle
from talkdown.guard import Envelope
from talkdown.inference.bundle import Bundle
from talkdown_app.doctor import ros_probe
from talkdown_app.doctor.findings import Finding, Verdict
from talkdown_app.flying.sessions import require_ros
from talkdown_ros.graph import default_to_loopback, environment

_ROS_TIMEOUT_S = 60
_SLOW_SHARE = 1 / 3
"""Of the age that an image may reach. The camera and the nodes need the rest."""


def check_ros(needed: bool) -> Finding:
    """Call it first: it may start the command again inside the ROS environment."""
    try:
        require_ros()
        default_to_loopback()
        command, variables = [sys.executable, "-m", ros_probe.__name__], os.environ | environment()
        probe = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=_ROS_TIMEOUT_S)
        if probe.returncode == 0:
            return Finding("ROS", Verdict.OK, f"{probe.stdout.strip()}; Talkdown's messages load")
        last_words = probe.stderr.strip().rpartition("\n")[2] or f"status {probe.returncode}"
        detail = f"a node does not start: {last_words}"
    except InputError:
        detail = "ROS 2 or Talkdown's messages are not installed"
    except subprocess.TimeoutExpired:
        detail = f"a node did not start within {_ROS_TIMEOUT_S} s"
    advice = "Run 'make setup', or build ros2_ws and source its install (docs/install.md)."
    if needed:
        return Finding("ROS", Verdict.FAIL, detail, advice)
    return Finding("ROS", Verdict.WARN, detail, f"{advice} Only --ros and the launch files need it.")


def check_models(settings: Settings, envelope: Envelope) -> Iterator[Finding]:
    try:
        bundle = Bundle.open(settings.bundle)
    except InputError as error:
        yield Finding(
            "bundle", Verdict.FAIL, str(error), "Copy the folder again, or make it anew with 'talkdown export'."
        )
        yield Finding("back end", Verdict.SKIP, "there is no bundle to run", "Mend the bundle first.")
        return
    yield Finding("bundle", Verdict.OK, f"{bundle.folder}: {len(bundle.manifest.sha256)} files match their hashes")
    try:
        graphs = check_backend(open_bundle(settings))
    except (InputError, FlightFault) as error:
        on_cpu = settings.backend == backends.CPU
        advice = "Export the bundle again." if on_cpu else f"See docs/jetson.md, or fly with --backend {backends.CPU}."
        yield Finding("back end", Verdict.FAIL, str(error), advice)
        return
    compared = sum(graph.error is not None for graph in graphs)
    detail = f"{settings.backend} runs {len(graphs)} graphs"
    yield Finding("back end", Verdict.OK, f"{detail}; {compared} match stored outputs" if compared else detail)
    yield judge_latency({graph.graph: graph.latency_ms for graph in graphs}, envelope)


def judge_latency(latencies_ms: dict[str, float], envelope: Envelope) -> Finding:
    total_ms, limit_ms = sum(latencies_ms.values()), 1000 * envelope.max_image_age_s
    detail = f"{total_ms:.0f} ms: " + ", ".join(f"{graph} {ms:.0f}" for graph, ms in latencies_ms.items())
    if total_ms <= _SLOW_SHARE * limit_ms:
        return Finding("latency", Verdict.OK, detail)
    advice = (
        f"A move is refused once its image is {envelope.max_image_age_s:g} s old. "
        "Close other programs, raise the power mode (nvpmodel), or choose a GPU --backend."
    )
    return Finding("latency", Verdict.FAIL if total_ms > limit_ms else Verdict.WARN, detail, advice)


def check_camera(settings: Settings, has_ros: bool) -> Finding:
    if settings.camera is None or settings.simulates_camera:
        return Finding("camera", Verdict.SKIP, "no real camera was named", "Give --camera to check one.")
    if settings.camera_topic and not has_ros:
        return Finding("camera", Verdict.FAIL, f"{settings.camera} is a ROS topic", "Mend ROS first.")
    try:
        if settings.reads_camera:
            return Finding("camera", Verdict.OK, probe_camera(settings))
        from talkdown_ros.camera_probe import probe_topic

        return Finding("camera", Verdict.OK, probe_topic(settings))
    except (InputError, FlightFault) as error:
        advice = "Check that the camera is on and not in use, and its name and calibration (docs/cameras.md)."
        return Finding("camera", Verdict.FAIL, str(error), advice)
