"""`talkdown fly` in one process, with fake models and with torch blocked."""

import os
import pty
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from flying import BLUE_EN, EAST_RED_EN, HOME, START, finish_fly, fly, miss_m, start_fly, write_scene

from talkdown.clock import SimulatedClock
from talkdown_app.main import main
from talkdown_sim.vehicle import Vehicle, serve

FIELDS = {"outcome", "message", "lat", "lon", "height_m", "heading_deg", "track", "questions", "backend"}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


@pytest.fixture
def px4():
    """The built-in vehicle as a stand-in for a real one: on a UDP port, and not waiting for us."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    vehicle, ended = Vehicle(SimulatedClock(), replace(START, height_m=20.0)), threading.Event()
    server = threading.Thread(target=serve, args=(vehicle, port, ended, 5.0))
    server.start()
    yield vehicle, f"udpin:127.0.0.1:{port}"
    ended.set()
    server.join()


def test_a_dialog_gives_the_report_and_a_picture(scene, tmp_path):
    picture = tmp_path / "flight.png"
    status, report, _ = fly(
        "--scene", scene, "--start", "-33.9,151.2", "--picture", picture, "the red roof", "the east one"
    )
    assert (status, report["outcome"], set(report)) == (0, "arrived", FIELDS)
    assert report["questions"] == ["The one to the west, or the one to the east?"]
    assert miss_m(report, EAST_RED_EN) < 2
    track = np.array(report["track"])
    assert track[0].tolist() == [HOME.lat, HOME.lon, 60]
    assert track[-1].tolist() == [report["lat"], report["lon"], report["height_m"]]
    assert np.hypot(*np.diff(HOME.to_en(*track[:, :2].T), axis=0).T).max() < 5
    with PIL.Image.open(picture) as image:
        assert np.asarray(image).std() > 0
    assert list(tmp_path.iterdir()) == [picture]


@pytest.mark.parametrize(
    ("args", "status", "outcome"),
    [
        (["the red roof"], 1, "asked"),
        (["5 m north", "--no-answers", "the red roof"], 0, "arrived"),
        (["xqzt vbnm"], 1, "refused"),
    ],
)
def test_the_exit_status_follows_the_outcome(scene, args, status, outcome):
    got_status, report, _ = fly("--scene", scene, *args)
    assert (got_status, report["outcome"]) == (status, outcome)


def test_turns_are_read_from_a_file_as_windows_saves_it(scene):
    status, report, _ = fly("--scene", scene, typed="\ufeff10 m north\r\n\r\nthe blue roof\r\n")
    assert status == 0 and miss_m(report, BLUE_EN) < 2


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--scene", "nowhere.tif"], "nowhere.tif"),
        (["--scene", "plain.png"], "plain.png"),
        (["--fence", "nowhere.plan"], "nowhere.plan"),
        (["--start", "151.2,-33.9"], "swapped"),
        (["--height", "high"], "--height"),
        (["--sped", "3"], "--sped"),
        (["--speed", "-1"], "speed"),
        (["--autopilot", "carrier pigeon"], "autopilot"),
        (["--autopilot", ""], "autopilot"),
        (["--camera", "/down/image_raw"], "--ros"),
        (["--camera", "/dev/video0"], "calibration"),
        (["--picture", "plain.png"], "exists"),
        (["--picture", "plain.png/flight.png"], "cannot write"),
        (["10 m east", " "], "empty"),
        (["north " * 200], "1000 characters"),
    ],
)
def test_bad_input_is_one_line_and_status_2(scene, tmp_path, monkeypatch, capsys, args, cause):
    monkeypatch.chdir(tmp_path)
    PIL.Image.new("RGB", (8, 8)).save("plain.png")
    assert main(["fly", "--json", "--scene", str(scene), *args, "10 m north"]) == 2
    out, err = capsys.readouterr()
    assert not out and len(err.splitlines()) == 1 and cause in err


def test_stop_works_in_the_middle_of_a_flight_in_a_terminal(scene):
    keyboard, terminal = pty.openpty()
    process = start_fly("--scene", scene, "--json", stdin=terminal)
    os.write(keyboard, b"450 m north\n")
    assert "Flying 450 m north.\n" in iter(process.stderr.readline, "")
    os.write(keyboard, b"stop\n\x04")
    status, report, _ = finish_fly(process)
    os.close(keyboard), os.close(terminal)
    assert (status, report["outcome"]) == (0, "holding") and miss_m(report, (0, 0)) < 300


def test_a_real_vehicle_lands_on_confirmation_and_is_not_flown_by_the_built_in_town(px4):
    vehicle, url = px4
    status, report, err = fly("--autopilot", url, "the blue roof", "land", "yes")
    assert (status, report["outcome"], vehicle.armed) == (0, "landed", False)
    assert report["questions"] == ['Land here? Say "yes" to confirm.']
    assert "I have no camera" in err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_a_real_vehicle_hovering(px4, number):
    vehicle, url = px4
    process = start_fly("--autopilot", url, "450 m north")
    assert "Flying 450 m north.\n" in iter(process.stderr.readline, "")
    process.send_signal(number)
    status, _, err = finish_fly(process)
    stopped = vehicle.pose
    threading.Event().wait(0.5)
    assert (status, err) == (1, "talkdown: interrupted\n")
    assert vehicle.pose.lat == pytest.approx(stopped.lat, abs=1e-5)


def test_an_exact_move_loads_no_scene_and_no_navigator():
    watched = {"rasterio", "scipy", "PIL", "talkdown.perception.detector", "talkdown.navigation.navigator"}
    script = f"import sys; from talkdown_app.main import main; print(main(), {watched} & sys.modules.keys())"
    run = subprocess.run([sys.executable, "-c", script, "fly", "80 m north"], capture_output=True, text=True)
    assert run.stdout.splitlines()[-1] == "0 set()"
