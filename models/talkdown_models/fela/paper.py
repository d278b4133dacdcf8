"""FELA as published: every part is trained, and it regresses each move of the ANDH benchmark."""

import torch
from torch import Tensor, nn

from talkdown.inference.bundle import Vocabulary
from talkdown.navigation.regression import ANDH_POSE_FEATURES
from talkdown_models.fela.config import PaperConfig
from talkdown_models.fela.dialog import TextEncoder
from talkdown_models.fela.episodic import Episode, EpisodicTransformer
from talkdown_models.fela.grid import SemanticGrid
from talkdown_models.fela.layers import masked_mean, move_head
from talkdown_models.fela.visual import VisualEncoder


class CellPointer(nn.Module):
    centres: Tensor

    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.query, self._gain = nn.Linear(config.width, config.width), 2 / config.width**0.5
        nn.init.normal_(self.query.weight, std=0.01)
        steps = (2 * torch.arange(config.grid_size) + 1) / config.grid_size - 1
        centres = torch.stack(torch.meshgrid(steps, -steps, indexing="xy"), -1).flatten(0, 1)
        self.register_buffer("centres", centres, persistent=False)

    def forward(self, gist: Tensor, state: Tensor, cells: Tensor) -> Tensor:
        """(b, 2), right and forward in half-views. At first it favours the cells that are most like the words."""
        logits = (cells @ (gist + self.query(state))[..., None])[..., 0]
        return (self._gain * logits).softmax(-1) @ self.centres


class PaperNavigator(nn.Module):
    def __init__(self, config: PaperConfig) -> None:
        super().__init__()
        self.gist = nn.Linear(config.width, config.width)
        self.cell_order = nn.Parameter(0.2 * torch.randn(config.grid_size**2, config.width))
        self.episodic = EpisodicTransformer(config, ANDH_POSE_FEATURES)
        self.head = move_head(config.width)
        self.pointer = CellPointer(config) if config.pointer else None

    def forward(self, words: Tensor, episode: Episode) -> Tensor:
        """(b, 4): x, y, z and progress."""
        gist, cells = masked_mean(words, episode.words_present), episode.cells + self.cell_order
        # With the pooled words in it, the token that acts can pick out cells from the first layer on.
        asked = self.gist(gist) + self.episodic.pose(episode.poses[:, -1])
        state = self.episodic(asked[:, None], words, episode._replace(cells=cells))[:, 0]
        move = self.head(state)
        return torch.cat([self.pointer(gist, state, cells), move[:, 2:]], -1) if self.pointer else move


class PaperFela(nn.Module):
    def __init__(self, config: PaperConfig, vocabulary: Vocabulary, language: TextEncoder | None = None) -> None:
        """The vocabulary is the detector's. `language` takes the place of the pretrained encoder."""
        super().__init__()
        self.config = config
        self.language = (language or TextEncoder(config)).requires_grad_(config.tune_language)
        self.dialog = nn.Sequential(nn.Linear(self.language.width, config.width), nn.LayerNorm(config.width))
        self.visual = VisualEncoder(config) if config.image_encoding else None
        image_width = self.visual.width if self.visual else 0
        self.grid = SemanticGrid(config, image_width, vocabulary, config.view_px, config.object_widths)
        self.navigator = PaperNavigator(config)

    def train(self, mode: bool = True) -> "PaperFela":
        super().train(mode)
        self.language.train(mode and self.config.tune_language)
        return self

    def read(self, token_ids: Tensor, present: Tensor) -> Tensor:
        """(b, tokens, D)."""
        return self.dialog(self.language.encode(token_ids, present))

    def see(self, pixels: Tensor, class_map: Tensor) -> Tensor:
        """The semantic grid, (b, N * N, D)."""
        return self.grid(self.visual(pixels) if self.visual else pixels, class_map)
