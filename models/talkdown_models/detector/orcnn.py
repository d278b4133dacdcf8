"""The oriented region proposal network, the box head, and the two joined."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkdown.perception.observations import GRID_SIZE
from talkdown.perception.vocabulary import COLOURS, LINES, SHADES, TRAITS
from talkdown_models.detector.boxes import decode_midpoint_offsets, decode_refinement, points_in
from talkdown_models.detector.config import DetectorConfig
from talkdown_models.detector.pyramid import PYRAMIDS, STRIDES, conv_block

ANCHOR_STRIDES = 3.5
"""An anchor's side. One square a cell is enough, since midpoint offsets reach any shape from it."""
PIXEL_MEAN, PIXEL_SPREAD = 114, 58
_COARSE_BINS = 3
_COARSE_MARGIN = 2.0
_RARE_LOGIT = -3.0


def normalised(pixels: Tensor) -> Tensor:
    """(b, 3, h, w), from RGB images as (b, h, w, 3), 0 to 255."""
    return (pixels.permute(0, 3, 1, 2).float() - PIXEL_MEAN) / PIXEL_SPREAD


def anchor_grid(size_px: int, device: torch.device) -> Tensor:
    """(x, y, side) for each cell of each level, row by row."""
    levels = []
    for stride in STRIDES:
        centres = (torch.arange(size_px // stride, device=device) + 0.5) * stride
        y, x = torch.meshgrid(centres, centres, indexing="ij")
        levels.append(torch.stack([x, y, torch.full_like(x, ANCHOR_STRIDES * stride)], -1).flatten(0, 1))
    return torch.cat(levels)


def rotated_roi_align(features: Tensor, boxes: Tensor, size_px: int, bins: int, scale: float = 1.0) -> Tensor:
    """Samples (b, c, h, w) at the centres of each box's bins, as (b, n, c, bins * bins)."""
    steps = ((torch.arange(bins, device=boxes.device) + 0.5) / bins - 0.5) * scale
    fractions = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)
    grid = points_in(boxes, fractions) * (2 / size_px) - 1
    return functional.grid_sample(features.float(), grid.transpose(1, 2), align_corners=False).permute(0, 3, 1, 2)


def _per_cell(layer: nn.Module, maps: Tensor) -> Tensor:
    """A 1 x 1 convolution as a product, (b, h, w, c): only a product can take eight bits and give a float."""
    weight, bias = layer.get_parameter("weight"), layer.get_parameter("bias")
    return functional.linear(maps.permute(0, 2, 3, 1), weight.flatten(1), bias).float()


class Dense(NamedTuple):
    """The first stage's outputs."""

    image: Tensor
    levels: list[Tensor]
    anchors: Tensor
    """(b, anchors, 7): each one's objectness and deltas."""
    peaks: Tensor
    """The objectness, with all but local maxima pushed far down."""
    lines: Tensor

    @property
    def objectness(self) -> Tensor:
        """(b, anchors) logits."""
        return self.anchors[..., 0]

    @property
    def deltas(self) -> Tensor:
        return self.anchors[..., 1:]


class Verdicts(NamedTuple):
    """The second stage's outputs for each proposal; all but the last two are logits."""

    quality: Tensor
    classes: Tensor
    colours: Tensor
    traits: Tensor
    deltas: Tensor
    mean_rgb: Tensor


class BoxHead(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        width, self.bins = config.head_width, config.roi_bins
        self.shape = nn.Linear(config.pyramid_width * (self.bins**2 + _COARSE_BINS**2), width)
        # Averages do not depend on the box's pose, so they generalise from few examples of a class.
        self.summary = nn.Linear(2 * config.pyramid_width + 3 * self.bins**2 + 8, width)
        self.hidden = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Dropout(0.1), nn.Linear(width, width), nn.ReLU())
        self.sizes = [1, len(config.classes), len(COLOURS) + len(SHADES), len(TRAITS), 5]
        self.output = nn.Linear(width, sum(self.sizes))
        nn.init.normal_(self.output.weight, std=0.01)
        with torch.no_grad():
            self.output.bias.zero_()[1 + len(config.classes) : -5] = _RARE_LOGIT

    def forward(self, dense: Dense, proposals: Tensor, gsd_m: Tensor) -> Verdicts:
        size_px = int(dense.image.shape[-1])
        fine = rotated_roi_align(dense.levels[0], proposals, size_px, self.bins, 1.15)
        coarse = rotated_roi_align(dense.levels[-1], proposals, size_px, _COARSE_BINS, _COARSE_MARGIN)
        pixels = rotated_roi_align(dense.image, proposals, size_px, self.bins, 0.8)
        # The boxes go back on the last axis, where sampling left them, so that the samples are turned round only once.
        fine, coarse, pixels = (samples.permute(0, 2, 3, 1) for samples in (fine, coarse, pixels))
        mean = pixels.mean(2)
        chroma = 4 * (mean - mean.mean(1, keepdim=True))
        log_size_m = torch.log(proposals[..., 2:4] * gsd_m[:, None, None] / 10).transpose(1, 2)
        shape = torch.cat([fine.flatten(1, 2), coarse.flatten(1, 2)], 1)
        summary = torch.cat([fine.mean(2), coarse.mean(2), pixels.flatten(1, 2), mean, chroma, log_size_m], 1)
        hidden = self.hidden(self.shape(shape.transpose(1, 2)) + self.summary(summary.transpose(1, 2)))
        quality, classes, colours, traits, deltas = self.output(hidden).float().split(self.sizes, -1)
        return Verdicts(
            quality[..., 0],
            classes,
            colours,
            traits,
            deltas / 4,
            (mean.transpose(1, 2) * PIXEL_SPREAD + PIXEL_MEAN) / 255,
        )


class OrientedRcnn(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config = config
        width = config.pyramid_width
        self.pyramid = PYRAMIDS[config.backbone](config)
        self.proposers = nn.ModuleList(
            nn.Sequential(conv_block(width, width, kernel=1 if stride == STRIDES[0] else 3), nn.Conv2d(width, 7, 1))
            for stride in STRIDES
        )
        self.lines = nn.Conv2d(width, len(LINES), 1)
        self.head = BoxHead(config)
        with torch.no_grad():
            for name, weights in self.proposers.named_parameters():
                if weights.shape == (7,):
                    weights.zero_()[0] = _RARE_LOGIT
                elif name.endswith("1.weight") and weights.ndim == 4:
                    weights.normal_(std=0.01)
            nn.init.constant_(self.lines.get_parameter("bias"), _RARE_LOGIT)

    def first_stage(self, pixels: Tensor) -> Dense:
        """Takes square RGB images as (b, h, w, 3), 0 to 255."""
        image = normalised(pixels)
        levels = self.pyramid(image)
        layers = (proposer.children() for proposer in self.proposers)
        outputs = [_per_cell(last, first(level)) for (first, last), level in zip(layers, levels, strict=True)]
        heats = [output.detach().select(-1, 0)[:, None] for output in outputs]
        # Keeping local maxima stands in for NMS among proposals, which no portable graph can hold.
        peaks = [heat - 100 * (functional.max_pool2d(heat, 3, 1, 1) > heat).float() for heat in heats]
        flat = torch.cat([output.flatten(1, 2) for output in outputs], 1)
        peak_logits = torch.cat([peak.flatten(1) for peak in peaks], 1)
        return Dense(image, levels, flat, peak_logits, _per_cell(self.lines, levels[0]).permute(0, 3, 1, 2))

    def propose(self, dense: Dense, count: int) -> tuple[Tensor, Tensor]:
        """The best proposals and their objectness logits."""
        logits, best = dense.peaks.topk(count, dim=1)
        anchors = anchor_grid(int(dense.image.shape[-1]), logits.device)[best]
        deltas = dense.anchors.detach().gather(1, best[..., None].expand(-1, -1, 7))[..., 1:]
        return decode_midpoint_offsets(deltas, anchors), logits

    def forward(self, pixels: Tensor, gsd_m: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Boxes, scores, features, the line rasters and the grid's image features, before rotated NMS."""
        dense = self.first_stage(pixels)
        proposals, objectness = self.propose(dense, self.config.proposals)
        verdicts = self.head(dense, proposals, gsd_m)
        scores = (objectness.sigmoid() * verdicts.quality.sigmoid()).sqrt()
        features = torch.cat(
            [verdicts.classes.softmax(-1), verdicts.colours.sigmoid(), verdicts.traits.sigmoid(), verdicts.mean_rgb], -1
        )
        cells = functional.avg_pool2d(dense.levels[-1].float(), self.config.input_px // STRIDES[-1] // GRID_SIZE)
        return decode_refinement(verdicts.deltas, proposals), scores, features, dense.lines.sigmoid(), cells
