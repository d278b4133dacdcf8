"""Oriented boxes in torch.

Inside the networks a box is (x, y, length, width, cos, sin) in pixels: y grows downwards, the image's corner is
(0, 0), and (cos, sin) is the direction of the length. Without an angle the graph needs no arctangent.
"""

import torch
from torch import Tensor

_MAX_LOG_SCALE = 3.0


def corners(boxes: Tensor) -> Tensor:
    """(..., 4, 2)."""
    return points_in(boxes, boxes.new_tensor([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]))


def points_in(boxes: Tensor, fractions: Tensor) -> Tensor:
    """The pixels at (k, 2) fractions of each box's length and width from its centre, as (..., k, 2)."""
    x, y, length, width, cos, sin = boxes.split(1, -1)
    along, across = length * fractions[:, 0], width * fractions[:, 1]
    return torch.stack([x + along * cos - across * sin, y + along * sin + across * cos], -1)


def encode_midpoint_offsets(boxes: Tensor, anchors: Tensor) -> Tensor:
    """Describes boxes by their upright hull, and by how far two vertices lie from the midpoints of its sides.

    `anchors` are squares: (x, y, side).
    """
    vertices = corners(boxes) - boxes[..., None, :2]
    hull = 2 * vertices.amax(-2)
    top_x = vertices[..., 0].gather(-1, vertices[..., 1].argmin(-1, keepdim=True))
    # The rightmost vertex, taken as the top one's neighbour so that an upright box is no tie.
    right_y = vertices[..., 1].gather(-1, (vertices[..., 1].argmin(-1, keepdim=True) + 1) % 4)
    side = anchors[..., 2:]
    offsets = torch.cat([top_x, right_y], -1) / hull
    return torch.cat([(boxes[..., :2] - anchors[..., :2]) / side, torch.log(hull / side), offsets], -1)


def decode_midpoint_offsets(deltas: Tensor, anchors: Tensor) -> Tensor:
    """The rectangle that the parallelogram becomes when its shorter diagonal is stretched to match the longer."""
    side = anchors[..., 2:]
    hull = side * deltas[..., 2:4].clamp(-_MAX_LOG_SCALE, _MAX_LOG_SCALE).exp()
    offsets = deltas[..., 4:].clamp(-0.5, 0.5) * hull
    top = torch.stack([offsets[..., 0], -hull[..., 1] / 2], -1)
    right = torch.stack([hull[..., 0] / 2, offsets[..., 1]], -1)
    radius = torch.maximum(_norm(top), _norm(right))
    top, right = top * radius / _norm(top), right * radius / _norm(right)
    first, second = right - top, right + top
    longer = torch.where(_norm(first) > _norm(second), first, second)
    width = torch.minimum(_norm(first), _norm(second)).clamp(min=1.0)
    return torch.cat([anchors[..., :2] + deltas[..., :2] * side, _norm(longer), width, longer / _norm(longer)], -1)


def encode_refinement(boxes: Tensor, proposals: Tensor) -> Tensor:
    """The shift, stretch and smallest turn that take each proposal to its box."""
    axis = proposals[..., 4:]
    turn = _into(boxes[..., 4:], axis)
    angle = torch.atan2(turn[..., 1:], turn[..., :1])
    quarters = torch.round(angle / (torch.pi / 2))
    size = torch.where(quarters % 2 == 1, boxes[..., 2:4].flip(-1), boxes[..., 2:4])
    shift = _into(boxes[..., :2] - proposals[..., :2], axis) / proposals[..., 2:4]
    return torch.cat([shift, torch.log(size / proposals[..., 2:4]), angle - quarters * torch.pi / 2], -1)


def decode_refinement(deltas: Tensor, proposals: Tensor) -> Tensor:
    axis = proposals[..., 4:]
    centre = proposals[..., :2] + _out_of(deltas[..., :2] * proposals[..., 2:4], axis)
    size = proposals[..., 2:4] * deltas[..., 2:4].clamp(-_MAX_LOG_SCALE, _MAX_LOG_SCALE).exp()
    return torch.cat([centre, size, _out_of(torch.cat([deltas[..., 4:].cos(), deltas[..., 4:].sin()], -1), axis)], -1)


def gaussian_overlap(first: Tensor, second: Tensor) -> Tensor:
    """ProbIoU (Llerena et al., 2021) of boxes that broadcast: a cheap stand-in for IoU, a little above it."""
    (a1, b1, c1), (a2, b2, c2) = _covariance(first), _covariance(second)
    a, b, c = a1 + a2, b1 + b2, c1 + c2
    dx, dy = (first[..., :2] - second[..., :2]).unbind(-1)
    determinant = (a * b - c * c).clamp(min=1e-6)
    areas = first[..., 2] * first[..., 3] * second[..., 2] * second[..., 3] / 144
    distance = (a * dy * dy + b * dx * dx - 2 * c * dx * dy) / (4 * determinant) + torch.log(
        determinant / areas / 4
    ) / 2
    return 1 - torch.sqrt(1 - torch.exp(-distance.clamp(0, 20)))


def _covariance(boxes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    along, across = (boxes[..., 2:4] ** 2 / 12).unbind(-1)
    cos, sin = boxes[..., 4:].unbind(-1)
    return along * cos**2 + across * sin**2, along * sin**2 + across * cos**2, (along - across) * cos * sin


def _norm(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1, keepdim=True) + 1e-8).sqrt()


def _out_of(vectors: Tensor, axis: Tensor) -> Tensor:
    (x, y), (cos, sin) = vectors.split(1, -1), axis.split(1, -1)
    return torch.cat([x * cos - y * sin, x * sin + y * cos], -1)


def _into(vectors: Tensor, axis: Tensor) -> Tensor:
    return _out_of(vectors, axis * axis.new_tensor([1.0, -1.0]))
