"""The backbones, and the feature pyramid over either."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import ResNetConfig, ResNetModel, SwinBackbone, SwinConfig, logging
from transformers.models.resnet.modeling_resnet import ResNetConvLayer

from talkdown_models.detector.config import DetectorConfig

STRIDES = (4, 8, 16)
_SWIN_HEAD_WIDTH = 32
_SWIN_STAGES = [1, 2, 3, 4]


def conv_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _thin(block: Any, width: int) -> None:
    first, second = (half.convolution for half in block.layer)
    block.layer[0] = ResNetConvLayer(first.in_channels, width, stride=first.stride[0])
    block.layer[1] = ResNetConvLayer(width, second.out_channels, activation="linear")


class FeaturePyramid(nn.Module):
    """A subclass adds its backbone, and then calls `add_top_down`."""

    def add_top_down(self, config: DetectorConfig) -> None:
        width = config.pyramid_width
        self.laterals = nn.ModuleList(conv_block(stage, width, kernel=1) for stage in config.stage_widths)
        self.outputs = nn.ModuleList(conv_block(width, width) for _ in config.stage_widths)

    def bottom_up(self, image: Tensor) -> list[Tensor]:
        """The backbone's maps at `STRIDES`, and one of the pyramid's width at stride 32."""
        raise NotImplementedError

    def load_pretrained(self, name: str) -> None:
        raise NotImplementedError

    def early_layers(self) -> list[nn.Module]:
        """Those whose pretrained weights serve as they are, and whose gradients cost most."""
        return []

    def forward(self, image: Tensor) -> list[Tensor]:
        """Maps at `STRIDES`, from a normalised image."""
        *maps, above = self.bottom_up(image)
        levels: list[Tensor] = []
        for index in reversed(range(len(STRIDES))):
            merged = torch.add(self.laterals[index](maps[index]), functional.interpolate(above, scale_factor=2.0))
            above = self.outputs[index](merged)
            levels.insert(0, above)
        return levels


class ResNetPyramid(FeaturePyramid):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        stages, width = list(config.stage_widths), config.pyramid_width
        resnet = ResNetModel(
            ResNetConfig(embedding_size=stages[0], hidden_sizes=stages, depths=[2, 2, 2], layer_type="basic")
        )
        self.stem, self.stages = resnet.embedder, resnet.encoder.stages
        for stage, inner in zip(self.stages, config.inner_widths or (), strict=False):
            for block in stage.get_submodule("layers").children():
                _thin(block, inner)
        # A cheap stride-32 stage, whose reach lets a whole field be seen from its centre.
        self.context = nn.Sequential(
            conv_block(stages[2], 2 * width, stride=2), conv_block(2 * width, width, dilation=2)
        )
        self.add_top_down(config)

    def bottom_up(self, image: Tensor) -> list[Tensor]:
        maps = [self.stem(image)]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return [*maps[1:], self.context(maps[-1])]

    def load_pretrained(self, name: str) -> None:
        source = ResNetModel.from_pretrained(name)
        self.stem.load_state_dict(source.embedder.state_dict())
        self.stages.load_state_dict(source.encoder.stages[: len(self.stages)].state_dict())

    def early_layers(self) -> list[nn.Module]:
        return [self.stem, self.stages[0]]


class SwinPyramid(FeaturePyramid):
    """All four stages of Swin-T (Liu et al., 2021)."""

    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        stages = [*config.stage_widths, 2 * config.stage_widths[-1]]
        heads = [max(stage // _SWIN_HEAD_WIDTH, 1) for stage in stages]
        self.swin = SwinBackbone(
            SwinConfig.from_dict({"embed_dim": stages[0], "num_heads": heads, "out_indices": _SWIN_STAGES})
        )
        # The classifier's norm feeds no map, so an exported graph would lack its weights.
        for name in [name for name, _ in self.swin.named_modules() if name.endswith("swin.layernorm")]:
            self.swin.set_submodule(name, nn.Identity())
        self.context = nn.Sequential(
            conv_block(stages[-1], config.pyramid_width, kernel=1),
            conv_block(config.pyramid_width, config.pyramid_width),
        )
        self.add_top_down(config)

    def bottom_up(self, image: Tensor) -> list[Tensor]:
        *maps, last = self.swin(image).feature_maps
        return [*maps, self.context(last)]

    def load_pretrained(self, name: str) -> None:
        # It would report, at length, that the classifier goes unused and that the maps' norms are new.
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()
        weights = SwinBackbone.from_pretrained(name, out_indices=_SWIN_STAGES).state_dict()
        logging.set_verbosity(verbosity)
        self.swin.load_state_dict({key: weights[key] for key in self.swin.state_dict()})


PYRAMIDS: dict[str, type[ResNetPyramid | SwinPyramid]] = {"resnet": ResNetPyramid, "swin": SwinPyramid}
