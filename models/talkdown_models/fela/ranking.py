"""Order among look-alikes: "the second", "the biggest", "the middle one"."""

import torch
from torch import Tensor, nn

from talkdown_models.fela import geometry
from talkdown_models.fela.dialog import CONTEXT_WIDTH, Query
from talkdown_models.fela.layers import mlp

_HIDDEN = 16
_PAIR_FEATURES = 13
_KEYS = 11
_PLACES = (0, 1, 2, 3)


class Ranker(nn.Module):
    """Learns which candidates a person would count together, and counts them by each of several keys."""

    def __init__(self) -> None:
        super().__init__()
        self.pair = nn.Linear(_PAIR_FEATURES, _HIDDEN)
        self.together = nn.Linear(_HIDDEN, 1)
        self.sizes = [_HIDDEN, (_KEYS + 1) * (len(_PLACES) + 1), 3]
        self.weights = mlp(CONTEXT_WIDTH, 128, sum(self.sizes))

    def forward(self, boxes: Tensor, looks: Tensor, evidence: Tensor, reference: Tensor, query: Query) -> Tensor:
        """(b, n) scores, for candidates that come best first.

        `evidence` is (b, n, 4): the score so far, its share from looks, its share from relations, and the detector's.
        `reference` is (b, 1, 2): the likeliest place of the first landmark named.
        """
        bias, rank_weights, taste = self.weights(query.contexts[:, 0]).split(self.sizes, -1)
        score, likeness, relations, confidence = evidence.unbind(-1)
        range_m = geometry.norm(boxes) + 1
        way = boxes[..., :2] / range_m[..., None]
        log_area = torch.log(boxes[..., 2] * boxes[..., 3])
        offset = boxes[:, None, :, :2] - boxes[:, :, None, :2]
        apart, gap = geometry.norm(offset), geometry.outside(boxes[:, None], offset)
        unit_looks = nn.functional.normalize(looks - looks.mean(1, keepdim=True), dim=-1)

        def over(values: Tensor) -> Tensor:
            """[i, j] is how much j exceeds i."""
            return values[:, None] - values[:, :, None]

        behind, unlike = (score - score[:, :1]).clamp(min=-20), likeness - likeness.amax(-1, keepdim=True)
        features = [
            *(
                values[:, None].expand_as(apart)
                for values in (behind / 3, unlike.clamp(min=-12) / 3, 3 * confidence - 2)
            ),
            over(likeness).clamp(-8, 8) / 3,
            over(relations).clamp(-8, 8) / 3,
            over(log_area).abs(),
            over(log_area),
            torch.exp((way @ way.transpose(1, 2) - 1) / 0.08),
            torch.exp(-apart / 25),
            torch.exp(-apart / 80),
            unit_looks @ unit_looks.transpose(1, 2),
            (boxes[..., 4:6] @ boxes[..., 4:6].transpose(1, 2)).square().mul(2).sub(1).square(),
            torch.sigmoid((1 - boxes[:, None, :, 6]) * 12).expand_as(apart),
        ]
        hidden = (self.pair(torch.stack(features, -1)) + bias[:, None, None]).relu()
        rivals = torch.sigmoid(3 * self.together(hidden)[..., 0] + behind[:, None] + 3)
        rivals = rivals * (torch.minimum(gap, gap.transpose(1, 2)) > 1)

        axis = query.directions[:, None, 2]
        along = over(geometry.dot(boxes, axis)) / 3
        sideways = geometry.rightwards(way[:, :, None], offset) * axis[..., 2:] / 3
        from_reference = over(geometry.norm(boxes[..., :2] - reference)) / 3
        farther, larger = over(range_m) / 3, over(log_area) * 7
        longer = over(torch.log(boxes[..., 2])) * 12
        keys = [
            -farther,
            farther,
            larger,
            -larger,
            longer,
            -longer,
            along,
            -along,
            sideways,
            -from_reference,
            from_reference,
        ]
        counts = [(torch.sigmoid(key) * rivals).sum(-1) for key in keys] + [rivals.sum(-1)]
        counted = torch.stack(counts, -1)
        places = [torch.exp(-2.5 * (counted - place).square()) for place in _PLACES]
        by_rank = torch.cat([*places, torch.log(1 + counted)], -1) @ rank_weights[..., None]

        pull = (rivals[..., None] * offset / (apart[..., None] + 1)).sum(2)
        central = torch.exp(-geometry.norm(pull)) * counts[-1].clamp(max=2)
        by_taste = torch.stack([central, behind.clamp(min=-6) / 6, unlike.clamp(min=-6) / 6], -1) @ taste[..., None]
        return 2 * (by_rank + by_taste)[..., 0]
