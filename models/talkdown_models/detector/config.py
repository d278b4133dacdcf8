"""The sizes of the detector. One set of modules serves every configuration."""

from dataclasses import dataclass
from typing import Any, Literal

from talkdown.perception.vocabulary import CLASSES


@dataclass(frozen=True)
class DetectorConfig:
    pretrained: str | None = "microsoft/resnet-18"
    """Where a new run takes the backbone's first weights from. None starts from noise."""
    stage_widths: tuple[int, int, int] = (64, 128, 256)
    """At strides 4, 8 and 16. A ResNet's fourth stage holds three quarters of its weights, and is left out."""
    pyramid_width: int = 64
    head_width: int = 256
    proposals: int = 400
    input_px: int = 448
    finest_gsd_m: float = 0.3
    """Finer imagery is reduced to this, which is that of the training scenes."""
    backbone: Literal["resnet", "swin"] = "resnet"
    roi_bins: int = 5
    classes: tuple[str, ...] = CLASSES
    crop_px: int = 256
    """The side of a training crop."""
    learning_rate: float = 1.5e-3
    inner_widths: tuple[int, int, int] | None = None
    """Between the two convolutions of each stage's ResNet blocks, where they have been thinned."""

    @classmethod
    def stored(cls, fields: dict[str, Any]) -> "DetectorConfig":
        """From a checkpoint or a manifest, in whose JSON tuples are lists."""
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        return cls(**fields)


DETECTORS = {
    "default": DetectorConfig(),
    "paper": DetectorConfig(
        "microsoft/swin-tiny-patch4-window7-224",
        (96, 192, 384),
        pyramid_width=256,
        head_width=1024,
        proposals=1000,
        backbone="swin",
        roi_bins=7,
        crop_px=448,
        learning_rate=2e-4,
    ),
    "tiny": DetectorConfig(None, (8, 16, 32), pyramid_width=16, head_width=32, proposals=64, input_px=224),
}
