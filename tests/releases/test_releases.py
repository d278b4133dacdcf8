"""What earlier releases wrote still opens, and means the same."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest
from annotating import write_scene as write_site
from bagging import Page
from damaging import RELEASES, copy_of
from flying import write_scene

from talkdown.flight.entries import Call
from talkdown.inference.bundle import Bundle
from talkdown.navigation.decision import Action
from talkdown_app.main import main
from talkdown_ros.bags.recording import Recording
from talkdown_sim.scene import Scene
from talkdown_training.annotation.cache import open_cache
from talkdown_training.annotation.landmarks import read_edits
from talkdown_training.annotation.orthophoto import Orthophoto
from talkdown_training.annotation.pairs import read_pairs
from talkdown_training.sites import load_site

VERSIONS = sorted(path.name for path in RELEASES.glob("[0-9]*"))


def talkdown(*words):
    return main(list(map(str, words)))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_bundle_detects_and_flies(version, tmp_path, capsys):
    scene, bundle = write_scene(tmp_path), RELEASES / version / "bundle"
    talkdown("fly", "--scene", scene, "--bundle", bundle, "--no-answers", "--json", "the blue roof")
    assert json.loads(capsys.readouterr().out)["outcome"] in ("arrived", "not_found")
    assert talkdown("detect", scene, "--bundle", bundle, "--out", tmp_path) == 0


@pytest.fixture
def run(request, tmp_path, monkeypatch):
    """A copy, with the configurations that it was trained in named `tiny`."""
    pytest.importorskip("torch")
    from talkdown_models.checkpoint import Checkpoint
    from talkdown_models.detector.config import DETECTORS, DetectorConfig
    from talkdown_models.fela.config import NAVIGATORS, config_of

    folder = copy_of(f"{request.param}/run", tmp_path)
    for configs, read, name in (DETECTORS, DetectorConfig.stored, "detector"), (NAVIGATORS, config_of, "fela"):
        monkeypatch.setitem(configs, "tiny", read(Checkpoint.load(folder / f"{name}.safetensors").config))
    monkeypatch.chdir(RELEASES)  # Where its language model lies.
    return request.param, folder


@pytest.mark.parametrize("run", VERSIONS, indirect=True)
def test_a_checkpoint_gives_the_detector_that_was_exported_from_it(run):
    import torch

    from talkdown_models.checkpoint import load_network
    from talkdown_models.detector.config import DetectorConfig
    from talkdown_models.detector.orcnn import OrientedRcnn

    version, folder = run
    model, _ = load_network(folder / "detector.safetensors", lambda config: OrientedRcnn(DetectorConfig.stored(config)))
    pixels, gsd_m = np.random.default_rng(0).integers(256, size=(1, 224, 224, 3), dtype=np.uint8), np.ones(1, "f")
    then = Bundle.open(RELEASES / version / "bundle").graph("detector")(pixels=pixels, gsd_m=gsd_m)["image_features"]
    with torch.no_grad():
        np.testing.assert_allclose(model.eval()(torch.tensor(pixels), torch.tensor(gsd_m))[-1], then, atol=5e-3)


@pytest.mark.parametrize("run", VERSIONS, indirect=True)
def test_a_checkpoint_fits_todays_navigator(run):
    from talkdown_models.checkpoint import load_network
    from talkdown_models.fela.config import config_of
    from talkdown_models.fela.model import Fela

    _, config = load_network(run[1] / "fela.safetensors", lambda config: Fela(config_of(config), 32, 8))
    assert config == Bundle.open(RELEASES / run[0] / "bundle").manifest.navigator


@pytest.mark.slow
@pytest.mark.parametrize("run", VERSIONS, indirect=True)
def test_a_run_resumes_and_exports_its_networks(run, tmp_path):
    from talkdown_models.checkpoint import Checkpoint

    version, folder = run
    for network in ("detector", "fela"):
        assert talkdown("train", network, "--config", "tiny", "--out", folder, "--steps", 3, "--towns", 1) == 0
        assert Checkpoint.load(folder / f"{network}.safetensors").moments["0.step"] == 3
    assert talkdown("export", folder, "--out", tmp_path / "bundle") == 0
    then, now = (Bundle.open(each / "bundle") for each in (RELEASES / version, tmp_path))
    for name in ("planner", "loc4plan_text", "loc4plan_step"):  # These have not been trained since.
        if reference := then.reference(name):
            assert max(reference.errors(now.graph(name)(**reference.inputs)).values()) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_a_bundle_fine_tunes(version, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(RELEASES)
    for network in ("detector", "fela"):
        options = "--from", RELEASES / version / "bundle", "--out", tmp_path, "--steps", 1, "--towns", 1
        assert talkdown("train", network, *options) == 0


def test_a_bag_reads_back_whole(tmp_path):
    with closing(Recording(RELEASES / "0.2.0/flight")) as recording:
        assert not recording.notes and recording.info.backend == "onnxruntime-cpu"
        turns = [(turn.text, turn.outcome) for turn in recording.turns]
        assert turns == [("the red roof", "asked"), ("the east one", "arrived"), ("900 m north", "refused")]
        look = next(step for step in recording.steps if step.consultation.kind is Call.DECIDE)
        assert recording.frame(look).image[0, 0].tolist() == [90, 130, 80]
        assert look.consultation.decision.action is Action.ASK and recording.detections(look).pose.height_m == 60
    assert talkdown("bag", "report", RELEASES / "0.2.0/flight", "--out", tmp_path / "page.html") == 0
    assert "Over the red roof." in Page(tmp_path / "page.html").text


def test_an_annotation_trains_and_its_review_goes_on(tmp_path):
    shutil.copytree(RELEASES / "0.2.0/annotation", tmp_path, dirs_exist_ok=True)
    site = write_site(tmp_path / "site.tif")
    kinds = sorted(region.kind for region in load_site(site).regions)
    assert len(kinds) == 4 and "greenhouse" in kinds
    with Scene.open(site) as scene, open_cache((subject := Orthophoto(scene)).cache_path) as cache:
        draft = subject.kept_draft(cache)
        landmarks = subject.publish(draft, read_edits(subject.edits_path))
    assert len(draft.landmarks) == 5 and sorted(each.kind for each in landmarks) == kinds
    assert [each.caption for each in landmarks if each.reviewed] == ["près du café"]
    assert [pair.entity for pair in read_pairs(tmp_path / "pairs.json")["7__1_1"]] == ["the pond", "the red roof"]
