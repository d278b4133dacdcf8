from types import SimpleNamespace

import pytest

from talkdown_training.evaluation import runner


@pytest.mark.parametrize(
    ("cases", "free_gb", "processes"), [(79, 64, 1), (120, 64, 3), (9000, 64, 8), (9000, 2.5, 2), (9000, 0.5, 1)]
)
def test_the_default_processes_fit_the_job_and_the_machine(monkeypatch, tmp_path, cases, free_gb, processes):
    monkeypatch.setattr(runner.cv2, "getNumberOfCPUs", lambda: 8)
    monkeypatch.setattr(runner.psutil, "virtual_memory", lambda: SimpleNamespace(available=free_gb * 1e9))
    assert runner._paying_processes(cases, tmp_path) == processes
