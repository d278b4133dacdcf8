"""Bags through the real nodes."""

import itertools
import json
import os
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from bagging import Page, bag, chunk_ends, copy_as_ros2_bag, cut_copy, write_episode
from flying import BLUE_EN, HOME, fly, write_scene
from graphs import hearing, killing, on_executor, operating, start, until
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from talkdown.errors import InputError
from talkdown.flight.entries import Call
from talkdown.flight.result import Outcome
from talkdown.flight.settings import Settings
from talkdown.guard import Cause, Ticket
from talkdown.inference.bundle import Bundle
from talkdown_app.flying.recording import LocalRecording
from talkdown_ros import names
from talkdown_ros.bags import layout
from talkdown_ros.bags.codec import typestore
from talkdown_ros.bags.recording import Recording
from talkdown_ros.graph import graph, private_namespace
from talkdown_ros.messages import ROS, type_name
from talkdown_ros.setups import REPLAY
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.simulation import Simulation
from talkdown_sim.start import open_scene, town_guide
from talkdown_sim.town import DEFAULT_START

TO_THE_BANK = "go to the second light, turn left, and stop at the bank"


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """With the real models: a stop midway, a correction in flight, a question and its answer, and a street route."""
    folder, bundle = tmp_path_factory.mktemp("flown"), Bundle.open()
    with open_scene(None) as scene, closing(LocalRecording(Settings(record=folder), SimulatedCamera(scene))) as tape:
        streets = town_guide(bundle)
        simulation = Simulation(None, DEFAULT_START, bundle, camera=tape, streets=streets)
        tape.start(simulation, streets)

        def interrupt(text, words):
            later = []

            def speak(progress):
                if not later and progress.distance_remaining_m < 30:
                    later.append(simulation.begin(words))

            return simulation.begin(text, may_ask=False)(speak).cause, later[0](None)

        assert interrupt("fly to the long blue roof at your two o'clock", "stop")[0] is Cause.STOPPED
        assert interrupt("the swimming pool", "no, I meant the long blue roof")[0] is Cause.REPLACED
        for text in ("what do you see?", "the red roof", "the bigger one", "come home", "face south-west", TO_THE_BANK):
            simulation.say(text, may_ask=text != TO_THE_BANK)
    return folder


@pytest.fixture(scope="module")
def replayed(flown, tmp_path_factory):
    """One run over the bag, a cut copy, and an SQLite copy whose first waypoint has been moved by 11 m."""
    folder = tmp_path_factory.mktemp("replayed")
    with closing(Recording(flown)) as recording:
        lat = recording.steps[1].consultation.decision.waypoint.lat
    moved = struct.pack("<d", lat), struct.pack("<d", lat + 1e-4)
    calls = itertools.count()

    def edit(topic, data):
        return data.replace(*moved, 1) if topic.endswith("consultations") and next(calls) == 1 else data

    ends = chunk_ends(flown)
    copies = (
        cut_copy(flown, folder / "cut", ends[len(ends) // 3] + 99),
        copy_as_ros2_bag(flown, folder / "db", edit=edit),
    )
    status, result, error = bag("replay", flown, *copies, "--json", "--report", folder / "page.html", fakes=False)
    assert status == 1, error
    return *result["bags"], error, Page(folder / "page.html")


def test_a_recorded_flight_replays_to_the_same_decisions(flown, replayed):
    whole, *_, page = replayed
    assert whole["passed"] and not whole["notes"]
    for decision in whole["decisions"]:
        assert decision["recorded"] | {"latency_s": 0} == decision["replayed"] | {"latency_s": 0}
    with closing(Recording(flown)) as recording:
        assert {step.consultation.kind for step in recording.steps} == set(Call)
        ended = [each.cause for _, each in recording.turns[0].events if isinstance(each, Ticket)]
    assert len(whole["decisions"][-1]["replayed"]["waypoints"]) > 1  # The legs along the streets.
    assert ended == [None, Cause.STOPPED] and len(whole["decisions"]) >= 7
    assert f"{len(whole['decisions'])} of {len(whole['decisions'])} decisions match" in page.text


def test_a_bag_cut_short_and_without_metadata_replays_what_is_readable_and_says_so(replayed):
    whole, cut, _, error, _ = replayed
    assert cut["passed"] and 0 < len(cut["decisions"]) < len(whole["decisions"])
    assert "cut short" in error and "no metadata.yaml" in error


def test_one_changed_decision_fails_a_replay_and_the_rest_are_still_compared(replayed):
    whole, _, changed, _, _ = replayed
    assert not changed["passed"] and "11.1 m" in changed["decisions"][0]["remark"]
    assert [each["agrees"] for each in changed["decisions"][1:]] == [True] * (len(whole["decisions"]) - 1)


def test_ros_reads_each_of_a_bags_messages_as_its_own(flown):
    with Reader(flown) as reader:
        firsts = {connection.msgtype: data for connection, _, data in reader.messages()}
    for kind, data in firsts.items():
        assert deserialize_message(bytes(data), getattr(ROS, kind.rpartition("/")[2]))
    assert len(firsts) >= 11


def test_an_avdn_episode_goes_to_a_bag_through_the_nodes_and_to_a_report(shared, tmp_path):
    (record,) = json.loads((shared / "avdn/data/complete_record.json").read_text())
    episodes = write_episode(record, tmp_path)
    status, folder, error = bag("from-avdn", episodes, "--scenes", tmp_path, "--out", tmp_path / "out", fakes=False)
    assert status == 0, error
    status, result, error = bag("replay", folder.strip(), "--json", "--report", tmp_path / "page.html", fakes=False)
    decisions = result["bags"][0]["decisions"]
    assert status == 0 and len(decisions) == len(record["gt_path_corners"]), error
    assert all(each["replayed"]["action"] and "human" in each["remark"] for each in decisions)
    assert "outside the limits" in decisions[0]["guard"]  # The human climbs to 132 m, and the replay goes on.
    page = Page(tmp_path / "page.html")
    assert len(page.links) == len(decisions) and "at your three o'clock" in page.text and "The human" in page.text


def test_the_nodes_record_what_one_process_does(tmp_path):
    turns = "the red roof", "the east one", "come home", "900 m north", "--scene", write_scene(tmp_path)
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda way: fly(*turns, "--record", tmp_path / str(len(way)), *way), [(), ("--ros",)])
    assert [(report["outcome"], "recording" in error) for _, report, error in runs] == [("refused", False)] * 2

    def told(folder):
        with closing(Recording(folder)) as recording:
            steps = [(step.consultation.decision, recording.frame(step)) for step in recording.steps]
            return (
                (recording.info, recording.notes),
                [(turn.text, turn.reply, len(turn.events)) for turn in recording.turns],
                [(decision, frame and frame.image.tobytes()) for decision, frame in steps],
            )

    assert told(tmp_path / "0") == told(tmp_path / "1")


def has_replied(folder):
    with suppress(InputError), closing(Recording(folder)) as recording:
        return any(turn.reply for turn in recording.turns) and len(recording.steps) > 1


@pytest.mark.slow
def test_the_documented_topics_replay_across_a_restart_and_a_new_recorder_replaces_nothing(tmp_path):
    """They are taken raw, as `ros2 bag record` takes them."""
    namespace, heard = f"/taped_{os.getpid()}", []
    topics = [each for each in vars(names).values() if isinstance(each, names.Topic)] + [names.life("navigator")]
    topics = [each for each in topics if each.name in {channel.topic for channel in layout.READ}]
    settings = Settings(scene=write_scene(tmp_path), speed=0.0, record=tmp_path / "ours")
    with start(graph(settings, namespace)) as runner, operating(runner, namespace) as session:

        def tape(topic):
            return session.node.create_subscription(
                topic.type, topic.name, lambda data: heard.append((topic, data)), topic.qos, raw=True
            )

        on_executor(session, lambda: list(map(tape, topics)))
        until(lambda: len(heard) == 2)
        assert session.say("the red roof").outcome is Outcome.ASKED
        until(lambda: has_replied(tmp_path / "ours"))
        with killing(runner, session, "navigator") as kill, killing(runner, session, "recorder") as kill_too:
            kill(), kill_too()
        session.say("stop")
        assert session.say("the blue roof").outcome is Outcome.ARRIVED
        until(lambda: sum(topic is names.DIALOG for topic, _ in heard) == 6)
    with Writer(tmp_path / "theirs", version=9, storage_plugin=StoragePlugin.SQLITE3) as writer:
        kinds = {topic.name: type_name(topic.type.__name__) for topic in topics}
        made = {
            name: writer.add_connection(f"{namespace}/{name}", kinds[name], typestore=typestore()) for name in kinds
        }
        for time_ns, (topic, data) in enumerate(heard):
            writer.write(made[topic.name], time_ns, data)
    status, out, error = bag("replay", tmp_path / "theirs", tmp_path / "ours")
    assert status == 0 and "3 of 3 decisions match" in out and "1 of 1 decisions match" in out, error
    with closing(Recording(tmp_path / "theirs")) as theirs, closing(Recording(tmp_path / "ours/part2")) as second:
        assert [step.after_restart for step in theirs.steps] == [False, False, True, False, False]
        assert second.turns[-1].outcome == "arrived"


@pytest.mark.slow
def test_the_replay_launch_decides_on_what_it_plays_of_a_recording(tmp_path):
    """The player here takes the topics and remappings of the launch's `ros2 bag play`."""
    assert fly("--scene", write_scene(tmp_path), "--record", tmp_path / "bag", "20 m west")[0] == 0
    namespace = f"/played_{os.getpid()}"
    plan = REPLAY.plan({"bag": str(tmp_path / "bag"), "namespace": namespace, "use_sim_time": "false"}, tmp_path)
    targets = dict(word.split(":=") for word in plan.programs[0].command if ":=" in word)
    with Reader(tmp_path / "bag") as reader:
        messages = [(each, bytes(data)) for each, _, data in reader.messages() if each.topic in targets]
    with start(plan.nodes) as runner, operating(runner, namespace) as session:
        kinds = {each.topic: getattr(ROS, each.msgtype.rpartition("/")[2]) for each, _ in messages}
        publishers = {topic: session.node.create_publisher(kinds[topic], targets[topic], 10) for topic in targets}

        def play():
            messages.append(played := messages.pop(0))
            publishers[played[0].topic].publish(played[1])

        on_executor(session, lambda: session.node.create_timer(0.2, play))
        with hearing(session, names.GRID) as grids, hearing(session, names.DECISION) as decisions:
            until(grids.copy)
            until(lambda: session.say("the blue roof").outcome is Outcome.REFUSED)
            goal = until(decisions.copy)[-1].waypoint[0]
    assert HOME.to_en(goal.lat, goal.lon) == pytest.approx(BLUE_EN, abs=1)


def test_a_recorder_that_is_found_late_misses_no_look(tmp_path):
    settings, namespace = Settings(scene=write_scene(tmp_path), speed=0, record=tmp_path / "bag"), private_namespace()
    nodes = [node for node in graph(settings, namespace) if node["name"] not in ("recorder", "display")]
    with start(nodes) as runner, operating(runner, namespace) as session:
        for text in ("what do you see?", "10 m north", "what do you see?"):
            assert session.say(text).outcome.done
        for topic in (names.FRAME, names.DETECTIONS):
            with hearing(session, topic._replace(qos=names.DIALOG.qos)) as heard:
                until(lambda: len({message.stamp_s for message in heard}) == 2)
