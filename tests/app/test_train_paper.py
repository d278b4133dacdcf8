"""FELA as published, from `train` to `fly` and `eval andh`, over stand-in maps in AVDN's layout."""

# ruff: noqa: E402 (it skips without torch before importing it)
import json
import shutil

import numpy as np
import PIL.Image
import pytest

torch = pytest.importorskip("torch")

from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle
from talkdown.navigation.decision import Action
from talkdown.navigation.navigator import Navigator
from talkdown.navigation.network import Network
from talkdown.perception.detector import Detector
from talkdown.perception.grid import GridEncoder, view_class_map
from talkdown_app.main import main
from talkdown_models.checkpoint import Checkpoint
from talkdown_models.fela.config import config_of
from talkdown_models.fela.paper import PaperFela
from talkdown_sim.andh import views
from talkdown_training.andh.eyes import Eyes, SurveyingEyes, frame_of
from talkdown_training.andh.rollouts import Rollout
from talkdown_training.andh.stand_in import Syllabus, write_stand_in
from talkdown_training.andh.train import Course
from talkdown_training.annotation.pairs import pairs_path
from talkdown_training.avdn import read_episodes, split_path
from talkdown_training.fela.part import restore
from talkdown_training.sites import FIRST_TRAINING_SEED, load_towns
from talkdown_training.validation import best_checkpoint

TWIN = ["--config", "paper-small"]
TWIN += [f"--set={each}" for each in ("survey=no", "batch=1", "decisions=2", "language_layers=1", "validate_every=2")]


def talkdown(*arguments):
    return main([str(each) for each in arguments])


@pytest.fixture(scope="module")
def avdn(tmp_path_factory):
    folder = tmp_path_factory.mktemp("AVDN")
    sites = load_towns([FIRST_TRAINING_SEED], folder / "towns", 300)
    for split, count in (("train", 12), ("val_unseen", 1)):
        write_stand_in(folder, split, sites, count, Syllabus(kinds=["appearance"], heights_m=(45, 55)))
    return folder


@pytest.fixture(scope="module")
def course(avdn):
    return Course.read(avdn, aligns=True)


@pytest.fixture(scope="module")
def run(avdn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert talkdown("train", "fela", *TWIN, "--avdn", avdn, "--out", folder, "--steps", 2) == 0
    assert talkdown("export", folder, "--out", folder / "bundle") == 0
    return folder


def test_the_teacher_succeeds_in_stand_in_episodes_whose_goal_is_a_named_pair(course):
    for episode in course.episodes:
        rollout = Rollout(episode, taught=True)
        while rollout.advance(np.zeros(4)):
            pass
        assert views.overlap(rollout.flight.view, episode.goal_view) > 0.5
        named = [pair for pair in course.pairs[episode.id] if pair.entity and pair.entity in episode.instruction]
        assert any(np.allclose(np.mean(pair.corners, 0), views.centre(episode.goal_view), atol=1e-6) for pair in named)


def test_every_part_and_task_is_trained_and_the_best_is_kept(run):
    checkpoint = Checkpoint.load(run / "fela.safetensors")
    trained = [name for name in checkpoint.weights if not name.startswith("language.")]
    moved = [moment for name, moment in checkpoint.moments.items() if name.endswith("exp_avg_sq") and moment.any()]
    assert len(moved) == len(trained)
    assert {name.split(".")[1] for name in trained if name.startswith("alignment.")} == {"boxes", "captions"}
    assert best_checkpoint(run / "fela.safetensors").exists()


def test_the_bundle_flies_an_episode_as_the_trained_network_does(run, avdn, course, tmp_path):
    options = ["--scenes", course.maps, "--bundle", run / "bundle", "--out", tmp_path / "results.jsonl"]
    assert talkdown("eval", "andh", split_path(avdn, "val_unseen"), *options) == 0
    flown = np.array(json.loads((tmp_path / "results.jsonl").read_text())["path_corners"])

    checkpoint, detector = Checkpoint.load(run / "fela.safetensors"), Bundle.open()
    config, rollout = config_of(checkpoint.config), Rollout(course.validation[0])
    fela = PaperFela(config, detector.manifest.vocabulary).eval()
    restore(fela, checkpoint.weights)
    with torch.no_grad():
        list(course.simulator(config, detector).fly(fela, [rollout], decisions=4))
    assert len(rollout.flight.path) == 4
    assert np.abs(views.offset_en(flown[:4], rollout.flight.path)).max() < 2


def test_the_drone_sees_what_training_saw(run, course):
    bundle, episode = Bundle.open(run / "bundle"), course.episodes[0]
    view = episode.start_view
    pixels, classes = Eyes(course.maps, bundle, 28).look(episode, view)
    frame = frame_of(episode.open_map(course.maps).render(view, 400), Pose(0, 0, views.side_m(view) / 2, 130))
    detections = Detector(bundle).detect(frame)
    assert np.corrcoef(detections.image_features.ravel(), pixels.ravel())[0, 1] > 0.85
    surveyed = SurveyingEyes(course.maps, bundle, 28).look(episode, view)[1]
    for other in (view_class_map(detections, bundle.manifest.vocabulary, 28), surveyed):
        assert (other == classes).mean() > 0.6 > (np.rot90(other) == classes).mean()


def test_in_flight_the_action_is_the_benchmarks(run, course, monkeypatch):
    bundle, pose = Bundle.open(run / "bundle"), Pose(0, 0, 50, 90)
    detections = Detector(bundle).detect(frame_of(np.zeros((64, 64, 3), np.uint8), pose))
    outputs = iter(np.array([[2, 0, 1 / 3, 0.4], [1, 1, 1, 0.6]]))
    monkeypatch.setattr(Network, "decide", lambda *_, **__: next(outputs))
    navigator, grid = Navigator(bundle), GridEncoder(bundle).encode(detections)
    navigator.instruct("the red roof", pose)
    waypoint = navigator.decide(detections, grid).waypoint
    assert (waypoint.lat * 110_574, waypoint.height_m, waypoint.heading_deg) == pytest.approx((-50, 80, 180), abs=0.1)
    assert navigator.decide(detections, grid).action is Action.ARRIVED


def test_a_real_record_trains_in_the_simulator(shared, tmp_path):
    (tmp_path / "annotations").mkdir()
    (episode,) = read_episodes(shutil.copy(shared / "avdn/data/complete_record.json", split_path(tmp_path, "train")))
    height, width = np.subtract(episode.gps_top_right, episode.gps_botm_left) / [episode.lat_ratio, episode.lng_ratio]
    (tmp_path / "train_images").mkdir()
    PIL.Image.new("RGB", (round(width), round(height)), "olive").save(tmp_path / "train_images" / episode.map_file)
    options = ["--set", "alignment=none", "--avdn", tmp_path, "--out", tmp_path / "run", "--steps", 1]
    assert talkdown("train", "fela", *TWIN, *options) == 0
    assert not any(name.startswith("alignment") for name in Checkpoint.load(tmp_path / "run/fela.safetensors").weights)


def test_the_default_form_learns_the_tasks_too_and_exports_without_them(avdn, tmp_path):
    shutil.copytree(avdn / "towns", tmp_path / "towns")
    options = ["--set", "alignment=lrbp,lsp,elcl", "--set", "grid_size=5", "--towns", 1, "--steps", 1]
    assert talkdown("train", "fela", "--config", "tiny", "--out", tmp_path, *options) == 0
    checkpoint = Checkpoint.load(tmp_path / "fela.safetensors")
    heads = [index for index, name in enumerate(checkpoint.weights) if name.startswith("alignment.")]
    assert heads and all(checkpoint.moments[f"{index}.exp_avg"].any() for index in heads)
    assert talkdown("export", tmp_path, "--out", tmp_path / "bundle") == 0
    assert b"alignment." not in (tmp_path / "bundle/grid.onnx").read_bytes()


def assert_flies(bundle, capsys):
    capsys.readouterr()
    talkdown("fly", "--bundle", bundle, "--json", "the blue roof to the west")
    report = json.loads(capsys.readouterr().out)
    assert report["outcome"] in ("arrived", "not_found"), report["message"]


def test_the_bundle_flies_the_town(run, capsys):
    assert_flies(run / "bundle", capsys)


def test_the_bundle_fine_tunes_with_other_tasks(run, avdn, tmp_path):
    options = ["--from", run / "bundle", "--set", "alignment=lhbp", "--set", "learning_rate=1e-9", "--steps", 1]
    unvalidated = shutil.copytree(avdn, tmp_path / "AVDN", ignore=shutil.ignore_patterns("val_*", "towns"))
    assert talkdown("train", "fela", "--avdn", unvalidated, "--out", tmp_path, *options) == 0
    before, after = (Checkpoint.load(folder / "fela.safetensors").weights for folder in (run, tmp_path))
    torch.testing.assert_close(after["navigator.gist.weight"], before["navigator.gist.weight"], atol=1e-3, rtol=0)
    assert len(after["alignment.boxes.box.2.bias"]) == 4


@pytest.mark.parametrize(
    ("missing", "cause"),
    [("pairs", "talkdown annotate"), ("train_images", "no such map"), ("annotations", "train_data.json")],
)
def test_what_a_folder_lacks_is_named(avdn, tmp_path, capsys, missing, cause):
    assert pairs_path(split_path(avdn, "train")).exists()
    partial = shutil.copytree(avdn, tmp_path / "AVDN", ignore=shutil.ignore_patterns(missing, "towns"))
    assert talkdown("train", "fela", *TWIN, "--avdn", partial, "--out", tmp_path / "run") == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_the_paper_configuration_trains_exports_and_flies(tmp_path, capsys):
    assert talkdown("train", "fela", "--config", "paper", "--steps", 2, "--out", tmp_path) == 0
    assert talkdown("export", tmp_path, "--out", tmp_path / "bundle") == 0
    assert_flies(tmp_path / "bundle", capsys)


@pytest.mark.slow
def test_a_deep_visual_encoder_gets_a_copy_in_eight_bits_from_the_runs_views(avdn, tmp_path, monkeypatch):
    monkeypatch.setattr("talkdown_training.fela.part.start_detector", lambda *_, **__: None)
    options = [*TWIN, "--set=visual_depths=1", "--set=visual_width=8", "--avdn", avdn, "--steps", 1]
    assert talkdown("train", "fela", *options, "--out", tmp_path) == 0
    assert talkdown("export", tmp_path, "--out", tmp_path / "bundle") == 0
    bundle = Bundle.open(tmp_path / "bundle")
    assert bundle.fastest_graph("grid").name == "grid.int8"
    assert bundle.graph("grid").error < 0.01
