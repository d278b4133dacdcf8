"""`train` and `export`, with tiny networks and one town."""

import json
import multiprocessing
import os
import shutil
import signal
import sys

import pytest

pytest.importorskip("torch")

import torch
from safetensors.torch import load, save_file

from talkdown.inference.bundle import Bundle
from talkdown_app.main import main
from talkdown_models.checkpoint import Checkpoint
from talkdown_training import loop
from talkdown_training.detector import part


def train(network, folder, steps, *more):
    options = ["--config", "tiny", "--out", folder, "--steps", steps, "--towns", 1, *more]
    return main(["train", network, *map(str, options)])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my run")
    assert (train("detector", folder, 3), train("fela", folder, 3)) == (0, 0)
    return folder


def test_a_run_resumes_and_exports_a_bundle_that_flies(run, tmp_path, capsys, monkeypatch):
    monkeypatch.delattr(part, "write_detector")  # A checkpoint is exported once, and this one has been.
    before = Checkpoint.load(run / "fela.safetensors")
    assert train("fela", run, 5) == 0
    after = Checkpoint.load(run / "fela.safetensors")
    assert (before.step, after.step, after.moments["0.step"].item()) == (3, 5, 5)

    assert main(["export", str(run), "--out", str(tmp_path / "bundle")]) == 0
    capsys.readouterr()
    main(["fly", "--bundle", str(tmp_path / "bundle"), "--no-answers", "--json", "the blue roof to the west"])
    assert json.loads(capsys.readouterr().out)["outcome"] in ("arrived", "not_found")


@pytest.mark.slow
def test_the_default_detector_fine_tunes_and_keeps_its_navigator(run, tmp_path):
    default = Bundle.open()
    shutil.copytree(run / "towns", tmp_path / "run" / "towns")
    assert train("detector", tmp_path / "run", 1, "--from", "default") == 0
    assert main(["export", str(tmp_path / "run"), "--out", str(tmp_path / "bundle")]) == 0
    tuned = Bundle.open(tmp_path / "bundle").manifest.sha256
    changed = {name for name in tuned if name.endswith(".onnx") and tuned[name] != default.manifest.sha256[name]}
    assert changed == {"detector.onnx", "detector.int8.onnx"}


@pytest.mark.slow
def test_a_thinned_detector_keeps_its_navigator(run, tmp_path):
    full, thin = tmp_path / "full", tmp_path / "thin"
    shutil.copytree(run / "towns", tmp_path / "run" / "towns")
    assert main(["export", str(run), "--out", str(full)]) == 0
    assert train("detector", tmp_path / "run", 2, "--thin") == 2
    assert train("detector", tmp_path / "run", 2, "--thin", "--from", full) == 0
    assert main(["export", str(tmp_path / "run"), "--from", str(full), "--out", str(thin)]) == 0
    manifest = Bundle.open(thin).manifest
    assert manifest.detector["inner_widths"] and manifest.navigator == Bundle.open(full).manifest.navigator


def train_apart(network, run, folder, steps, *more, killed=False):
    """In a process of its own with one thread, on the caches of `run`. It may be killed after its first checkpoint."""
    if not folder.exists():
        shutil.copytree(run, folder, ignore=shutil.ignore_patterns(f"{network}.safetensors"))
    save = Checkpoint.save

    def save_and_die(checkpoint, path):
        save(checkpoint, path)
        os.kill(os.getpid(), signal.SIGKILL)

    def work():
        torch.set_num_threads(1)
        loop.CARRIED_STEPS = 2
        if killed:
            loop._Saver.is_due, Checkpoint.save = True, save_and_die
        sys.exit(train(network, folder, steps, *more))

    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    assert process.exitcode == (-signal.SIGKILL if killed else 0)
    return Checkpoint.load(folder / f"{network}.safetensors")


@pytest.mark.parametrize("network", ["detector", "fela"])
def test_two_processes_or_a_kill_change_nothing(network, run, tmp_path):
    alone = train_apart(network, run, tmp_path / "alone", 4, "--batches", 2)
    shared = train_apart(network, run, tmp_path / "shared", 4, "--processes", 2)
    # Adam's moments are running means of the gradients and of their squares.
    torch.testing.assert_close(shared.moments, alone.moments, rtol=1e-4, atol=1e-7)

    assert 0 < train_apart(network, run, tmp_path / "killed", 4, "--batches", 2, killed=True).step < 4
    resumed = train_apart(network, run, tmp_path / "killed", 4, "--batches", 2)
    torch.testing.assert_close((resumed.weights, resumed.moments), (alone.weights, alone.moments), rtol=0, atol=0)


def test_a_checkpoint_from_before_the_newer_settings_resumes(run, tmp_path):
    shutil.copytree(run, tmp_path, dirs_exist_ok=True)
    path = tmp_path / "detector.safetensors"
    config = {"pretrained": None, "stage_widths": [8, 16, 32], "pyramid_width": 16, "head_width": 32}
    config |= {"proposals": 64, "input_px": 224, "finest_gsd_m": 0.3}
    save_file(load(path.read_bytes()), path, {"talkdown": json.dumps({"version": 1, "config": config, "step": 3})})
    assert train("detector", tmp_path, 4) == 0
    assert Checkpoint.load(path).moments["0.step"] == 4


def test_another_configuration_never_overwrites_a_run(run, capsys):
    assert train("fela", run, 9, "--config", "regression") == 2
    assert "another configuration" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json"])
def test_export_leaves_other_files_alone(run, tmp_path, capsys, name):
    (tmp_path / name).write_text('{"name": "mine"}')
    assert main(["export", str(run), "--out", str(tmp_path)]) == 2
    assert "is not a bundle" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_missing_or_truncated_checkpoint_is_named(run, tmp_path, capsys):
    export = ["export", str(tmp_path), "--out", str(tmp_path / "bundle")]
    assert main(export) == 2
    assert "holds no checkpoint" in capsys.readouterr().err
    (tmp_path / "detector.safetensors").write_bytes((run / "detector.safetensors").read_bytes()[:5000])
    assert main(export) == 2
    assert "is cut short or altered" in capsys.readouterr().err
