"""The graph as real processes, with fake models. The tests that take `drone` share one graph, in this order."""

import os
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from diagnostic_msgs.msg import DiagnosticStatus
from flying import BLUE_EN, HOME, fly, miss_m, write_scene
from graphs import WAIT_S, call, diagnosis, hearing, killing, on_executor, operating, start, until
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger
from talkdown_interfaces.action import Fly

from talkdown.errors import InputError
from talkdown.flight.rate import TOO_FAST
from talkdown.flight.result import Outcome
from talkdown.flight.settings import Settings
from talkdown.guard import Cause
from talkdown_ros import names
from talkdown_ros.graph import graph
from talkdown_ros.images import image_from_msg, image_to_msg
from talkdown_ros.remote import FORGOTTEN

NAMESPACE = f"/test_{os.getpid()}"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


@pytest.fixture(scope="module")
def runner(scene):
    nodes = graph(Settings(scene=scene, heading=0.0, speed=20.0), NAMESPACE)
    with start(nodes, TALKDOWN_TEST_GATE=str(scene.with_name("gate"))) as runner:
        yield runner


@pytest.fixture(scope="module")
def drone(runner):
    with operating(runner, NAMESPACE) as session:
        yield session


def change(drone, node, *labels):
    for label in labels:
        assert call(drone, ChangeState, f"{node}/change_state", transition=Transition(label=label)).success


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


def test_each_node_is_active_and_healthy_and_describes_its_parameters(runner, drone):
    with hearing(drone, names.DIAGNOSTICS) as heard:
        expected = {f"{NAMESPACE}/{name}" for name in runner.processes}
        until(
            lambda: expected <= {each.status[0].name for each in heard if each.status[0].level == DiagnosticStatus.OK}
        )
    again = Transition(id=Transition.TRANSITION_CONFIGURE)
    assert not call(drone, ChangeState, "bridge/change_state", transition=again).success
    assert call(drone, GetState, "bridge/get_state").current_state.label == "active"
    listed = call(drone, ListParameters, "bridge/list_parameters").result.names
    descriptors = call(drone, DescribeParameters, "bridge/describe_parameters", names=listed).descriptors
    assert {"speed", "autostart"} <= set(listed)
    assert [each.name for each in descriptors if not each.description] == ["use_sim_time"]


def test_a_cancel_is_served_while_the_navigator_is_still_thinking(drone):
    async def send_and_cancel():
        goal = await drone.action.send_goal_async(Fly.Goal(text="the slow blue roof"))
        return goal, await goal.cancel_goal_async()

    epoch = drone.helm.epoch
    assert len(on_executor(drone, send_and_cancel)[1].goals_canceling) == 1
    until(lambda: drone.helm.epoch > epoch)
    assert miss_m(drone.report(), (0, 0)) < 1


def test_a_stop_voids_a_decision_and_resume_takes_it_up(scene, drone):
    search = drone.begin("the slow blue roof")
    assert drone.say("stop").outcome is Outcome.HOLDING
    scene.with_name("gate").touch()
    assert search(None).cause is Cause.STOPPED and miss_m(drone.report(), (0, 0)) < 1
    resumed = drone.say("resume")
    assert (resumed.outcome, resumed.chosen.name, len(resumed.seen)) == (Outcome.ARRIVED, "blue roof", 2)


def test_viewers_get_standard_messages_and_cost_nothing_once_gone(drone):
    topics = (names.POSE, names.ODOMETRY, names.FIX, names.BATTERY, names.PATH, names.MARKERS, names.ANNOTATED)
    assert drone.node.count_subscribers(names.FRAME.name) == 0
    with ExitStack() as stack:
        heard = [stack.enter_context(hearing(drone, topic)) for topic in topics]
        pose, odometry, fix, battery, path, _, image = (until(messages.copy)[-1] for messages in heard)
        boxes = until(lambda: [each for array in heard[5] for each in array.markers if each.ns == "detections"])[0]
    for place in (pose.pose.position, odometry.pose.pose.position, path.poses[-1].pose.position):
        assert (place.x, place.y, place.z) == pytest.approx((*BLUE_EN, 60), abs=1.5)
    assert pose.header.frame_id == path.header.frame_id == f"{NAMESPACE[1:]}/map"
    assert HOME.to_en(fix.latitude, fix.longitude) == pytest.approx(BLUE_EN, abs=1.5)
    assert 0.5 <= battery.percentage <= 1 and min(abs(end.x - BLUE_EN[0]) for end in boxes.points) < 6
    assert (image_from_msg(image)[280:360, 280:360, 1] > 170).any()  # Only the drawing is that green.
    until(lambda: drone.node.count_subscribers(names.FRAME.name) == 0)


def test_transforms_and_detections_are_published_where_ros_has_their_messages(drone):
    if not (names.TF.type and names.DETECTIONS_2D.type):
        pytest.skip("needs tf2_msgs and vision_msgs")
    with hearing(drone, names.TF) as trees, hearing(drone, names.DETECTIONS_2D) as views:
        ours = f"{NAMESPACE[1:]}/base_link"
        body = until(lambda: [each for tree in trees for each in tree.transforms if each.child_frame_id == ours])[0]
        (roof,) = (each for each in until(views.copy)[-1].detections if each.results[0].hypothesis.class_id == "blue")
    assert (body.transform.translation.x, body.transform.translation.y) == pytest.approx(BLUE_EN, abs=1.5)
    assert (roof.bbox.center.position.x, roof.bbox.center.position.y) == pytest.approx((320, 320), abs=11)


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
    assert (ending.status, ending.result.error_code) == (GoalStatus.STATUS_CANCELED, Fly.Result.STOPPED)
    assert feedback[0].distance_remaining_m == pytest.approx(400, abs=1)
    assert drone.state().speed_m_s < 0.5 and miss_m(drone.report(), (30, -360)) > 20


def test_the_stop_service_ends_a_turn(drone):
    stop = drone.node.create_client(Trigger, "stop")
    assert stop.wait_for_service(WAIT_S)
    responses = []
    result = drone.begin("400 m north")(lambda _: responses or responses.append(stop.call(Trigger.Request())))
    assert result.cause is Cause.STOPPED and responses[0].success


def test_a_flood_of_goals_is_rejected_and_named_and_a_stop_within_it_is_served(drone):
    async def flood():
        texts = ["where are you?"] * 150 + ["stop"]
        return [await sent for sent in [drone.action.send_goal_async(Fly.Goal(text=text)) for text in texts]]

    move = drone.begin("400 m east")
    with hearing(drone, names.DIAGNOSTICS) as heard:
        until(heard.copy)
        *questions, stop = on_executor(drone, flood)
        assert stop.accepted and questions[0].accepted and not all(goal.accepted for goal in questions)
        until(lambda: any(each.status[0].message == TOO_FAST.message for each in heard))
    assert move(None).cause in (Cause.STOPPED, None)  # A busy computer may have finished the move.
    until(lambda: drone.say("come home").outcome is Outcome.ARRIVED)


def test_a_stop_brakes_while_the_dialog_hangs(runner, drone):
    dialog, epoch = runner.processes["dialog"], drone.helm.epoch
    dialog.send_signal(signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        try:
            reply = pool.submit(drone.say, "stop")
            until(lambda: drone.helm.epoch > epoch)
        finally:
            dialog.send_signal(signal.SIGCONT)
        assert reply.result().outcome is Outcome.HOLDING


def test_an_answer_never_reaches_a_navigator_that_has_forgotten_the_question(runner, drone):
    drone.say("come home")
    assert drone.say("the red roof").outcome is Outcome.ASKED
    with killing(runner, drone, "navigator") as kill:
        kill()
        answered = drone.say("the east one")
    assert (answered.outcome, answered.message) == (Outcome.FAILED, FORGOTTEN)
    assert not drone.say("no, the other one").outcome.done and miss_m(drone.report(), (0, 0)) < 1
    assert drone.say("the blue roof").outcome is Outcome.ARRIVED


@pytest.mark.parametrize("name", ["dialog", "bridge"])
def test_a_move_ends_in_a_hover_when_its_node_is_killed(runner, drone, name):
    drone.say("come home")
    track = drone.track()
    with killing(runner, drone, name) as kill:
        result = drone.begin("450 m north")(lambda progress: progress.distance_remaining_m > 430 or kill())
    assert result.outcome is Outcome.FAILED and name in result.message
    until(lambda: drone.state().speed_m_s < 0.5 and not drone.state().distance_remaining_m)
    assert miss_m(drone.report(), (0, 450)) > 20 and drone.track()[: len(track)] == track
    assert drone.say("come home").outcome is Outcome.ARRIVED and miss_m(drone.report(), (0, 0)) < 1


def test_an_inactive_bridge_commands_nothing_and_comes_back(drone):
    change(drone, "bridge", "deactivate", "cleanup")
    until(lambda: drone.helm.peer.inactive)
    assert drone.say("20 m north").outcome is Outcome.FAILED
    assert diagnosis(drone, "bridge", lambda status: status.level == DiagnosticStatus.WARN).message == "Not configured."
    change(drone, "bridge", "configure", "activate")
    diagnosis(drone, "dialog", lambda status: status.level == DiagnosticStatus.OK)
    assert drone.say("20 m east").outcome is Outcome.ARRIVED and miss_m(drone.report(), (20, 0)) < 1


def test_a_best_effort_camera_of_the_user_is_heard_and_its_silence_is_named(drone):
    change(drone, "sim_camera", "deactivate")
    silence = diagnosis(drone, "camera", lambda status: status.level == DiagnosticStatus.ERROR)
    assert f"Nothing has come on {NAMESPACE}/camera/image_raw" in silence.message

    pixels = np.zeros((720, 1280, 3), np.uint8)
    pixels[100:120, 100:1100:200, 0] = 255
    image, info = (
        image_to_msg(pixels),
        CameraInfo(width=1280, height=720, k=[600.0, 0.0, 640.0, 0.0, 600.0, 360.0, 0.0, 0.0, 1.0]),
    )
    images = drone.node.create_publisher(Image, "camera/image_raw", qos_profile_sensor_data)
    infos = drone.node.create_publisher(CameraInfo, "camera/camera_info", qos_profile_sensor_data)

    def publish():
        image.header.stamp = drone.node.get_clock().now().to_msg()
        infos.publish(info)
        images.publish(image)

    timer = drone.node.create_timer(0.1, publish)
    drone.say("climb 5 m")
    assert drone.say("what do you see?").message == "I see 5 roofs."
    diagnosis(drone, "camera", lambda status: status.level == DiagnosticStatus.OK)
    timer.cancel()


def test_control_words_outlive_the_models(drone):
    for name in ("detector", "grid", "navigator"):
        change(drone, name, "shutdown")
    assert "navigator" in drone.say("the blue roof").message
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
