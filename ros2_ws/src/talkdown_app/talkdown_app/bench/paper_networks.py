"""The `paper` configuration with seeded weights. Nothing is downloaded, and training would change no layer's time."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import nn
from transformers import RobertaConfig, RobertaModel

from talkdown.arrays import Image
from talkdown.inference.bundle import Manifest
from talkdown_models.detector.config import DETECTORS
from talkdown_models.detector.export import detector_graph, vocabulary_of
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.export import TorchGraph
from talkdown_models.fela.config import PaperConfig
from talkdown_models.fela.dialog import TextEncoder
from talkdown_models.fela.graphs import paper_graphs
from talkdown_models.fela.paper import PaperFela

_ROBERTA_BASE = {"vocab_size": 50265, "max_position_embeddings": 514, "type_vocab_size": 1}
_LANDMARKS = 150
"""About as many as the default detector finds in a frame of the town."""


class PaperNetworks(NamedTuple):
    detector: OrientedRcnn
    fela: PaperFela

    @property
    def manifest(self) -> Manifest:
        detector, navigator = self.detector.config, self.fela.config
        return Manifest(
            vocabulary=vocabulary_of(detector), detector=asdict(detector), navigator=asdict(navigator), sha256={}
        )

    @property
    def graphs(self) -> dict[str, TorchGraph]:
        return {"detector": detector_graph(self.detector), **paper_graphs(self.fela)}


def resized(images: Sequence[Image], side_px: int) -> list[Image]:
    return [np.asarray(cv2.resize(image, (side_px,) * 2, interpolation=cv2.INTER_AREA), np.uint8) for image in images]


@torch.no_grad()
def seeded_paper(images: Sequence[Image]) -> PaperNetworks:
    """Scaled on the images. Fresh layers would find nothing and give every frame one answer, which any copy matches."""
    torch.manual_seed(0)
    detector, config = OrientedRcnn(DETECTORS["paper"]).eval(), PaperConfig()
    roberta = RobertaModel(RobertaConfig.from_dict({**_ROBERTA_BASE, "num_hidden_layers": config.language_layers}))
    fela = PaperFela(config, vocabulary_of(detector.config), TextEncoder(config, roberta)).eval()
    _enliven_detector(detector, images[0])
    _enliven_navigator(fela, images)
    return PaperNetworks(detector, fela)


def _enliven_detector(detector: OrientedRcnn, image: Image) -> None:
    """So that it finds a usual number of landmarks, of many classes and scores."""
    objectness = [
        layer for layer in detector.proposers.modules() if isinstance(layer, nn.Conv2d) and layer.bias is not None
    ]
    for layer in objectness:
        layer.weight[0] *= 20
    detector.head.output.weight[:-5] *= 10
    _learn_statistics(detector)
    dense = detector.first_stage(torch.from_numpy(resized([image], detector.config.input_px)[0])[None])
    faintest = detector.eval().propose(dense, _LANDMARKS)[1].min()
    for layer in objectness:
        layer.get_parameter("bias")[0] -= faintest + 2


def _enliven_navigator(fela: PaperFela, images: Sequence[Image]) -> None:
    """So that each frame gives another move, and none is the last."""
    # With its norms at unit gain, a deep random network is chaotic: each layer amplifies any rounding.
    for name, layer in fela.named_modules():
        if isinstance(layer, nn.BatchNorm2d):
            residual = ".m." in name and name.endswith("cv2.bn")
            layer.weight.fill_(0.1 if residual else 0.5)
            layer.bias.fill_(0 if residual else 0.5)
    pixels = torch.from_numpy(np.stack(resized(images, fela.config.view_px))).permute(0, 3, 1, 2).float()
    _learn_statistics(fela)
    fela.see(pixels, torch.zeros_like(pixels[:, 0], dtype=torch.long))
    fela.eval()
    move = fela.navigator.head[-1]
    move.get_parameter("weight")[:2] *= 5
    move.get_parameter("bias")[3] = -1


def _learn_statistics(model: nn.Module) -> None:
    """From the next batch alone."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.train().momentum = 1.0
