"""What the launch files would start."""

from pathlib import Path

import pytest
from flying import HOME, write_scene

from talkdown.errors import InputError
from talkdown_ros import restart
from talkdown_ros.gazebo_setup import GAZEBO
from talkdown_ros.setups import ONBOARD, PX4, REPLAY, SIM
from talkdown_sim.gazebo.world import World

LAUNCH = Path(__file__).parents[2] / "launch"
SETUPS = {"sim": SIM, "px4": PX4, "onboard": ONBOARD, "replay": REPLAY, "gazebo": GAZEBO}
CAMERA = "/world/{}/model/x500_mono_cam_down_0/link/camera_link/sensor/camera/image"


def by_name(plan):
    return {node["name"]: node for node in plan.nodes}


@pytest.fixture
def installed(tmp_path, monkeypatch):
    for name in ("gz", "px4-gazebo"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("name", SETUPS)
def test_each_launch_file_describes_its_arguments_and_moves_as_a_whole(name, tmp_path):
    setup = SETUPS[name]
    assert f"describe({name.upper()})" in (LAUNCH / f"{name}.launch.py").read_text()
    assert all(argument.description for argument in setup.arguments.values())
    plan = setup.plan({"namespace": "fleet/two", "use_sim_time": "True", "vehicle": "external"}, tmp_path)
    assert {node["namespace"] for node in plan.nodes} == {"/fleet/two"}
    assert all(node["parameters"][0]["use_sim_time"] for node in plan.nodes if node["package"] == "talkdown_ros")


@pytest.mark.parametrize("given", [{"autopilot": ""}, {"camera": "sim"}])
def test_nothing_on_board_is_simulated(given, tmp_path):
    assert not [name for name in by_name(ONBOARD.plan({}, tmp_path)) if name.startswith("sim")]
    with pytest.raises(InputError, match="must be real"):
        ONBOARD.plan(given, tmp_path)


def test_a_replay_has_no_link_and_plays_only_inputs_into_its_own_namespace(tmp_path):
    plan = REPLAY.plan({"bag": str(tmp_path), "camera": "/down/image/compressed", "autopilot": "udpin:1"}, tmp_path)
    assert by_name(plan)["bridge"]["executable"] == "replay" and "udpin" not in str(plan)
    assert plan.programs[0].command[-8:] == [
        *["--topics", "/talkdown/state", "/down/image/compressed", "/down/camera_info", "--remap"],
        "/talkdown/state:=/replay/state",
        "/down/image/compressed:=/replay/camera/image_raw/compressed",
        "/down/camera_info:=/replay/camera/camera_info",
    ]
    with pytest.raises(InputError, match="no such bag"):
        REPLAY.plan({"bag": str(tmp_path / "none")}, tmp_path)


def test_px4_joins_a_world_that_is_made_from_the_scene(installed, tmp_path):
    plan = GAZEBO.plan({"scene": str(write_scene(tmp_path))}, tmp_path)
    gazebo, px4 = plan.programs
    world = World.open(Path(gazebo.command[-1]))
    assert (world.origin.lat, world.origin.lon) == pytest.approx((HOME.lat, HOME.lon), abs=1e-7)
    assert px4.environment["PX4_GZ_WORLD"] == world.name and not {"sim_vehicle", "sim_camera"} & set(by_name(plan))
    bridge = by_name(plan)["gazebo_bridge"]
    assert (CAMERA.format(world.name), "camera/image_raw") in bridge["remappings"]
    assert {each["GZ_IP"] for each in (gazebo.environment, px4.environment, bridge["additional_env"])} == {"127.0.0.1"}


def test_the_built_in_vehicle_starts_at_the_origin_of_a_world_or_near_it(installed, tmp_path):
    GAZEBO.plan({"scene": str(write_scene(tmp_path))}, tmp_path)
    given = {"vehicle": "builtin", "world": str(tmp_path)}
    nodes = by_name(GAZEBO.plan(given, tmp_path))
    assert nodes["sim_vehicle"]["parameters"][0]["place"] == "-33.900000000,151.200000000" and "sim_camera" not in nodes
    with pytest.raises(InputError, match="far from"):
        GAZEBO.plan(given | {"start": "-33,151.2"}, tmp_path)


def test_a_running_world_is_joined_by_name(tmp_path):
    plan = GAZEBO.plan({"vehicle": "external", "world": "field"}, tmp_path)
    assert not plan.programs and by_name(plan)["gazebo_bridge"]["remappings"][0][0] == CAMERA.format("field")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"px4_command": "absent"}, "cannot find PX4"),
        ({"use_sim_time": "false"}, "own time"),
        ({"world": "no.sdf"}, "no.sdf"),
    ],
)
def test_what_gazebo_lacks_is_named(installed, tmp_path, given, cause):
    with pytest.raises(InputError, match=cause):
        GAZEBO.plan(given, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_example_parameter_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "drone.yaml"
    path.write_text((LAUNCH / "onboard.yaml").read_text(), encoding, newline="\r\n")
    values = ONBOARD.read(path)
    assert by_name(ONBOARD.plan(values, tmp_path))["bridge"]["parameters"][0]["autopilot"] == "/dev/ttyTHS1,921600"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("/**: {ros__parameters: {fense: a.plan}}", "fense"),
        ("bridge: {ros__parameters: {fence: a.plan}}", "must hold only"),
        ("", "must hold only"),
        ("/**: [", "is not YAML"),
    ],
)
def test_no_line_of_a_parameter_file_is_ignored(tmp_path, text, cause):
    (tmp_path / "drone.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        ONBOARD.read(tmp_path / "drone.yaml")


def test_only_a_node_that_never_started_ends_the_launch():
    ending = [
        (status, lives) for status in (-9, 0, 1, 2, 3) for lives in (0, 1) if restart.ends_the_launch(status, lives)
    ]
    assert ending == [(1, 0), (2, 0)]
