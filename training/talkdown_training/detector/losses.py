"""What the detector's two stages should have said of a batch of crops."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from talkdown.perception.vocabulary import LINES
from talkdown_models.detector.boxes import encode_midpoint_offsets, encode_refinement, gaussian_overlap
from talkdown_models.detector.orcnn import Dense, OrientedRcnn, anchor_grid
from talkdown_models.detector.pyramid import STRIDES
from talkdown_training.detector.crops import LABELLED_BIT, LINES_UNKNOWN_BIT, MARK_STRIDE, UNCLEAR_BIT, Crop

_LEVEL_SIZES_PX = ((0, 22), (17, 52), (42, 10_000))
"""The square roots of the areas that each level proposes. They overlap, so that no size falls between two."""
_UNLABELLED_WEIGHT = 0.35
"""Of ground that nobody labelled, which is only probably background."""
_PROPOSALS, _LABELLED_PROPOSALS = 64, 24


def detector_losses(model: OrientedRcnn, crops: list[Crop]) -> dict[str, Tensor]:
    device = next(model.parameters()).device
    dense = model.first_stage(torch.from_numpy(np.stack([crop.image for crop in crops])).to(device))
    marks = torch.from_numpy(np.stack([crop.marks for crop in crops])).to(device)
    weights = torch.where(marks >> LABELLED_BIT & 1 > 0, 1.0, _UNLABELLED_WEIGHT * (1 - (marks >> UNCLEAR_BIT & 1)))
    lines = torch.stack([marks >> bit & 1 for bit in range(len(LINES))], 1).float()
    lines_known = 1.0 - (marks[:, None] >> LINES_UNKNOWN_BIT & 1)
    # One far-off box in each crop keeps an empty crop from being a special case.
    nowhere = torch.tensor([-1e3, -1e3, 8, 8, 1, 0])
    boxes = pad_sequence([torch.cat([torch.from_numpy(crop.boxes), nowhere[None]]) for crop in crops], True)
    boxes = torch.where(boxes[..., 2:3] > 0, boxes, nowhere).to(device)
    labels = pad_sequence([functional.pad(torch.from_numpy(crop.labels), (0, 0, 0, 1)) for crop in crops], True)
    gsd_m = torch.tensor([crop.gsd_m for crop in crops], device=device)
    return {
        "lines": 4 * functional.binary_cross_entropy_with_logits(dense.lines, lines, lines_known),
        **_proposal_losses(dense, boxes, weights),
        **_head_losses(model, dense, boxes, labels.to(device), weights, gsd_m),
    }


def _heat(boxes: Tensor, side_px: int) -> tuple[Tensor, Tensor]:
    """For each anchor, a Gaussian of its distance from the centre of the likeliest box, and that box's index."""
    steps = torch.arange(-3, 4, device=boxes.device)
    window = torch.cartesian_prod(steps, steps)
    size = (boxes[..., 2] * boxes[..., 3]).sqrt()
    index = torch.arange(boxes.shape[1], device=boxes.device)[:, None]
    levels = []
    for stride, (smallest, largest) in zip(STRIDES, _LEVEL_SIZES_PX, strict=True):
        side = side_px // stride
        cells = (boxes[..., None, :2] // stride + window).long()
        dx, dy = ((cells + 0.5) * stride - boxes[..., None, :2]).unbind(-1)
        cos, sin = boxes[..., 4:5], boxes[..., 5:6]
        along, across = (boxes[..., 2:4] / 5.5).clamp(0.45 * stride, 1.6 * stride).split(1, -1)
        exponent = -0.5 * (((dx * cos + dy * sin) / along) ** 2 + ((dy * cos - dx * sin) / across) ** 2)
        heat = (exponent - exponent.amax(-1, keepdim=True)).exp()
        heat *= ((size >= smallest) & (size < largest))[..., None] & ((cells >= 0) & (cells < side)).all(-1)
        # Heat in the high digits and the box in the low ones, so that one maximum finds both.
        packed = (heat * 1000).long() * boxes.shape[1] + index
        place = (cells[..., 1] * side + cells[..., 0]).clamp(0, side * side - 1)
        empty = packed.new_zeros(len(boxes), side * side)
        levels.append(empty.scatter_reduce(1, place.flatten(1), packed.flatten(1), "amax"))
    best = torch.cat(levels, 1)
    return best // boxes.shape[1] / 1000, best % boxes.shape[1]


def _proposal_losses(dense: Dense, boxes: Tensor, weights: Tensor) -> dict[str, Tensor]:
    side_px = dense.image.shape[-1]
    heat, owner = _heat(boxes, side_px)
    steps = [stride // MARK_STRIDE for stride in STRIDES]
    background = torch.cat([weights[:, step // 2 :: step, step // 2 :: step].flatten(1) for step in steps], 1)
    focus = (dense.objectness.sigmoid() - heat).abs() ** 1.5 * torch.where(heat > 0.1, 1.0, background)
    objectness = focus * functional.binary_cross_entropy_with_logits(dense.objectness, heat, reduction="none")
    crop, anchor = torch.nonzero(heat > 0.35, as_tuple=True)
    wanted = encode_midpoint_offsets(boxes[crop, owner[crop, anchor]], anchor_grid(side_px, boxes.device)[anchor])
    error = (dense.deltas[crop, anchor] - wanted).abs().sum(-1) * heat[crop, anchor]
    total = heat[crop, anchor].sum().clamp(min=1)
    return {"objectness": 1.5 * objectness.sum() / total, "proposal": error.sum() / total}


def _head_losses(
    model: OrientedRcnn, dense: Dense, boxes: Tensor, labels: Tensor, weights: Tensor, gsd_m: Tensor
) -> dict[str, Tensor]:
    batch = torch.arange(len(boxes), device=boxes.device)[:, None]
    # Jittered labels join the proposals, rare classes first, so that the head need not wait for the first stage.
    present = boxes[..., 0] > -100
    commonness = torch.bincount(labels[..., 0].long().flatten(), present.flatten().float())[labels[..., 0].long()]
    picks = torch.multinomial(present / commonness.clamp(min=1).sqrt() + 1e-9, _LABELLED_PROPOSALS, replacement=True)
    jittered = boxes[batch, picks]
    jittered[..., :2] += 0.08 * jittered[..., 3:4] * torch.randn_like(jittered[..., :2])
    jittered[..., 2:4] *= torch.exp(0.12 * torch.randn_like(jittered[..., :2]))
    proposals = torch.cat([model.propose(dense, _PROPOSALS)[0], jittered], 1)
    overlap, owner = gaussian_overlap(proposals[:, :, None], boxes[:, None]).max(-1)
    overlap = overlap * present[batch, owner]
    verdicts = model.head(dense, proposals, gsd_m)

    column, row = (proposals[..., :2] // MARK_STRIDE).long().clamp(0, weights.shape[-1] - 1).unbind(-1)
    quality = functional.binary_cross_entropy_with_logits(
        verdicts.quality[:, :_PROPOSALS],
        ((overlap - 0.35) / 0.35).clamp(0, 1)[:, :_PROPOSALS],
        torch.where(overlap > 0.35, 1.0, weights[batch, row, column])[:, :_PROPOSALS],
    )
    matched = overlap > 0.5
    count = matched.sum().clamp(min=1)
    wanted = labels[batch, owner][matched]
    logits = torch.cat([verdicts.colours, verdicts.traits], -1)[matched]
    attributes = functional.binary_cross_entropy_with_logits(logits, wanted[:, 1:], reduction="none")
    attributes = attributes * (wanted[:, 1:] >= 0)
    refinement = verdicts.deltas[matched] - encode_refinement(boxes[batch, owner][matched], proposals[matched])
    # Rare classes count for more, or the hundreds of roofs in a batch would drown its one bridge.
    emphasis = commonness[batch, owner][matched].clamp(min=3) ** -0.4
    classes = functional.cross_entropy(
        verdicts.classes[matched], wanted[:, 0].long(), reduction="none", label_smoothing=0.01
    )
    classes = 1.5 * (classes * emphasis).sum() / emphasis.sum().clamp(min=1e-3)
    colours = verdicts.colours.shape[-1]
    return {
        "quality": quality,
        "class": classes,
        "colour": 0.5 * attributes[:, :colours].sum() / count,
        "trait": 0.3 * attributes[:, colours:].sum() / count,
        "box": refinement.abs().sum() / count,
    }
