"""Where places lie with respect to the drone, the stated directions and each other.

Every feature is an angle between, or a distance along, directions that turn with the world, so that no network has
to learn a rule once for each point of the compass. Boxes are rows of `Places.boxes`.
"""

import torch
from torch import Tensor

from talkdown_models.fela.dialog import Query

COURSE_FEATURES = 18
PAIR_FEATURES = 14
RANK_FEATURES = 28


def norm(vectors: Tensor) -> Tensor:
    return (vectors[..., 0].square() + vectors[..., 1].square() + 1e-4).sqrt()


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]


def _rightwards(course: Tensor, offset: Tensor) -> Tensor:
    return offset[..., 0] * course[..., 1] - offset[..., 1] * course[..., 0]


def course_features(boxes: Tensor, query: Query) -> Tensor:
    """(b, n, COURSE_FEATURES)."""
    range_m = norm(boxes) + 1
    way = boxes[..., :2] / range_m[..., None]
    course, leg = query.directions[:, None, 0], query.directions[:, None, 1]
    stated = norm(course)
    cosine = _dot(way, course) / stated
    aside = _rightwards(course, way) / stated
    log_range = torch.log(range_m / 100)
    measured, miss = query.distance[:, :1], log_range - query.distance[:, 1:]
    features = [
        *(stated * torch.exp((cosine - 1) / spread) for spread in (0.025, 0.1, 0.35)),
        stated * cosine,
        _dot(way, leg),
        torch.tanh(aside * range_m / 15) * _rightwards(course, leg),
        torch.tanh(aside * range_m / 15) * leg[..., 2],
        log_range,
        range_m / 200,
        torch.exp(-range_m / 25),
        torch.sigmoid((range_m - 160) / 15),
        torch.sigmoid((1 - boxes[..., 6]) * 12),
        (boxes[..., 2] / range_m).clamp(max=1),
        *(measured * torch.exp(-miss.square() / spread) for spread in (0.03, 0.2)),
        measured * miss.abs().clamp(max=2),
        measured.expand_as(range_m),
        stated.expand_as(range_m),
    ]
    return torch.stack(features, -1)


def outside(boxes: Tensor, offset: Tensor) -> Tensor:
    """How far outside each box lies the point at `offset` from its centre."""
    along = (_dot(offset, boxes[..., 4:6]).abs() - boxes[..., 2] / 2).relu()
    across = (_rightwards(boxes[..., 4:6], offset).abs() - boxes[..., 3] / 2).relu()
    return (along.square() + across.square() + 1e-4).sqrt()


def pair_features(
    goals: Tensor, references: Tensor, goal_roads: Tensor, reference_roads: Tensor, query: Query
) -> Tensor:
    """(b, slots, goals, references, PAIR_FEATURES). `*_roads` point to the nearest road."""
    goal, reference = goals[:, None, :, None], references[:, :, None]
    offset = goal[..., :2] - reference[..., :2]
    apart = norm(offset)
    way = offset / (apart[..., None] + 1)
    from_reference = outside(reference, offset)
    gap = torch.minimum(from_reference - goal[..., 3] / 2, outside(goal, offset) - reference[..., 3] / 2).relu()
    goal_range, reference_range = norm(goal) + 1, norm(reference) + 1
    off_route = (_rightwards(goal, reference).abs() / goal_range - reference[..., 2] / 2).relu()
    side, leg = query.directions[:, 3:, None, None], query.directions[:, 1, None, None, None]
    features = [
        *(torch.exp(-gap / reach) for reach in (4, 15, 60)),
        torch.exp(-from_reference),
        torch.exp(-apart / 3),
        _dot(way, reference) / reference_range,
        torch.tanh((goal_range - reference_range) / 80),
        torch.exp(-off_route / 20) * (_dot(goal, reference) > 0),
        _dot(way, side),
        norm(side).expand_as(gap),
        _dot(way, leg),
        _rightwards(reference, way) / reference_range * (leg[..., 2] + side[..., 2]),
        (_dot(goal_roads[:, None, :, None], way).clamp(max=0) * _dot(reference_roads[:, :, None], way).relu()).neg(),
        torch.tanh(torch.log(goal[..., 2] / reference[..., 2])),
    ]
    return torch.stack(features, -1)


def rank_features(boxes: Tensor, membership: Tensor, query: Query) -> Tensor:
    """(b, n, RANK_FEATURES): how many rivals are nearer, farther, larger, smaller, longer, and further each way."""
    log_range, log_area = torch.log(norm(boxes) + 1) * 14, torch.log(boxes[..., 2] * boxes[..., 3]) * 6
    along = _dot(boxes, query.directions[:, None, 2]) / 3
    keys = torch.stack([-log_range, log_range, log_area, -log_area, torch.log(boxes[..., 2]) * 10, along, -along], 1)
    offset = boxes[:, None, :, :2] - boxes[:, :, None, :2]
    apart = outside(boxes[:, None], offset)
    rivals = membership[:, None] * (torch.minimum(apart, apart.transpose(1, 2)) > 1)
    counts = (torch.sigmoid(keys[:, :, None] - keys[..., None]) * rivals[:, None]).sum(-1).transpose(1, 2)
    ordinal = [torch.exp(-2 * (counts - place).square()) for place in (0, 1, 2)]
    return torch.cat([*ordinal, torch.log(1 + counts)], -1)
