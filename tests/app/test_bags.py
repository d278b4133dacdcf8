"""Recording, reading and reporting, none of which needs ROS."""

import errno
import json
import math
import random
import resource
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import yaml
from bagging import Page, chunk_ends, copy_as_ros2_bag, cut_copy, mcap_file, write_episode
from flying import BLUE_EN, HOME, START, TALKDOWN, environment, finish_fly, start_fly, write_scene
from mcap.reader import make_reader
from rosbags.rosbag2 import StoragePlugin

from talkdown.bundle_files import bundle_folder
from talkdown.camera import Frame, Intrinsics
from talkdown.errors import InputError
from talkdown.flight.entries import OPERATOR, Call, Consultation, Utterance
from talkdown.frames import Waypoint
from talkdown.guard import Cause, Envelope, FlightState, Status, Ticket
from talkdown.integrity import sha256
from talkdown.navigation.decision import Action, Candidate, Decision
from talkdown_app.main import main
from talkdown_ros.bags import recorder
from talkdown_ros.bags.codec import decode
from talkdown_ros.bags.comparison import waypoints, with_flight, with_human
from talkdown_ros.bags.layout import FlightInfo
from talkdown_ros.bags.recording import Recording
from talkdown_ros.bags.writer import BagWriter
from talkdown_ros.setups import REPLAY, SIM
from talkdown_sim.andh import views

MARKUP = '</title><script>alert(1)</script><img src="x"> & {{ 7 * 7 }}'
TURNS = ["the red roof", "the east one", "come home", "the blue roof", "900 m north", MARKUP]
STATE = FlightState(START, 1.0, 0.0, 0.0, HOME, True, 80, 0.0, None)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


@pytest.fixture(scope="module")
def flown(scene, tmp_path_factory):
    """Recorded into a folder that exists, where no ROS can be imported."""
    folder = tmp_path_factory.mktemp("flight #1 é")
    no_ros = (
        "import sys; sys.modules.update(dict.fromkeys(['rclpy', 'talkdown_interfaces', 'sensor_msgs', 'std_msgs']))"
    )
    command = [sys.executable, "-c", f"{no_ros}; {TALKDOWN[-1]}", "fly", "--scene", scene, "--record", folder, *TURNS]
    run = subprocess.run(command, env=environment(), text=True, capture_output=True)
    assert run.returncode == 1 and "beyond the limit" in run.stdout and "recording" not in run.stderr, run.stderr
    return folder


def calls(path, **options):
    with closing(Recording(path, **options)) as recording:
        return [step.consultation for step in recording.steps], recording.notes


def test_the_mcap_reader_opens_a_bag_that_its_metadata_describes(flown):
    metadata = yaml.safe_load((flown / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    with mcap_file(flown).open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert reader.get_header().profile == "ros2"
        messages = [(channel.topic, schema.name, each) for schema, channel, each in reader.iter_messages()]
    topics = [topic.removeprefix("/talkdown/") for topic, _, _ in messages]
    assert len(messages) == metadata["message_count"] and metadata["storage_identifier"] == "mcap"
    assert {"camera/image_raw/compressed", "pose", "journal/dialog", "perception/detections", "waypoint"} < set(topics)
    digest = sha256(bundle_folder(None) / "manifest.json")
    assert metadata["custom_data"] == {"talkdown_format": "1", "talkdown_bundle_sha256": digest}
    assert decode(messages[0][2].data, messages[0][1]).bundle_sha256 == digest
    last = next(decode(each.data, kind) for topic, kind, each in reversed(messages) if topic == "/talkdown/pose")
    assert (last.pose.position.x, last.pose.position.y) == pytest.approx(BLUE_EN, abs=2)
    seconds = metadata["duration"]["nanoseconds"] / 1e9
    assert topics.count("camera/image_raw/compressed") > seconds > 15  # The flight's time, not the computer's.


def test_a_bag_reads_back_as_its_turns(flown):
    with closing(Recording(flown)) as recording:
        turns = recording.turns
        assert [turn.text for turn in turns] == TURNS and not recording.notes
        assert [turn.outcome for turn in turns] == ["asked", "arrived", "arrived", "arrived", "refused", "refused"]
        verdicts = [[each for _, each in turn.events if isinstance(each, Ticket)] for turn in turns]
        assert [each.status for each in verdicts[1]] == [Status.ACTIVE, Status.DONE]
        assert [(each.status, each.cause) for each in verdicts[4]] == [(Status.REFUSED, Cause.ENVELOPE)]
        looks = [step for step in recording.steps if step.consultation.kind is Call.DECIDE]
        assert [recording.frame(step).pose for step in looks] == [recording.detections(step).pose for step in looks]
        assert [step.consultation.answering for step in recording.steps if step.consultation.text] == [0, 1, 0]


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_bag_of_ros2s_own_reads_alike_as_a_folder_as_a_file_and_without_metadata(flown, tmp_path, storage):
    copy = copy_as_ros2_bag(flown, tmp_path / "copy", storage).rename(tmp_path / "run #2? 50%")
    expected, _ = calls(flown)
    assert calls(copy) == calls(next(copy.glob("copy.*"))) == (expected, [])
    (copy / "metadata.yaml").write_text("")
    assert calls(copy, salvage=True)[0] == expected
    (copy / "metadata.yaml").unlink()
    found, (note,) = calls(copy)
    assert found == expected and "no metadata.yaml" in note


def test_a_bag_cut_anywhere_gives_its_beginning_and_says_so(flown, tmp_path):
    whole, _ = calls(flown)
    ends, dice = chunk_ends(flown), random.Random(0)
    counts = set()
    for size in {0, 5, *ends, *(dice.randrange(mcap_file(flown).stat().st_size) for _ in range(12))}:
        cut = cut_copy(flown, tmp_path / str(size), size)
        if size < ends[0]:
            with pytest.raises(InputError, match="nothing can be read"):
                calls(cut)
            continue
        with mcap_file(cut).open("ab") as file:
            file.write(bytes(size % 2 * 4096))  # A file system may have grown the file, and written nothing.
        found, (note,) = calls(cut)
        assert found == whole[: len(found)] and "cut short" in note
        counts.add(len(found))
    assert len(counts) > 2 and max(counts) == len(whole)


def test_an_sqlite_file_cut_short_gives_its_beginning(flown, tmp_path):
    whole, _ = calls(flown)
    file = copy_as_ros2_bag(flown, tmp_path / "copy") / "copy.db3"
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="--salvage"):
        calls(file)
    file.with_name("metadata.yaml").unlink()
    found, (note,) = calls(file)
    assert 0 < len(found) < len(whole) and found == whole[: len(found)] and "cut short" in note


def test_what_was_synced_is_readable_before_the_bag_is_closed(tmp_path):
    with closing(BagWriter(tmp_path, FlightInfo())) as writer:
        writer.add(Consultation(1, Call.INSTRUCT, STATE, "the shed"))
        writer.sync()
        assert [each.text for each in calls(tmp_path)[0]] == ["the shed"]


def test_a_full_disk_stops_the_recording_and_not_the_flight(scene, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    process = start_fly(
        "--scene", scene, "--record", tmp_path, "the blue roof", "come home", "--json", preexec_fn=limit
    )
    status, report, error = finish_fly(process)
    assert (status, report["outcome"]) == (0, "arrived")
    assert error.count("has stopped: File too large") == 1 and "Traceback" not in error
    assert "cut short" in calls(tmp_path)[1][0]


def test_a_disk_that_is_full_from_the_start_does_not_ground_the_drone(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(type(tmp_path), "mkdir", full)
    with closing(recorder.Recorder(tmp_path / "bag", FlightInfo())) as recording:
        recording.add(STATE)
    assert "No space left" in recording.problem


def test_a_disk_that_hangs_holds_nobody_up_and_fills_no_memory(tmp_path, monkeypatch):
    freed, warnings = threading.Event(), []
    monkeypatch.setattr(BagWriter, "add", lambda *_: freed.wait())
    frame = Frame(np.zeros((2000, 2000, 3), np.uint8), Intrinsics.from_field_of_view(2000, 2000, 90), START, 0.0)
    with closing(recorder.Recorder(tmp_path, FlightInfo(), warnings.append)) as recording:
        for event in [Utterance(1, OPERATOR, "stop"), *[frame] * 100]:
            recording.add(event)
        assert len(warnings) == 1 and "cannot keep up" in warnings[0]
        freed.set()


def test_nothing_is_overwritten(flown, tmp_path, capsys):
    before = mcap_file(flown).read_bytes()
    (notes := tmp_path / "notes.html").write_text("mine")
    for args in (
        ["fly", "--record", flown, "stop"],
        ["fly", "--record", notes, "stop"],
        ["fly", "--record", notes / "bag", "stop"],
        ["bag", "report", flown, "--out", notes],
        ["bag", "report", flown, "--out", mcap_file(flown), "--overwrite"],
    ):
        assert main(list(map(str, args))) == 2 and capsys.readouterr().err.count("\n") == 1
    with pytest.raises(InputError, match="never replaces"):
        SIM.plan({"record": str(flown)}, tmp_path)
    assert notes.read_text() == "mine" and mcap_file(flown).read_bytes() == before


def test_what_is_no_usable_bag_is_refused_by_its_cause(flown, tmp_path, capsys):
    def later(topic, data):
        return data[:4] + b"\x63\0\0\0new" if topic.endswith("journal/info") else data

    def without(word):
        return lambda topic, data: None if word in topic else data

    (tmp_path / "empty").mkdir()
    (tmp_path / "text.mcap").write_text("not a bag")
    two = copy_as_ros2_bag(flown, tmp_path / "two", namespaces=("/a", "/b"))
    for path, cause in {
        tmp_path / "none": "no such bag",
        tmp_path / "empty": "is not a bag",
        tmp_path / "text.mcap": "nothing can be read",
        two: "/a and /b",
        copy_as_ros2_bag(flown, tmp_path / "later", edit=later): "newer Talkdown (format 99",
        copy_as_ros2_bag(flown, tmp_path / "mute", edit=without("journal")): "has no topics",
        copy_as_ros2_bag(flown, tmp_path / "partial", edit=without("consultations")): "lacks journal/consultations",
    }.items():
        assert main(["bag", "report", str(path)]) == 2 and cause in capsys.readouterr().err
    assert calls(two, namespace="b") == calls(flown)


def test_a_report_is_one_page_where_words_stay_words(flown, tmp_path):
    command = ["bag", "report", str(flown), "--out", str(tmp_path / "page.html")]
    assert (main(command), main(command), main([*command, "--overwrite"])) == (0, 2, 0)
    page = Page(tmp_path / "page.html")
    assert MARKUP in page.text and not {"script", "img", "link"} & set(page.tags)
    assert len(page.links) == 5 and all(link.startswith("data:image/jpeg;base64,") for link in page.links)
    assert all(part in page.text for part in ("Decision 5", "1. blue roof", "90%", " ms", "refused. That is"))


def test_the_launch_files_record_and_play_a_recording(flown, tmp_path):
    nodes = {node["name"]: node for node in SIM.plan({"record": str(tmp_path)}, tmp_path).nodes}
    assert nodes["recorder"]["parameters"][0]["record"] == str(tmp_path)
    command = REPLAY.plan({"bag": str(flown)}, tmp_path).programs[0].command
    with mcap_file(flown).open("rb") as file:
        topics = {channel.topic for channel in make_reader(file).get_summary().channels.values()}
    assert (
        len(played := command[command.index("--topics") + 1 : command.index("--remap")]) == 3 and set(played) < topics
    )


def decided(action, en=None, height_m=60.0, heading_deg=0.0, roofs=()):
    waypoint = en and Waypoint(*HOME.to_lat_lon(en).tolist(), height_m, heading_deg)
    candidates = tuple(Candidate("roof", *HOME.to_lat_lon(roof).tolist(), (), 0.5) for roof in roofs)
    chosen = candidates[0] if candidates and action is not Action.ASK else None
    return Consultation(1, Call.DECIDE, STATE, decision=Decision(action, str(roofs), waypoint, chosen, candidates))


@pytest.mark.parametrize(
    ("old", "new", "remark"),
    [
        (decided(Action.MOVE, (0, 50), heading_deg=359), decided(Action.MOVE, (1, 51), heading_deg=1), ""),
        (decided(Action.MOVE, (0, 50)), decided(Action.MOVE, (3, 54)), "a waypoint lies 5.0 m"),
        (decided(Action.MOVE, (0, 50)), decided(Action.MOVE, (0, 50), 120), "a waypoint lies 60.0 m"),
        (decided(Action.MOVE, (0, 50)), decided(Action.MOVE, (0, 50), math.nan), "a waypoint lies nan m"),
        (decided(Action.MOVE, (0, 50)), decided(Action.MOVE, (0, 50), heading_deg=90), "a waypoint faces 90"),
        (decided(Action.MOVE, (0, 50)), decided(Action.NOT_FOUND), "not_found instead of move"),
        (decided(Action.ARRIVED, roofs=[(0, 0)]), decided(Action.ARRIVED, roofs=[(9, 0)]), "the chosen landmark"),
        (decided(Action.ASK, roofs=[(0, 9), (9, 0)]), decided(Action.ASK, roofs=[(9, 0), (0, 9)]), ""),
        (decided(Action.ASK, roofs=[(0, 9), (9, 0)]), decided(Action.ASK, roofs=[(9, 0), (0, 0)]), "the question"),
        (decided(Action.NOT_FOUND), Consultation(1, Call.DECIDE, STATE, fault="Broken."), "Broken."),
    ],
)
def test_decisions_match_if_the_drone_would_do_the_same(old, new, remark):
    comparison = with_flight(old, new, Envelope(), 2.0)
    assert comparison.agrees == (not remark) and comparison.remark.startswith(remark)


def test_beside_a_human_the_bearing_counts_and_the_guard_only_advises():
    human = decided(Action.MOVE, (0, 100), 200)
    near, far = (with_human(human, decided(Action.MOVE, en), Envelope()) for en in ((10, 40), (40, 40)))
    assert near.agrees and near.remark.startswith("14 degrees") and "height of 200 m" in near.advice and not far.agrees
    assert with_human(decided(Action.ARRIVED), decided(Action.ARRIVED), Envelope()).agrees


def test_an_avdn_episode_becomes_a_bag_along_the_humans_path(shared, tmp_path, caplog):
    record = json.loads((shared / "avdn/data/annotations/val_seen_data.json").read_text())[0]
    args = ["bag", "from-avdn", str(write_episode(record, tmp_path)), "--out", str(tmp_path / "out"), "--scenes"]
    assert main([*args, str(tmp_path / "none")]) == 2 and not (tmp_path / "out").exists()
    assert main([*args, str(tmp_path)]) == main([*args, str(tmp_path)]) == 0
    assert "1 of the 1 bags already" in caplog.text
    with closing(Recording(tmp_path / "out" / f"{record['map_name']}__{record['route_index']}")) as recording:
        *earlier, last = recording.turns
        question, instruction = map(str.strip, record["instructions"].split("[QUE]")[1].split("[INS]"))
        assert (len(earlier), earlier[-1].reply, last.text) == (len(record["pre_dialogs"]), question, instruction)
        _, first, _ = recording.steps
        frame, (goal,) = recording.frame(first), waypoints(first.consultation)
    start, end = np.array(record["gt_path_corners"])
    assert frame.pose.heading_deg == pytest.approx(record["angle"], abs=1) and frame.image.any()
    assert frame.pose.height_m == pytest.approx(views.side_m(start) / 2)
    moved_en = replace(HOME, lat=frame.pose.lat, lon=frame.pose.lon).to_en(goal.lat, goal.lon)
    assert moved_en == pytest.approx(views.offset_en(views.centre(start), views.centre(end)), abs=0.01)
