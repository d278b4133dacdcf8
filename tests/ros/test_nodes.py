"""The graph as real processes, with fake models. The tests that take `drone` share one graph, in this order."""

import os
import select
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from flying import BLUE_EN, environment, fly, miss_m, write_scene
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from talkdown_interfaces.action import Fly

from talkdown.errors import InputError
from talkdown.flight.result import Outcome
from talkdown.flight.settings import Settings
from talkdown.guard import Cause
from talkdown_ros.client import RosSession
from talkdown_ros.graph import graph
from talkdown_ros.images import image_to_msg
from talkdown_ros.runner import Runner

NAMESPACE = f"/test_{os.getpid()}"
WAIT_S = 60


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


def start(nodes, **variables):
    """With none of the DDS settings in their environment, as when nodes are started by hand."""
    bare = {key: value for key, value in environment().items() if not key.startswith(("ROS_A", "FASTRTPS"))}
    with mock.patch.dict(os.environ, bare, clear=True, **variables):
        return closing(Runner(nodes))


@pytest.fixture(scope="module")
def runner(scene):
    nodes = graph(Settings(scene=scene, heading=0.0, speed=20.0), NAMESPACE)
    with start(nodes, TALKDOWN_TEST_GATE=str(scene.with_name("gate"))) as runner:
        yield runner


@pytest.fixture(scope="module")
def drone(runner):
    with closing(RosSession(NAMESPACE, "fake")) as session:
        session.wait_until_ready(runner.require_alive)
        yield session


def on_executor(session, coroutine):
    ended = threading.Event()
    task = session.executor.create_task(coroutine)
    task.add_done_callback(lambda _: ended.set())
    assert ended.wait(WAIT_S)
    return task.result()


def test_the_nodes_fly_a_mission_as_one_process_does_and_no_other_graph_hears_it(scene, drone):
    mission = ["--scene", scene, "the red roof", "the east one", "900 m north", "20 m west then climb 10 m"]
    mission += ["what do you see?", "the broken roof", "come home", "the blue \udcff roof"]
    status, report, _ = fly("--ros", *mission)
    assert (status, report) == fly(*mission)[:2]
    assert status == 0 and miss_m(report, BLUE_EN) < 2
    assert len(drone.track()) == 1


def test_every_socket_is_on_loopback(runner, drone):
    links = [link for process in runner.processes.values() for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    ours = {str(link.readlink()) for link in links}
    tables = [path for name in ("udp", "udp6", "tcp", "tcp6") if (path := Path("/proc/self/net", name)).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    assert {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in ours} == {"0100007F"}


def test_a_second_node_of_one_name_is_refused(drone):
    with start([node for node in graph(Settings(), NAMESPACE) if node["name"] == "dialog"]) as second:
        second.processes["dialog"].wait(WAIT_S)
        with pytest.raises(InputError, match="running already"):
            second.require_alive()


def test_a_stop_voids_a_decision_and_resume_takes_it_up(scene, drone):
    search = drone.begin("the slow blue roof")
    assert drone.say("stop").outcome is Outcome.HOLDING
    scene.with_name("gate").touch()
    assert search(None).cause is Cause.STOPPED and miss_m(drone.report(), (0, 0)) < 1
    resumed = drone.say("resume")
    assert (resumed.outcome, resumed.chosen.name, len(resumed.seen)) == (Outcome.ARRIVED, "blue roof", 2)


def test_a_cancel_is_served_in_flight_and_the_drone_holds(drone):
    feedback, under_way = [], threading.Event()

    def on_feedback(message):
        feedback.append(message.feedback)
        under_way.set()

    async def send():
        return await drone.action.send_goal_async(Fly.Goal(text="400 m south"), on_feedback)

    async def cancel():
        await goal.cancel_goal_async()
        return await goal.get_result_async()

    goal = on_executor(drone, send)
    assert under_way.wait(WAIT_S)
    ending = on_executor(drone, cancel)
    assert (ending.status, ending.result.error_code) == (5, Fly.Result.STOPPED)  # 5 is CANCELED
    assert feedback[0].distance_remaining_m == pytest.approx(400, abs=1)
    assert drone.state().speed_m_s < 0.5 and miss_m(drone.report(), (30, -360)) > 20


def test_the_stop_service_ends_a_turn(drone):
    stop = drone.node.create_client(Trigger, "stop")
    assert stop.wait_for_service(WAIT_S)
    responses = []
    result = drone.begin("400 m north")(lambda _: responses or responses.append(stop.call(Trigger.Request())))
    assert result.cause is Cause.STOPPED and responses[0].success


def test_a_best_effort_camera_of_the_user_is_heard(runner, drone):
    runner.processes["sim_camera"].terminate()
    runner.processes["sim_camera"].wait(WAIT_S)
    pixels = np.zeros((720, 1280, 3), np.uint8)
    pixels[100:120, 100:1100:200, 0] = 255
    image, info = image_to_msg(pixels), CameraInfo(width=1280, height=720, k=np.diag([600.0, 600.0, 1.0]).ravel())
    images = drone.node.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)
    infos = drone.node.create_publisher(CameraInfo, "camera/camera_info", qos_profile_sensor_data)

    def publish():
        image.header.stamp = drone.node.get_clock().now().to_msg()
        infos.publish(info)
        images.publish(image)

    timer = drone.node.create_timer(0.1, publish)
    drone.say("climb 5 m")
    assert drone.say("what do you see?").message == "I see 5 roofs."
    timer.cancel()


def test_control_words_outlive_the_models(runner, drone):
    for name in ("detector", "grid", "navigator"):
        runner.processes[name].terminate()
        assert runner.processes[name].wait(WAIT_S) == 0
    assert drone.say("come home").outcome is Outcome.ARRIVED and miss_m(drone.report(), (0, 0)) < 1


def test_a_node_ends_when_its_runner_is_killed():
    script = f"""
from talkdown.flight.settings import Settings
from talkdown_ros import graph, runner
nodes = runner.Runner(graph.graph(Settings(), "{NAMESPACE}_killed")[-1:])
print(nodes.processes["dialog"].pid, flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        node = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()
    assert select.select([node], [], [], WAIT_S)[0]
    os.close(node)
