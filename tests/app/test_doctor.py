import json
import threading
from dataclasses import replace

import pytest
from ports import free_udp_ports

from talkdown.autopilot import Link
from talkdown.autopilot.fence_upload import Zone
from talkdown.autopilot.protocol import Codec, Mode, mavlink
from talkdown.autopilot.transport import Pipe
from talkdown.clock import SimulatedClock
from talkdown.errors import InputError
from talkdown.flight.settings import Settings
from talkdown.frames import Pose
from talkdown.guard import Envelope, Fence
from talkdown_app.doctor import computer
from talkdown_app.doctor.aircraft import check_aircraft, examine
from talkdown_app.doctor.findings import Verdict
from talkdown_app.main import main
from talkdown_sim.vehicle import Vehicle, serve

START = Pose(47.4, 8.5, 0, 0)
ROUND_HOME = Envelope(fence=Fence((Zone(True, (), 100),)))


@pytest.fixture
def vehicle():
    return Vehicle(SimulatedClock(), START)


def complaints(vehicle, envelope=ROUND_HOME, transport=None):
    findings = list(examine(Link(transport or vehicle.connect(), vehicle.clock), envelope, wait_s=5))
    assert all(bool(finding.advice) == (finding.verdict is not Verdict.OK) for finding in findings)
    return {finding.check: finding for finding in findings if finding.verdict is not Verdict.OK}


def test_a_sound_aircraft_passes(vehicle):
    vehicle.faults.duplication = 0.2
    assert complaints(vehicle) == {}


@pytest.mark.parametrize("height_m", [0, 60])
def test_the_doctor_neither_moves_nor_changes_the_vehicle(height_m):
    vehicle = Vehicle(SimulatedClock(), replace(START, height_m=height_m))
    vehicle.faults.battery_percent = 5  # a guard would return
    pipe, sent = vehicle.connect(), []
    write = pipe.write
    pipe.write = lambda data: (sent.extend(Codec(0, 0).decode(data)), write(data))
    assert complaints(vehicle, transport=pipe)["battery"].verdict is Verdict.FAIL
    assert {message.get_type() for message in sent} == {"HEARTBEAT", "TIMESYNC", "COMMAND_LONG", "PARAM_REQUEST_READ"}
    asked = {message.command for message in sent if message.get_type() == "COMMAND_LONG"}
    assert asked == {mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, mavlink.MAV_CMD_REQUEST_MESSAGE}
    assert (vehicle.pose.height_m, vehicle.mode) == (height_m, Mode.HOLD)


@pytest.mark.parametrize(
    ("name", "value", "verdict"),
    [
        ("COM_LOW_BAT_ACT", 0, Verdict.FAIL),
        ("NAV_DLL_ACT", 0, Verdict.FAIL),
        ("NAV_DLL_ACT", 6, Verdict.FAIL),
        ("NAV_RCL_ACT", 5, Verdict.FAIL),
        ("COM_RCL_EXCEPT", 6, Verdict.WARN),
        ("COM_RC_IN_MODE", 4, Verdict.FAIL),
        ("MAN_OVERRIDE_SPD", -1.0, Verdict.FAIL),
        ("GF_ACTION", 1, Verdict.FAIL),
        ("GF_ACTION", 4, Verdict.FAIL),
        ("GF_MAX_HOR_DIST", 0.0, Verdict.WARN),
        ("RTL_RETURN_ALT", 150.0, Verdict.FAIL),
        ("RTL_TYPE", 2, Verdict.WARN),
        ("RTL_LAND_DELAY", -1.0, Verdict.FAIL),
        ("COM_DISARM_LAND", 0.0, Verdict.FAIL),
        ("COM_TAKEOFF_ACT", 1, Verdict.FAIL),
        ("MPC_ACC_HOR", 2.0, Verdict.WARN),
    ],
)
def test_an_unsafe_parameter_is_named_with_its_value(vehicle, name, value, verdict):
    vehicle.controller.parameters[name] = value
    assert {each.check: (each.verdict, each.detail) for each in complaints(vehicle).values()} == {
        name: (verdict, f"{value:g}")
    }


@pytest.mark.parametrize("name", ["COM_LOW_BAT_ACT", "MAN_OVERRIDE_SPD"])
def test_a_failsafe_that_cannot_be_read_does_not_pass(vehicle, name):
    del vehicle.controller.parameters[name]
    assert complaints(vehicle)[name].verdict is Verdict.FAIL


@pytest.mark.parametrize(("bits", "failed"), [(1, []), (2, ["COM_RC_OVERRIDE"])])
def test_older_firmware_has_another_stick_override(vehicle, bits, failed):
    del vehicle.controller.parameters["MAN_OVERRIDE_SPD"]
    vehicle.controller.parameters["COM_RC_OVERRIDE"] = bits
    assert list(complaints(vehicle)) == failed


@pytest.mark.parametrize(
    ("fault", "check", "words"),
    [
        ({"silent": True}, "link", "No autopilot"),
        ({"deaf": True}, "link", "answers nothing"),
        ({"gps_lost": True}, "GPS", "no position fix"),
        ({"gps_error_m": 12}, "GPS", "12.0 m out"),
        ({"battery_percent": -1}, "battery", "no charge"),
    ],
)
def test_a_fault_of_the_aircraft_fails(vehicle, fault, check, words):
    vars(vehicle.faults).update(fault)
    finding = complaints(vehicle)[check]
    assert finding.verdict is Verdict.FAIL and words in finding.detail


def test_other_firmware_is_named(vehicle, monkeypatch):
    monkeypatch.setattr("talkdown_sim.vehicle.reports._FIRMWARE", 0x010E0380)
    assert complaints(vehicle)["firmware"].detail == "PX4 v1.14.3, not a release, simulated"


def test_another_autopilot_is_named_and_asked_nothing(vehicle):
    far_end, near_end = Pipe.pair()
    far_end.write(Codec(1, 1).encode(mavlink.MAVLink_heartbeat_message(2, 3, 0, 0, 3, 3)))
    assert "ArduPilot" in complaints(vehicle, transport=near_end)["firmware"].detail
    assert {message.get_type() for message in Codec(0, 0).decode(far_end.read())} <= {"HEARTBEAT", "TIMESYNC"}


def test_a_fence_round_another_place_fails(vehicle):
    swapped = Envelope(fence=Fence((Zone(True, ((START.lon, START.lat),), 100),)))
    assert complaints(vehicle, swapped)["fence"].verdict is Verdict.FAIL


def test_a_missing_serial_port_fails(tmp_path):
    (finding,) = check_aircraft(str(tmp_path / "ttyTHS1"), Envelope(), 1)
    assert finding.verdict is Verdict.FAIL and "no serial port" in finding.detail


def test_a_missing_bundle_or_camera_fails(tmp_path):
    bundle, backend = computer.check_models(Settings(bundle=tmp_path), Envelope())
    assert (bundle.verdict, backend.verdict) == (Verdict.FAIL, Verdict.SKIP)
    (video := tmp_path / "flight.mp4").write_text("not a video")
    assert computer.check_camera(Settings(camera=str(video), fov=90), has_ros=True).verdict is Verdict.FAIL
    assert computer.check_camera(Settings(camera="/down/image_raw"), has_ros=False).verdict is Verdict.FAIL


def test_a_damaged_bundle_is_bad_input_after_the_other_checks(tmp_path, capsys):
    (tmp_path / "manifest.json").write_text('{"format": ')
    assert main(["doctor", "--bundle", str(tmp_path)]) == 2
    report, message = capsys.readouterr()
    assert "FAIL  bundle" in report and "skip  link" in report and "damaged" in message


@pytest.mark.parametrize(("ms", "verdict"), [(100, Verdict.OK), (1500, Verdict.WARN), (3500, Verdict.FAIL)])
def test_latency_is_held_against_the_age_that_an_image_may_reach(ms, verdict):
    assert computer.judge_latency({"detector": ms - 10, "navigator": 10}, Envelope()).verdict is verdict


@pytest.fixture
def without_ros(monkeypatch):
    def missing():
        raise InputError("no ROS")

    monkeypatch.setattr(computer, "require_ros", missing)


@pytest.mark.usefixtures("without_ros")
def test_ros_fails_only_where_it_is_needed():
    assert [computer.check_ros(needed).verdict for needed in (False, True)] == [Verdict.WARN, Verdict.FAIL]


def test_a_working_ros_passes(monkeypatch):
    pytest.importorskip("talkdown_interfaces")
    monkeypatch.setattr(computer, "default_to_loopback", lambda: None)  # it would outlast this test
    assert computer.check_ros(needed=True).verdict is Verdict.OK


@pytest.mark.usefixtures("without_ros")
def test_the_command_over_udp(vehicle, capsys):
    (port,), ended = free_udp_ports(1), threading.Event()
    vehicle.controller.parameters |= {"COM_LOW_BAT_ACT": 0}
    server = threading.Thread(target=serve, args=(vehicle, port, ended))
    server.start()
    try:
        status = main(["doctor", "--json", "--wait", "60", "--autopilot", f"udpin:127.0.0.1:{port}"])
    finally:
        ended.set()
        server.join()
    report = json.loads(capsys.readouterr().out)
    verdicts = {check["check"]: check["verdict"] for check in report["checks"]}
    assert (status, report["ok"], verdicts["COM_LOW_BAT_ACT"]) == (1, False, "fail")
    assert [verdicts[name] for name in ("bundle", "back end", "firmware", "NAV_DLL_ACT")] == ["ok"] * 4


@pytest.mark.parametrize(
    ("args", "cause"),
    [("--autopilot px4", "not an autopilot URL"), ("--wait nan", "--wait"), ("--fence none.plan", "none.plan")],
)
def test_bad_input_is_one_line_and_status_2(capsys, args, cause):
    assert main(["doctor", *args.split()]) == 2
    out, err = capsys.readouterr()
    assert not out and len(err.splitlines()) == 1 and cause in err
