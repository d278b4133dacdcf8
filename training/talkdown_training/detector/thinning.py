"""`talkdown train detector --thin`: a detector with thinner ResNet blocks, taught to give what a trained one gives."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.linalg
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.resnet.modeling_resnet import ResNetBasicLayer

from talkdown.errors import InputError
from talkdown.inference.bundle import Bundle
from talkdown_models.detector.config import DetectorConfig
from talkdown_models.detector.orcnn import OrientedRcnn, normalised
from talkdown_training.detector.crops import CropSampler
from talkdown_training.detector.data_crops import DataSampler
from talkdown_training.detector.examples import Example
from talkdown_training.detector.train import new_detector
from talkdown_training.detector.validation import detector_validation
from talkdown_training.loop import fit, training_device

_KEPT_SHARES = (1 / 2, 3 / 8, 3 / 8)
_BATCH, _FITTING_CROPS, _PROPOSALS = 4, 96, 96
_FITTING_PIXELS = 40_000
_LEARNING_RATE = 4e-4
_GREY_SHARE = 0.1
"""Of crops that the student alone sees without colour, so that it learns to read grey imagery too."""
_LUMA = (0.299, 0.587, 0.114)


def thinned(config: DetectorConfig) -> DetectorConfig:
    if config.backbone != "resnet" or config.inner_widths:
        raise InputError("--thin needs --from a bundle whose detector is a ResNet that has not been thinned yet")
    first, second, third = (int(width * share) for width, share in zip(config.stage_widths, _KEPT_SHARES, strict=True))
    return replace(config, inner_widths=(first, second, third))


def thin_detector(
    config: DetectorConfig,
    sampler: CropSampler | DataSampler,
    path: Path,
    steps: int,
    start: Bundle,
    held_out: Sequence[Example],
) -> None:
    if start.manifest.vocabulary.classes != config.classes:
        raise InputError(f"--thin keeps the classes of {start.folder}, and these images have others")

    def crops(rng: np.random.Generator, count: int, device: torch.device) -> tuple[Tensor, Tensor]:
        drawn = [sampler.sample(rng) for _ in range(count)]
        pixels = torch.from_numpy(np.stack([crop.image for crop in drawn]))
        return pixels.to(device), torch.tensor([crop.gsd_m for crop in drawn], device=device)

    # The norms keep their statistics, so that the two networks can agree on every single crop.
    teacher = new_detector(replace(config, inner_widths=None), start).eval().requires_grad_(False)
    student = OrientedRcnn(config).eval()
    if not path.exists():
        copy_thinly(teacher, student, crops(np.random.default_rng(0), _FITTING_CROPS, torch.device("cpu"))[0])
    device = training_device()
    for model in (teacher, student):
        model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    student.requires_grad_(False).pyramid.requires_grad_(True).get_submodule("stem").requires_grad_(False)
    trained = [weights for weights in student.parameters() if weights.requires_grad]

    def losses(rng: np.random.Generator, _progress: float) -> dict[str, Tensor]:
        grey = torch.from_numpy(rng.random(_BATCH) < _GREY_SHARE).to(device)
        return disagreements(teacher, student, *crops(rng, _BATCH, device), grey)

    fit(
        student,
        torch.optim.AdamW(trained, _LEARNING_RATE, weight_decay=0, fused=True),
        losses,
        steps,
        path,
        asdict(config),
        mixed_precision=True,
        validation=detector_validation(student, held_out) if held_out else None,
    )


@torch.no_grad()
def copy_thinly(teacher: OrientedRcnn, student: OrientedRcnn, pixels: Tensor) -> None:
    """Block by block, keeps the inner channels that best explain the rest, and refits (He et al., 2017)."""
    shapes = {name: weights.shape for name, weights in student.state_dict().items()}
    alike = {name: weights for name, weights in teacher.state_dict().items() if weights.shape == shapes[name]}
    student.load_state_dict(alike, strict=False)
    wanted = reached = teacher.pyramid.get_submodule("stem")(normalised(pixels))
    for wide, thin in zip(_blocks(teacher), _blocks(student), strict=True):
        inner = wide.layer[0](wanted)
        sway = wide.layer[1].convolution.weight * _gain(wide.layer[1].normalization)[:, None, None, None]
        order = scipy.linalg.qr(_rows(inner) * sway.square().sum((0, 2, 3)).sqrt(), mode="r", pivoting=True)[1]
        kept = torch.from_numpy(order[: thin.layer[0].convolution.out_channels]).long()
        thin.layer[0].load_state_dict({k: v[kept] if v.ndim else v for k, v in wide.layer[0].state_dict().items()})
        summed = wide.layer[1](inner) + wide.shortcut(wanted)
        _refit(thin.layer[1], thin.layer[0](reached), summed - thin.shortcut(reached))
        wanted, reached = summed.relu(), thin(reached)


def _blocks(model: OrientedRcnn) -> list[Any]:
    return [module for module in model.modules() if isinstance(module, ResNetBasicLayer)]


def _gain(norm: nn.BatchNorm2d) -> Tensor:
    assert norm.running_var is not None
    return norm.weight / (norm.running_var + norm.eps).sqrt()


def _rows(maps: Tensor) -> Tensor:
    """A row for each of a spread of pixels."""
    rows = maps.movedim(1, -1).flatten(0, -2)
    return rows[:: len(rows) // _FITTING_PIXELS | 1]


def _refit(layer: Any, inputs: Tensor, wanted: Tensor) -> None:
    """Sets a 3 x 3 convolution and its norm by least squares."""
    pairs = [(functional.unfold(one[None], 3, padding=1), goal[None]) for one, goal in zip(inputs, wanted, strict=True)]
    patches, goals = (_rows(torch.cat(side)).double() for side in zip(*pairs, strict=True))
    centred = patches - patches.mean(0)
    scatter = centred.T @ centred
    ridge = 1e-3 * scatter.diagonal().mean() * torch.eye(len(scatter))
    weights = torch.linalg.solve(scatter + ridge, centred.T @ goals)
    outputs, norm = patches @ weights, layer.normalization
    layer.convolution.weight.copy_(weights.T.reshape(layer.convolution.weight.shape))
    norm.running_mean.copy_(outputs.mean(0))
    norm.running_var.copy_(outputs.var(0))
    norm.weight.copy_((outputs.var(0) + norm.eps).sqrt())
    norm.bias.copy_(goals.mean(0))


def disagreements(
    teacher: OrientedRcnn, student: OrientedRcnn, pixels: Tensor, gsd_m: Tensor, grey: Tensor
) -> dict[str, Tensor]:
    """Of the pyramids, and of what both stages make of them, most of all where the teacher sees something.

    The student is shown the `grey` crops without their colours, and is not asked for those.
    """
    luma = (pixels * pixels.new_tensor(_LUMA, dtype=torch.float32)).sum(-1, keepdim=True).round()
    shown, coloured = torch.where(grey[:, None, None, None], luma, pixels), ~grey[:, None]
    wanted, given = teacher.first_stage(pixels), student.first_stage(shown)
    proposals, objectness = teacher.propose(wanted, _PROPOSALS)
    verdicts, guesses = teacher.head(wanted, proposals, gsd_m), student.head(given, proposals, gsd_m)
    heat, scores = wanted.objectness.sigmoid() ** 2, objectness.sigmoid() * verdicts.quality.sigmoid()

    def weighted(errors: Tensor, weights: Tensor) -> Tensor:
        return (errors.reshape(*weights.shape, -1).sum(-1) * weights).sum() / weights.sum().clamp(min=1e-6)

    levels = [
        ((ours.float() - theirs).square().mean((2, 3)) * (0.25 + 0.75 * coloured)).mean() / theirs.float().var()
        for ours, theirs in zip(given.levels, wanted.levels, strict=True)
    ]
    classes = functional.kl_div(guesses.classes.log_softmax(-1), verdicts.classes.softmax(-1), reduction="none")
    return {
        "levels": torch.stack(levels).sum(),
        "objectness": weighted((given.objectness - wanted.objectness) ** 2, heat),
        "proposal": weighted((given.deltas - wanted.deltas).abs(), heat),
        "lines": 4 * _divergence(given.lines, wanted.lines).sum(1).mean(),
        "quality": 2 * _divergence(guesses.quality, verdicts.quality).mean(),
        "class": 2 * weighted(classes, scores),
        "colour": 2 * weighted(_divergence(guesses.colours, verdicts.colours), scores * coloured),
        "box": weighted((guesses.deltas - verdicts.deltas).abs(), scores),
    }


def _divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    """Kullback and Leibler's, between chances of yes or no."""
    return functional.softplus(logits) - functional.softplus(wanted) - wanted.sigmoid() * (logits - wanted)
