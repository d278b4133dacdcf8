"""The semantic grid: FELA's equations 1 and 2."""

import torch
from torch import Tensor, nn

from talkdown.perception.grid import MAP_PX
from talkdown.perception.observations import GRID_SIZE
from talkdown.perception.vocabulary import CLASSES, LINES

_CLASS_WIDTH = 8


class SemanticGrid(nn.Module):
    polar: Tensor

    def __init__(self, image_width: int, width: int) -> None:
        super().__init__()
        self.image = nn.Linear(image_width, width)
        self.classes = nn.Embedding(1 + len(CLASSES) + len(LINES), _CLASS_WIDTH)
        self.objects = nn.Conv2d(_CLASS_WIDTH, width, MAP_PX // GRID_SIZE, MAP_PX // GRID_SIZE)
        self.position = nn.Linear(3, width)
        self.norm = nn.LayerNorm(width)
        steps = torch.linspace(-1, 1, GRID_SIZE)
        right, forward = (axis.flatten() for axis in torch.meshgrid(steps, -steps, indexing="xy"))
        bearing = torch.atan2(right, forward)
        polar = torch.stack([bearing.sin(), bearing.cos(), torch.hypot(right, forward) / 2**0.5], -1)
        self.register_buffer("polar", polar, persistent=False)

    def forward(self, image_features: Tensor, class_map: Tensor) -> Tensor:
        """(b, N * N, D), from (b, c, N, N) features and a (b, MAP_PX, MAP_PX) map of class indices."""
        image = self.image(image_features.flatten(2).transpose(1, 2))
        objects = self.objects(self.classes(class_map).permute(0, 3, 1, 2)).flatten(2).transpose(1, 2)
        return self.norm(image + objects + self.position(self.polar))
