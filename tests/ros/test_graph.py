import re
from dataclasses import fields
from pathlib import Path

import pytest

from talkdown.errors import InputError
from talkdown.flight.settings import Settings, parse_settings
from talkdown_ros import graph

ALWAYS = {"bridge", "camera", "detector", "grid", "navigator", "dialog", "display"}


def nodes(**settings):
    return {node["name"]: node for node in graph.graph(Settings(**settings), "/drone")}


@pytest.mark.parametrize(
    ("settings", "simulated"),
    [
        ({}, {"sim_vehicle", "sim_camera", "streets"}),
        ({"camera": "down/image"}, {"sim_vehicle"}),
        ({"autopilot": "udpin:14540"}, set()),
        ({"autopilot": "udpin:14540", "scene": Path("a.tif")}, {"sim_camera"}),
        ({"autopilot": "udpin:14540", "camera": "sim"}, {"sim_camera", "streets"}),
    ],
)
def test_only_what_was_asked_for_is_simulated(settings, simulated):
    assert set(nodes(**settings)) == ALWAYS | simulated


def test_each_node_has_a_module():
    assert {path.stem for path in Path(graph.__file__).parent.glob("nodes/[a-z]*.py")} == {
        *graph.NODE_SETTINGS,
        graph.PERCEPTION,
    }


def test_the_calibration_is_read_beside_the_image_topic():
    assert nodes(camera="down/image")["camera"]["remappings"] == [
        ("camera/image_raw", "/down/image"),
        ("camera/camera_info", "/down/camera_info"),
    ]


def test_launch_arguments_are_read_from_text():
    assert parse_settings({"height": "40", "scene": "a.tif", "fence": None}) == Settings(Path("a.tif"), height=40.0)
    with pytest.raises(InputError, match=r"height.*'high'"):
        parse_settings({"height": "high"})


@pytest.mark.parametrize("name", graph.NODE_SETTINGS)
def test_a_node_is_given_each_setting_that_it_reads(name):
    source = (Path(graph.__file__).parent / "nodes" / f"{name}.py").read_text()
    read = set(re.findall(r"settings\.(\w+)", source)) & {field.name for field in fields(Settings)}
    assert read <= set(graph.NODE_SETTINGS[name])


def test_the_nodes_from_camera_to_grid_share_a_process_with_all_their_settings():
    started = graph.processes(graph.graph(Settings(camera="down/image", fov=80.0, bundle=Path("/b")), "/drone"))
    shared = started.pop(("camera", "detector", "grid"))
    assert shared["arguments"] == ["camera", "detector", "grid"] and shared["remappings"][0][1] == "/down/image"
    assert shared["parameters"][0].items() >= {"fov": 80.0, "bundle": "/b"}.items()
    assert set(started) == {("sim_vehicle",), ("bridge",), ("navigator",), ("display",), ("dialog",)}
