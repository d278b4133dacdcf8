"""The benchmarks of the `paper` configuration: what counts as a match, the cache, and the GPU's command."""

import json
import subprocess
import sys

import numpy as np
import pytest

from talkdown import backends
from talkdown.inference.bundle import Bundle
from talkdown_app.bench import gpu
from talkdown_app.bench.result import Options
from talkdown_app.bench.twins import Boxes
from talkdown_app.bench.whole_decision import Decided, matches
from talkdown_app.main import main


def decided(seed):
    random = np.random.default_rng(seed)
    boxes = np.column_stack([random.uniform(-90, 90, (20, 2)), np.tile([12, 8, 0.3], (20, 1))])
    return Decided({}, Boxes(boxes, np.full(20, 0.9)), random.normal(size=(49, 8)), random.uniform(-40, 40, 2))


def holds(plain, tuned):
    return [match.holds for match in matches(plain, tuned)]


def test_runs_match_only_if_landmarks_grid_and_waypoint_do():
    one, other = decided(0), decided(1)
    assert holds([one, other], [one, other]) == [True, True, True]
    assert holds([one, other], [other, one]) == [False, False, False]
    assert holds([one, other], [one._replace(move_en=one.move_en + 8), other]) == [True, True, False]


def test_networks_that_find_nothing_ignore_the_frame_and_stop_match_nothing():
    dead = Decided({}, Boxes(np.zeros((0, 5)), np.zeros(0)), np.ones((49, 8)), np.full(2, np.nan))
    assert holds([dead, dead], [dead, dead]) == [False, False, False]


def test_the_cached_export_is_keyed_by_its_images_and_libraries(monkeypatch):
    paper_bundle = pytest.importorskip("talkdown_app.bench.paper_bundle")
    black, white = (np.full((1, 4, 4, 3), value, np.uint8) for value in (0, 255))
    first = paper_bundle._recipe_digest(black)
    assert first == paper_bundle._recipe_digest(black) != paper_bundle._recipe_digest(white)
    monkeypatch.setattr(paper_bundle, "version", lambda name: "0")
    assert first != paper_bundle._recipe_digest(black)


def test_the_gpu_command_needs_no_simulator_and_says_when_there_is_no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    program = """import sys
sys.modules.update(dict.fromkeys(["rasterio", "shapely", "tensorrt"]))
from talkdown_app.main import main
sys.exit(main(["bench", "gpu"]))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "needs an NVIDIA GPU" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_a_broken_back_end_costs_only_its_own_row(monkeypatch):
    monkeypatch.setattr(gpu, "_has_gpu", lambda: True)
    monkeypatch.setattr(gpu, "_can_build_paper", lambda: False)
    monkeypatch.setattr(gpu, "_installed_backends", lambda: ["no-such-back-end", backends.CPU])
    result = gpu.measure(Options(quick=True))
    assert [timing.name for timing in result.timings] == [f"default bundle, {backends.CPU}"]
    assert len(result.faults) == 1 and "no-such-back-end" in result.faults[0]


@pytest.mark.slow
def test_the_exported_paper_configuration_matches_eager_torch(monkeypatch, tmp_path, capsys):
    pytest.importorskip("torch")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert main(["bench", "paper_exported_vs_eager", "--quick", "--json"]) == 0
    assert "paper_exported_vs_eager" in json.loads(capsys.readouterr().out)["ratios"]
    (folder,) = (tmp_path / "talkdown" / "bench" / "paper").iterdir()
    assert {"detector.int8.onnx", "grid.int8.onnx"} < Bundle.open(folder).manifest.sha256.keys()
