import json
import re

import evaluating
import numpy as np
import PIL.Image
import pytest
from evaluating import read_lines

from talkdown.frames import LocalFrame, Waypoint, unit_en
from talkdown.navigation.decision import Action, Decision
from talkdown_sim.andh import views
from talkdown_training.avdn import is_held_out, read_episodes, whole_dialogs
from talkdown_training.evaluation import andh

START = np.array([60.0, 10.0])
"""Where a benchmark metre east is half a true one."""


def view(en, heading_deg=0, side_m=100):
    return views.square(START + views.degrees(en), side_m, heading_deg).tolist()


def record(text, goal_en=None, angle=0, **fields):
    return {
        "map_name": "7",
        "route_index": "1_2",
        "instructions": f"[QUE] I flew 90 m at 90. Where now? [INS] {text} ",
        "gps_botm_left": (START - views.degrees([400, 400])).tolist(),
        "gps_top_right": (START + views.degrees([400, 400])).tolist(),
        "lat_ratio": 1 / views.METRES_PER_DEGREE,
        "lng_ratio": 2 / views.METRES_PER_DEGREE,
        "angle": angle,
        "gt_path_corners": [view((0, 0), angle), *([] if goal_en is None else [view(goal_en)])],
    } | fields


class DeadReckoner:
    """Takes "METRES m at DEGREES", from the nose."""

    def __init__(self, bundle):
        pass

    def instruct(self, text, pose, *, may_ask):
        assert not may_ask
        metres, turn_deg = map(float, re.match(r"(\d+) m at (\d+)", text).groups())
        self.goal = LocalFrame(pose.lat, pose.lon).to_lat_lon(metres * unit_en(pose.heading_deg + turn_deg))

    def decide(self, detections, grid):
        assert len(detections.boxes) == 0
        if np.hypot(*LocalFrame(*self.goal).to_en(detections.pose.lat, detections.pose.lon)) < 2:
            return Decision(Action.ARRIVED, "There.")
        return Decision(Action.MOVE, "Going.", Waypoint(*self.goal, 50.0, 0.0))


@pytest.fixture
def evaluate(monkeypatch, capsys, tmp_path):
    talkdown = evaluating.command(monkeypatch, capsys)

    def run(records, *options):
        (tmp_path / "data.json").write_text(json.dumps(records), "utf-8-sig")
        (tmp_path / "r").unlink(missing_ok=True)
        status, out, err = talkdown("eval", "andh", tmp_path / "data.json", "--out", tmp_path / "r", "--json", *options)
        return (status, err) if status else (json.loads(out), read_lines(tmp_path / "r"))

    return run


def end_en(line):
    return views.offset_en(START, views.centre(np.array(line["path_corners"][-1])))


def test_blank_views_measure_language_alone(evaluate, monkeypatch):
    monkeypatch.setattr(andh, "Navigator", DeadReckoner)
    monkeypatch.delattr(andh, "Detector")
    metrics, (right, wrong, near, unscored, off_map, silent) = evaluate(
        [
            record("180 m at 45", (180, 0), angle=45),
            record("100 m at 180", (0, 100)),
            record("0 m at 0", (10, 0), angle=90),
            record("40 m at 270"),
            record("900 m at 0"),
            record("", (0, 100)),
        ]
    )
    assert right["id"] == "7__1_2"
    assert end_en(right) == pytest.approx([180, 0], abs=0.5)
    assert len(right["path_corners"]) == 1 + 4, "at most 71 m on the diagonal, then 50 m a move"
    assert (right["spl"], wrong["gp"]) == pytest.approx((1, -100), abs=0.01)
    assert [line["first_move_within_30"] for line in (right, wrong, near, silent)] == [True, False, None, False]
    assert (unscored["success"], end_en(unscored)) == (None, pytest.approx([-40, 0], abs=0.5))
    assert (len(off_map["path_corners"]), off_map["outcome"]) == (10, "not_found")
    assert (metrics["scored"], metrics["sr"], metrics["first_move_within_30"]) == (4, 50, 33.33)


@pytest.mark.parametrize("angle", [0, 130, 250])
def test_a_landmark_seen_on_the_map_is_reached(evaluate, tmp_path, angle):
    pixels = np.full((800, 400, 3), (90, 130, 80), np.uint8)
    pixels[400 - 25 : 400 - 15, 200 + 13 : 200 + 17] = (0, 0, 255)
    PIL.Image.fromarray(pixels).save(tmp_path / "7.tif")
    metrics, (line,) = evaluate([record("the blue roof", (30, 20), angle)], "--scenes", tmp_path)
    assert (metrics["sr"], line["outcome"]) == (100, "arrived")
    assert end_en(line) == pytest.approx([30, 20], abs=2)


def rounds(*legs, last=None):
    """A dialog's records, last round first, from each round's words, start and goal."""
    return [
        record(text, route_index=f"3_{number}", last_round_idx=last or len(legs), angle=90 * (number - 1))
        | {"gt_path_corners": [view(start), *([view(goal)] if goal else [])]}
        for number, (text, start, goal) in enumerate(legs, 1)
    ][::-1]


def test_andh_full_flies_a_whole_dialog_to_its_last_goal(evaluate, monkeypatch, tmp_path):
    monkeypatch.setattr(andh, "Navigator", DeadReckoner)
    dialog = rounds(("600 m at 0", (0, -300), (0, 0)), ("keep on", (0, 0), (0, 300)))
    metrics, (line,) = evaluate(dialog, "--full")
    assert (line["id"], metrics["sr"], metrics["gp"]) == ("7__3_1", 100, pytest.approx(600, abs=2))
    assert len(line["path_corners"]) > 10, "more moves than one round allows"

    (whole,) = whole_dialogs(read_episodes(tmp_path / "data.json"))
    assert whole.instruction == "600 m at 0 keep on"
    assert "600 m at 0  [SEP] facing east [QUE] I flew" in whole.dialog


def test_andh_full_without_goals_is_flown_and_not_scored(evaluate):
    metrics, _ = evaluate(rounds(("a roof", (0, 0), None), ("a roof", (0, 90), None)), "--full")
    assert (metrics["episodes"], metrics["scored"]) == (1, 0)


def test_a_submission_has_the_reference_form_and_replaces_a_file_only_if_asked(evaluate, monkeypatch, tmp_path):
    monkeypatch.setattr(andh, "Navigator", DeadReckoner)
    path, records = tmp_path / "output_test_result.npy", [record("40 m at 90", angle=30)]
    path.write_text("mine")
    _, (line,) = evaluate(records, "--submission", path, "--overwrite")
    ((name, flight),) = np.load(path, allow_pickle=True).item().items()
    assert name == flight["instr_id"] == "7__1_2"
    assert flight["path_corners"] == list(zip(line["path_corners"], [30, 120], strict=True))
    assert b"_core" not in path.read_bytes(), "NumPy 1 has no such module"

    np.save(path, np.arange(3))
    assert evaluate(records, "--submission", path)[0] == 2
    assert evaluate(records, "--submission", tmp_path / "r")[0] == 2
    assert np.load(path).tolist() == [0, 1, 2]


def test_a_file_in_another_letter_case_flies_alike(evaluate, tmp_path):
    PIL.Image.new("RGB", (400, 800), "blue").save(tmp_path / "7.TIF")
    clean = record("the blue roof", (30, 20))
    shouted = {key.upper(): value for key, value in clean.items()} | {"INSTRUCTIONS": clean["instructions"].lower()}
    assert evaluate([shouted], "--scenes", tmp_path) == evaluate([clean], "--scenes", tmp_path)
    (tmp_path / "data.json").write_text(json.dumps([shouted]))
    assert read_episodes(tmp_path / "data.json")[0].instruction == "the blue roof"


def test_held_out_maps(evaluate):
    assert [name for name in map(str, range(1, 10)) if is_held_out(name)] == ["4", "6"]
    _, lines = evaluate([record("a roof", map_name=name) for name in (4, "5")], "--held-out")
    assert [line["id"] for line in lines] == ["4__1_2"]


def test_an_episode_gives_its_words_and_goal(tmp_path):
    (tmp_path / "data.json").write_text(json.dumps([record("go on", (100, 100), angle=45)]))
    (episode,) = read_episodes(tmp_path / "data.json")
    assert episode.instruction == "go on"
    assert episode.goal_benchmark_en == pytest.approx([100, 100])


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ({}, [], "not a JSON list"),
        ([], [], "no episodes"),
        ([record("a"), record("b") | {"angle": float("nan")}], [], "record 2: angle"),
        ([record("a", gt_path_corners=[[[1, 1]] * 4])], [], "record 1: gt_path_corners"),
        ([record("a", lng_ratio=1e-12)], [], "record 1: lat_ratio and lng_ratio differ"),
        ([record("a")], ["--scenes", "."], "no such map: 7.tif"),
        (rounds(("a", (0, 0), (0, 50)), last=2), ["--full"], "episode 7__3_1 lacks round 2"),
        ([record("a")] * 2, ["--submission", "s.npy"], "repeats an episode's id"),
        ([record("a")], ["--held-out"], "no episode on a held-out map"),
    ],
)
def test_bad_input(evaluate, records, options, cause):
    status, err = evaluate(records, *options)
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
