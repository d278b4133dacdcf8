from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from talkdown.errors import InputError
from talkdown_models.detector.config import DETECTORS
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_training.detector.thinning import copy_thinly, disagreements, thinned

TINY = DETECTORS["tiny"]


def pixels(seed):
    return torch.from_numpy(np.random.default_rng(seed).integers(0, 256, (24, 128, 128, 3), np.uint8))


def gap(teacher, student):
    with torch.no_grad():
        losses = disagreements(teacher, student, pixels(1), torch.ones(24), torch.zeros(24, dtype=torch.bool))
    return {name: loss.item() for name, loss in losses.items()}


@pytest.fixture(scope="module")
def teacher():
    torch.manual_seed(0)
    return OrientedRcnn(TINY).eval()


def test_a_detector_agrees_with_itself(teacher):
    assert all(loss == pytest.approx(0, abs=1e-5) for loss in gap(teacher, teacher).values())


def test_a_copy_that_drops_no_channel_is_the_same_detector(teacher):
    student = OrientedRcnn(replace(TINY, inner_widths=TINY.stage_widths)).eval()
    copy_thinly(teacher, student, pixels(0))
    assert gap(teacher, student)["levels"] < 0.005


def test_a_thin_copy_starts_near_its_teacher(teacher):
    student = OrientedRcnn(thinned(TINY)).eval()
    unfitted = gap(teacher, student)["levels"]
    copy_thinly(teacher, student, pixels(0))
    assert gap(teacher, student)["levels"] < unfitted / 10
    assert sum(map(torch.numel, student.pyramid.stages.parameters())) < 0.5 * sum(
        map(torch.numel, teacher.pyramid.stages.parameters())
    )


@pytest.mark.parametrize("config", [DETECTORS["paper"], thinned(TINY)])
def test_only_a_whole_resnet_can_be_thinned(config):
    with pytest.raises(InputError, match="--thin"):
        thinned(config)
