"""The launch files under the real `ros2 launch`, which only an official ROS 2 install has."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import closing, contextmanager

import pytest
from flying import BLUE_EN, environment, miss_m, write_scene
from graphs import WAIT_S, hearing, until

from talkdown.flight.result import Outcome
from talkdown_ros import names
from talkdown_ros.client import RosSession

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("ros2"), reason="needs the ros2 command")]
NAMESPACE = f"/launch_{os.getpid()}"


@contextmanager
def launch(log, name, *arguments):
    command = ["ros2", "launch", "talkdown_ros", f"{name}.launch.py", f"namespace:={NAMESPACE}", *arguments]
    variables = environment() | {"ROS_LOG_DIR": str(log.parent), "PYTHONUNBUFFERED": "1"}
    with log.open("w") as output:
        process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(WAIT_S)


@pytest.mark.parametrize("name", ["sim", "px4", "gazebo", "onboard", "replay"])
def test_each_file_lists_its_arguments(tmp_path, name):
    with launch(tmp_path / "log", name, "--show-args") as process:
        assert process.wait(WAIT_S) == 0
    listed = (tmp_path / "log").read_text()
    assert "'use_sim_time'" in listed and "no description given" not in listed


def test_a_mission_is_flown_and_a_killed_node_is_restarted(tmp_path):
    log, file = tmp_path / "log", tmp_path / "flight.yaml"
    file.write_text("/**: {ros__parameters: {height: 80, heading: 90, speed: 0}}")
    arguments = [f"scene:={write_scene(tmp_path)}", f"params_file:={file}", "height:=70", "use_sim_time:=true"]
    with launch(log, "sim", *arguments) as process, closing(RosSession(NAMESPACE, "onnxruntime-cpu")) as session:
        session.wait_until_ready()
        pose = session.state().pose
        assert (pose.height_m, pose.heading_deg) == pytest.approx((70, 90))
        with hearing(session, names.life("navigator")) as lives:
            until(lives.copy)
            os.kill(int(re.search(r"\[navigator-\d+\]: process started with pid \[(\d+)", log.read_text())[1]), 9)
            until(lambda: lives[-1].data not in (lives[0].data, names.STARTING))
        assert session.say("the blue roof").outcome is Outcome.ARRIVED and miss_m(session.report(), BLUE_EN) < 2
    assert process.returncode == 0 and "Traceback" not in log.read_text()


def test_a_node_that_cannot_start_ends_the_launch(tmp_path):
    with launch(tmp_path / "log", "onboard", f"autopilot:={tmp_path}/absent") as process:
        assert process.wait(WAIT_S) == 1
    assert "no serial port" in (tmp_path / "log").read_text()
