"""The sizes of the networks. One set of modules serves every configuration."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DetectorConfig:
    pretrained: str | None = "microsoft/resnet-18"
    """Where a new run takes the backbone's first weights from. None starts from noise."""
    stage_widths: tuple[int, int, int] = (64, 128, 256)
    """ResNet stages at strides 4, 8 and 16. The fourth holds three quarters of the weights, and is left out."""
    pyramid_width: int = 64
    head_width: int = 256
    proposals: int = 400
    input_px: int = 448
    finest_gsd_m: float = 0.3
    """Finer imagery is reduced to this, which is that of the training scenes."""


DETECTORS = {
    "default": DetectorConfig(),
    "tiny": DetectorConfig(None, (8, 16, 32), pyramid_width=16, head_width=32, proposals=64, input_px=224),
}


@dataclass(frozen=True)
class NavigatorConfig:
    language_model: str = "sentence-transformers/all-MiniLM-L6-v2"
    language_layers: int = 4
    """Its later layers blend a sentence's words, which would mix one landmark's colour with another's."""
    dialog_width: int = 128
    dialog_layers: int = 2
    width: int = 64
    """FELA's D."""
    layers: int = 3
    regression: bool = False
    """FELA as published: it regresses each move from the grid, with no landmarks, memory or scale."""


NAVIGATORS = {
    "default": NavigatorConfig(),
    "regression": NavigatorConfig(regression=True),
    "tiny": NavigatorConfig(language_layers=1, dialog_width=32, dialog_layers=1, width=16, layers=1),
}
