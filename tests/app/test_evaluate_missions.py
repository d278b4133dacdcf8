import json
import subprocess
import sys

import evaluating
import numpy as np
import pytest
from evaluating import read_lines
from flying import BLUE_EN, EAST_RED_EN, HOME, environment, write_scene

from talkdown.errors import InputError
from talkdown_training.evaluation import flights
from talkdown_training.evaluation.conditions import CONDITIONS


def square(en):
    ring = HOME.to_lat_lon(np.add(en, [[-5, 5], [5, 5], [5, -5], [-5, -5], [-5, 5]]))[:, ::-1]
    return {"type": "Polygon", "coordinates": [ring.tolist()]}


MISSIONS = [
    {"id": "blue", "kind": "appearance", "say": "the blue roof", "goal": square(BLUE_EN)},
    {"id": "twins", "kind": "ambiguous", "say": "the red roof", "answer": "the east one", "goal": square(EAST_RED_EN)},
    {"id": "none", "kind": "absent", "say": "the green roof", "goal": None},
    {"id": "decoy", "kind": "absent", "say": "the blue roof", "goal": None},
    {"id": "blind", "say": "the blue roof"},
]


@pytest.fixture
def arguments(tmp_path):
    scene = write_scene(tmp_path)

    def write(missions, out="results.jsonl"):
        common = {"scene": scene.name, "start": {"lat": HOME.lat, "lon": HOME.lon, "heading_deg": 40, "height_m": 60}}
        (tmp_path / "missions.jsonl").write_text("".join(json.dumps(common | mission) + "\n" for mission in missions))
        return ["eval", "missions", tmp_path / "missions.jsonl", "--scenes", tmp_path, "--out", tmp_path / out]

    return write


@pytest.fixture
def talkdown(monkeypatch, capsys):
    return evaluating.command(monkeypatch, capsys)


def test_missions_are_flown_and_scored(talkdown, arguments, tmp_path):
    status, out, _ = talkdown(*arguments(MISSIONS), "--json")
    lines, metrics = read_lines(tmp_path / "results.jsonl"), json.loads(out)
    assert status == 0
    assert [(line["id"], line["outcome"], line["success"], line["moves"], line["chosen"]) for line in lines] == [
        ("blue", "arrived", True, 1, "blue roof"),
        ("twins", "arrived", True, 1, "red roof"),
        ("none", "not_found", True, 0, None),
        ("decoy", "arrived", False, 1, "blue roof"),
        ("blind", "arrived", None, 1, "blue roof"),
    ]
    assert {"message", "lat", "lon", "height_m", "heading_deg", "track", "questions", "backend"} <= set(lines[0])
    assert lines[0]["track"] == lines[3]["track"] == lines[4]["track"], "the goal must not change the flight"
    assert metrics.pop("kinds")["absent"]["success_pct"] == 50
    assert metrics == {
        "missions": 5,
        "scored": 4,
        "success_pct": 75,
        "asked_pct": 20,
        "wrong_arrival_pct": 25,
        "mean_moves": 0.8,
        "failed": 0,
    }


def test_without_answers_the_drone_guesses_and_a_rerun_replaces_the_results_only_if_asked(
    talkdown, arguments, tmp_path
):
    talkdown(*arguments(MISSIONS[:1], "new/results.jsonl"))
    again = [*arguments(MISSIONS[1:2], "new/results.jsonl"), "--no-answers"]
    assert talkdown(*again)[0] == 2
    assert read_lines(tmp_path / "new/results.jsonl")[0]["id"] == "blue"
    status, out, _ = talkdown(*again, "--overwrite")
    (line,) = read_lines(tmp_path / "new/results.jsonl")
    assert (status, line["questions"], line["success"], line["wrong_arrival"]) == (0, [], False, True)
    assert line["distance_m"] == pytest.approx(35, abs=2)
    assert out.splitlines()[-1].split() == ["all", "1", "1", "0.0", "0.0", "100.0", "1.0", "0"]


def test_a_question_with_no_answer_stays_open(talkdown, arguments, tmp_path):
    talkdown(*arguments([MISSIONS[1] | {"answer": None}]))
    assert read_lines(tmp_path / "results.jsonl")[0]["outcome"] == "asked"


@pytest.mark.parametrize("condition", ["tilt", "gsd-1"])
def test_other_cameras_still_arrive(talkdown, arguments, tmp_path, condition):
    talkdown(*arguments(MISSIONS[:1]), "--condition", condition)
    (line,) = read_lines(tmp_path / "results.jsonl")
    assert (line["success"], line["condition"]) == (True, condition)


def test_the_help_names_every_condition(talkdown, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    with pytest.raises(SystemExit):
        talkdown("eval", "missions", "--help")
    out = capsys.readouterr().out
    assert all(name in out for name in CONDITIONS if name != "plain")


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        ({"scene": "gone.tif"}, [], "line 2: no such scene"),
        ({"start": {"lat": 10, "lon": 10, "heading_deg": 0, "height_m": 60}}, [], "line 2: the start 10.0,10.0 is out"),
        ({}, ["--condition", "fog"], "no condition 'fog'"),
        ({}, ["--scenes", "nowhere"], "must be a folder"),
    ],
)
def test_bad_input_is_found_before_anything_flies(talkdown, arguments, tmp_path, monkeypatch, change, options, cause):
    monkeypatch.delattr(flights, "Simulation")
    status, out, err = talkdown(*arguments([MISSIONS[0], MISSIONS[4] | change]), *options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not (tmp_path / "results.jsonl").exists()


@pytest.mark.parametrize("out", ["missions.jsonl", "link.jsonl", "scene", "notes.jsonl/below", "."])
def test_inputs_and_folders_are_never_overwritten(talkdown, arguments, tmp_path, out):
    args = arguments(MISSIONS[:1], out)
    (tmp_path / "link.jsonl").symlink_to(tmp_path / "missions.jsonl")
    (tmp_path / "scene").symlink_to(next(tmp_path.glob("*.tif")))
    (tmp_path / "notes.jsonl").write_text('{"id": "mine", "outcome": "arrived"}\n')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert talkdown(*args, "--overwrite")[0] == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_run_keeps_the_earlier_results(talkdown, arguments, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    talkdown(*arguments(MISSIONS[2:3]))
    monkeypatch.setattr(flights, "Simulation", interrupt)
    assert talkdown(*arguments(MISSIONS), "--overwrite")[0] == 1
    assert [line["id"] for line in read_lines(tmp_path / "results.jsonl")] == ["none"]


def test_a_run_of_nothing_but_faults_is_not_done(talkdown, arguments, caplog):
    assert talkdown(*arguments([{"id": "x", "say": "the broken blue roof"}]))[0] == 1
    assert "network is broken" in caplog.text


def test_two_processes_without_torch_give_the_same_results(talkdown, arguments, tmp_path):
    talkdown(*arguments(MISSIONS[:3]))
    args = [sys.executable, evaluating.__file__, *arguments(MISSIONS[:3], "two.jsonl"), "--processes", "2"]
    run = subprocess.run(args, env=environment(fakes=False), capture_output=True, text=True, timeout=240)
    assert run.returncode == 0, run.stderr
    assert read_lines(tmp_path / "two.jsonl") == read_lines(tmp_path / "results.jsonl")


def test_a_scene_that_proves_damaged_in_flight_is_bad_input_and_not_a_failed_mission(talkdown, arguments, monkeypatch):
    def render(*_):
        raise InputError("the scene is damaged")

    monkeypatch.setattr(flights.Scene, "render", render)
    status, out, err = talkdown(*arguments(MISSIONS[:1]))
    assert (status, out) == (2, "")
    assert "the scene is damaged" in err
