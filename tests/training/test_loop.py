"""`fit` and its processes, on a network of a few weights."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("torch")

import psutil
import torch
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from talkdown.errors import FlightFault, InputError
from talkdown_models import checkpoint
from talkdown_models.checkpoint import Checkpoint
from talkdown_training.engine import Engine, in_processes, process_index, started
from talkdown_training.loop import fit
from talkdown_training.validation import Validation, best_checkpoint

INPUTS = torch.arange(12.0).reshape(4, 3) / 10


def train(path, steps=1, batches=None, inputs=INPUTS, **options):
    """Plain descent at a rate of 1 from zero, so that the first step's weights are minus its gradients."""
    model = torch.nn.ModuleDict({name: torch.nn.Linear(3, 1) for name in ("used", "idle")})
    for weights in model.parameters():
        weights.data.zero_()

    def losses(rng, _progress):
        return {"error": (model["used"](inputs[rng.integers(4)]) - 1).square().mean() / 10}

    with started(Engine(batches)):
        fit(model, torch.optim.SGD(model.parameters(), 1.0), losses, steps, path, {}, decay=False, **options)


def assert_is_the_mean_gradient_of_two_batches(path):
    rows = []
    for batch in range(2):
        rng = np.random.default_rng([0, batch])
        rng.integers(2**31)
        rows.append(rng.integers(4))
    assert rows[0] != rows[1]
    torch.testing.assert_close(Checkpoint.load(path).weights["used.weight"][0], INPUTS[rows].mean(0) / 5)


@pytest.mark.parametrize("processes", [1, 2])
def test_a_step_follows_the_mean_gradient_of_its_batches(tmp_path, processes):
    in_processes(processes, lambda: train(tmp_path / "net.safetensors", batches=2))
    assert_is_the_mean_gradient_of_two_batches(tmp_path / "net.safetensors")


@pytest.mark.slow
def test_two_machines_under_torchrun_do_the_same(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1"]
    machines = [
        subprocess.Popen(
            [*launcher, f"--master-port={port}", f"--node-rank={rank}", __file__, tmp_path / "net.safetensors"],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        )
        for rank in range(2)
    ]
    assert [machine.wait() for machine in machines] == [0, 0]
    assert_is_the_mean_gradient_of_two_batches(tmp_path / "net.safetensors")


def test_processes_share_the_validation_and_listen_only_on_loopback(tmp_path):
    def measure(results):
        assert results == [(case, case % 2) for case in range(5)]
        listening = {link.laddr.ip for link in psutil.Process().net_connections() if link.status == "LISTEN"}
        assert listening <= {"127.0.0.1", "::1"}
        return {"cases": len(results)}

    validation = Validation(range(5), lambda case: (case, process_index()), measure)
    in_processes(2, lambda: train(tmp_path / "net.safetensors", 3, validation=validation))
    events = EventAccumulator(str(tmp_path / "logs" / "net")).Reload()
    assert [event.step for event in events.Scalars("loss/error")] == [1, 2, 3]
    assert [(event.step, event.value) for event in events.Scalars("validation/cases")] == [(3, 5)]


def test_the_best_weights_outlast_a_resume(tmp_path):
    path, scores = tmp_path / "net.safetensors", iter([1, 3, 2, 1])
    validation = Validation([], str, lambda _: {"score": next(scores)}, every=1, keep_best="score")
    train(path, 2, validation=validation)
    second = Checkpoint.load(path).weights["used.weight"].clone()
    train(path, 4, validation=validation)
    best = Checkpoint.load(best_checkpoint(path))
    assert (best.step, best.score) == (2, 3)
    assert torch.equal(best.weights["used.weight"], second)


def test_a_fault_in_a_process_keeps_its_message(tmp_path):
    with pytest.raises(InputError, match="2 processes cannot share --batches 3"):
        in_processes(2, lambda: train(tmp_path / "net.safetensors", batches=3))


def test_a_checkpoint_survives_whatever_stops_the_run(tmp_path, monkeypatch):
    path = tmp_path / "net.safetensors"
    train(path, 2)
    before = path.read_bytes()
    with pytest.raises(InputError, match="at step 2 already"):
        train(path, 1)
    with FileLock(tmp_path / ".net.lock"), pytest.raises(InputError, match="another run is training"):
        train(path, 3)
    with pytest.raises(FlightFault, match="diverged at step 3"):
        train(path, 3, inputs=INPUTS * torch.nan)

    def fill_the_disk(_tensors, draft, _header):
        draft.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(checkpoint, "save_file", fill_the_disk)
    with pytest.raises(FlightFault, match="No space left"):
        train(path, 3)
    assert path.read_bytes() == before


def test_logs_that_fill_the_disk_stop_the_run_without_a_traceback(tmp_path, monkeypatch, capfd):
    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("threading.excepthook", threading.__excepthook__)
    monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", fill_the_disk)
    with pytest.raises(OSError, match="No space left"):
        train(tmp_path / "net.safetensors", 1000)
    for thread in threading.enumerate():
        if "tensorboard" in type(thread).__module__:
            thread.join(1)
    assert "Traceback" not in capfd.readouterr().err


def test_tied_weights_are_saved(tmp_path):
    weights = torch.ones(3)
    Checkpoint({}, 0, {"first": weights, "second": weights}, {}).save(tmp_path / "net.safetensors")
    assert Checkpoint.load(tmp_path / "net.safetensors").weights.keys() == {"first", "second"}


if __name__ == "__main__":
    train(Path(sys.argv[1]))
