"""`talkdown train detector`."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from talkdown_models.config import DetectorConfig
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_training.detector.crops import CropSampler
from talkdown_training.detector.losses import detector_losses
from talkdown_training.loop import fit, training_device
from talkdown_training.sites import Site

_BATCH = 8


def train_detector(
    config: DetectorConfig, sites: list[Site], path: Path, steps: int, start: dict[str, Tensor] | None = None
) -> None:
    """`start` holds the weights to fine-tune."""
    torch.manual_seed(0)
    model = OrientedRcnn(config)
    if start:
        model.load_state_dict(start)
    elif config.pretrained and not path.exists():
        model.pyramid.load_pretrained(config.pretrained)
    device = training_device()
    model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    if config.pretrained:
        for layer in model.pyramid.early_layers():
            layer.eval().requires_grad_(False)
    trained = {name: weights for name, weights in model.named_parameters() if weights.requires_grad}
    backbone = [trained.pop(name) for name in list(trained) if name.startswith("pyramid.stages")]
    groups = [{"params": backbone, "lr": 3e-4}, {"params": list(trained.values()), "lr": 1.5e-3}]
    sampler = CropSampler(sites)

    def losses(rng: np.random.Generator, _progress: float) -> dict[str, Tensor]:
        crops = [sampler.sample(rng) for _ in range(_BATCH)]
        with torch.autocast(device.type, torch.bfloat16):
            return detector_losses(model, crops)

    fit(model, torch.optim.AdamW(groups, weight_decay=0.05, fused=True), losses, steps, path, asdict(config))
