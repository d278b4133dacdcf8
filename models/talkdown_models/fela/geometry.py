"""Where places lie with respect to the drone, the stated directions and each other.

Every feature is an angle between, or a distance along, directions that turn with the world, so that no network has
to learn a rule once for each point of the compass. Boxes are rows of `Places.boxes`.
"""

import torch
from torch import Tensor

from talkdown_models.fela.dialog import Query

COURSE_FEATURES = 18
PAIR_FEATURES = 14


def norm(vectors: Tensor) -> Tensor:
    return (vectors[..., 0].square() + vectors[..., 1].square() + 1e-4).sqrt()


def dot(first: Tensor, second: Tensor) -> Tensor:
    return first[..., 0] * second[..., 0] + first[..., 1] * second[..., 1]


def rightwards(course: Tensor, offset: Tensor) -> Tensor:
    return offset[..., 0] * course[..., 1] - offset[..., 1] * course[..., 0]


def course_features(boxes: Tensor, query: Query) -> Tensor:
    """(b, n, COURSE_FEATURES)."""
    range_m = norm(boxes) + 1
    way = boxes[..., :2] / range_m[..., None]
    course, leg = query.directions[:, None, 0], query.directions[:, None, 1]
    stated = norm(course)
    cosine = dot(way, course) / stated
    aside = rightwards(course, way) / stated
    log_range = torch.log(range_m / 100)
    measured, miss = query.distance[:, :1], log_range - query.distance[:, 1:]
    features = [
        *(stated * torch.exp((cosine - 1) / spread) for spread in (0.025, 0.1, 0.35)),
        stated * cosine,
        dot(way, leg),
        torch.tanh(aside * range_m / 15) * rightwards(course, leg),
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
    along = (dot(offset, boxes[..., 4:6]).abs() - boxes[..., 2] / 2).relu()
    across = (rightwards(boxes[..., 4:6], offset).abs() - boxes[..., 3] / 2).relu()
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
    off_route = (rightwards(goal, reference).abs() / goal_range - reference[..., 2] / 2).relu()
    side, leg = query.directions[:, 3:, None, None], query.directions[:, 1, None, None, None]
    features = [
        *(torch.exp(-gap / reach) for reach in (4, 15, 60)),
        torch.exp(-from_reference),
        torch.exp(-apart / 3),
        dot(way, reference) / reference_range,
        torch.tanh((goal_range - reference_range) / 80),
        torch.exp(-off_route / 20) * (dot(goal, reference) > 0),
        dot(way, side),
        norm(side).expand_as(gap),
        dot(way, leg),
        rightwards(reference, way) / reference_range * (leg[..., 2] + side[..., 2]),
        (dot(goal_roads[:, None, :, None], way).clamp(max=0) * dot(reference_roads[:, :, None], way).relu()).neg(),
        torch.tanh(torch.log(goal[..., 2] / reference[..., 2])),
    ]
    return torch.stack(features, -1)
