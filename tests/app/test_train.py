"""`train` and `export`, with tiny networks and one town."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")

from talkdown.inference.bundle import Bundle
from talkdown_app.main import main
from talkdown_models.checkpoint import Checkpoint


def train(network, folder, steps, *more):
    options = ["--config", "tiny", "--out", folder, "--steps", steps, "--towns", 1, *more]
    return main(["train", network, *map(str, options)])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my run")
    assert (train("detector", folder, 3), train("fela", folder, 3)) == (0, 0)
    return folder


def test_a_run_resumes_and_exports_a_bundle_that_flies(run, tmp_path, capsys):
    before = Checkpoint.load(run / "fela.safetensors")
    assert train("fela", run, 5) == 0
    after = Checkpoint.load(run / "fela.safetensors")
    assert (before.step, after.step, after.moments["0.step"].item()) == (3, 5, 5)

    assert main(["export", str(run), "--out", str(tmp_path / "bundle")]) == 0
    capsys.readouterr()
    main(["fly", "--bundle", str(tmp_path / "bundle"), "--no-answers", "--json", "the blue roof to the west"])
    assert json.loads(capsys.readouterr().out)["outcome"] in ("arrived", "not_found")


def test_the_default_detector_fine_tunes_in_two_processes_and_keeps_its_navigator(tmp_path):
    default = Bundle.open()
    options = ["--out", tmp_path / "run", "--steps", "1", "--towns", "1", "--from", default.folder, "--processes", "2"]
    subprocess.run([Path(sys.executable).with_name("talkdown"), "train", "detector", *options], check=True, timeout=300)
    assert main(["export", str(tmp_path / "run"), "--out", str(tmp_path / "bundle")]) == 0
    tuned = Bundle.open(tmp_path / "bundle").manifest.sha256
    changed = {name for name in tuned if tuned[name] != default.manifest.sha256[name]}
    assert changed == {"detector.onnx", "detector.int8.onnx"}


def test_another_configuration_never_overwrites_a_run(run, capsys):
    assert train("fela", run, 9, "--config", "regression") == 2
    assert "another configuration" in capsys.readouterr().err


def test_export_leaves_other_files_alone(run, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["export", str(run), "--out", str(tmp_path)]) == 2
    assert "is not a bundle" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_missing_or_truncated_checkpoint_is_named(run, tmp_path, capsys):
    export = ["export", str(tmp_path), "--out", str(tmp_path / "bundle")]
    assert main(export) == 2
    assert "holds no checkpoint" in capsys.readouterr().err
    (tmp_path / "detector.safetensors").write_bytes((run / "detector.safetensors").read_bytes()[:5000])
    assert main(export) == 2
    assert "not a whole Talkdown checkpoint" in capsys.readouterr().err
