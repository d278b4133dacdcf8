"""The dialog encoder: a frozen language model, then layers that work out what each word is for."""

from enum import IntEnum
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from talkdown.navigation.reading import Cue
from talkdown_models.fela.config import FelaConfig, NavigatorConfig
from talkdown_models.fela.layers import MASKED, Transformer, mlp

REFERENCES = 3
"""Other landmarks that one utterance can relate the goal to."""
LOOK_WIDTH = 48
CONTEXT_WIDTH = 48


class Role(IntEnum):
    """What a word describes."""

    NOTHING = 0
    GOAL = 1
    REFERENCE_START = 2
    REFERENCE = 3


class Use(IntEnum):
    """What a direction or a distance says."""

    NOTHING = 0
    GOAL = 1
    """Where the goal lies from the drone."""
    LEG = 2
    """Which way to go, or which side to look, after that."""
    AXIS = 3
    """Which of several is meant: "the northern one"."""
    FROM_NEXT_REFERENCE = 4
    """Where the goal lies from the landmark named next: "north of the pond"."""
    TO_LAST_REFERENCE = 5
    """Where the landmark just named lies from the goal: "with a pond on its north side"."""


def load_tokenizer(config: FelaConfig) -> Tokenizer:
    tokenizer = AutoTokenizer.from_pretrained(config.language_model).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class TextEncoder(nn.Module):
    """The first layers of a pretrained BERT or RoBERTa."""

    def __init__(self, config: FelaConfig, source: PreTrainedModel | None = None) -> None:
        """`source` takes the place of the model that the configuration names."""
        super().__init__()
        model: Any = source or AutoModel.from_pretrained(config.language_model)
        self.embeddings, self.layers = model.embeddings, model.encoder.layer[: config.language_layers]
        self.width = model.config.hidden_size
        # RoBERTa counts positions from after its padding token.
        self._before_first = getattr(model.embeddings, "padding_idx", -1)

    @property
    def table(self) -> Tensor:
        """Each token's embedding."""
        return self.embeddings.word_embeddings.weight

    def encode(self, token_ids: Tensor, present: Tensor) -> Tensor:
        positions = torch.ones_like(token_ids).cumsum(1) + self._before_first
        states = self.embeddings(token_ids, token_type_ids=torch.zeros_like(token_ids), position_ids=positions)
        bias = (1 - present.to(states.dtype))[:, None, None] * MASKED
        for layer in self.layers:
            states = layer(states, bias)
        return states


class LanguageModel(TextEncoder):
    """Frozen, so it reloads by name and its outputs can be kept."""

    def __init__(self, config: NavigatorConfig) -> None:
        super().__init__(config)
        self.width *= 2
        self.eval().requires_grad_(False)

    def forward(self, token_ids: Tensor) -> Tensor:
        """Each token's meaning alone and in its sentence. Token 0 is padding."""
        alone = 16 * self.embeddings.word_embeddings(token_ids)
        return torch.cat([alone, 1.5 * self.encode(token_ids, token_ids > 0)], -1)


class Query(NamedTuple):
    """An utterance, understood. Slot 0 is the goal, and the rest are the references in the order of mention."""

    words: Tensor
    """(b, tokens, D)."""
    looks: Tensor
    """(b, slots, LOOK_WIDTH): weights on a landmark's appearance."""
    contexts: Tensor
    """(b, slots, CONTEXT_WIDTH)."""
    mentioned: Tensor
    """(b, REFERENCES), 0 to 1."""
    directions: Tensor
    """(b, 3 + REFERENCES, 3): east, north and rightness for GOAL, LEG, AXIS and each reference. Zero if unstated."""
    distance: Tensor
    """(b, 2): whether the goal's distance is stated, and its logarithm."""


class DialogEncoder(nn.Module):
    def __init__(self, language_width: int, config: NavigatorConfig) -> None:
        super().__init__()
        self.language_width, width = language_width, config.dialog_width
        self.meaning = nn.Sequential(nn.Dropout(0.1), nn.Linear(language_width, width))
        self.flags = nn.Linear(Cue.EAST + 1, width)
        self.neighbours = nn.Conv1d(width, width, 7, padding=3, groups=width // 16)
        self.transformer = Transformer(width, config.dialog_layers)
        self.tags = nn.Linear(width, len(Role) + len(Use) + 2)
        self.look = mlp(width, width, LOOK_WIDTH)
        self.context = mlp(2 * width + 3, width, CONTEXT_WIDTH)
        self.words = nn.Linear(width, config.width)

    def forward(self, states: Tensor, cues: Tensor, present: Tensor, follows: Tensor) -> tuple[Query, Tensor, Tensor]:
        """The query, and the logits of each token's `Role` and `Use`. `follows` is 1 for an answer or a correction."""
        mask = present[..., None]
        flags = torch.cat([cues[..., : Cue.EAST], mask * follows[:, None, None]], -1)
        tokens = (self.meaning(states) + self.flags(flags)) * mask
        local = tokens + self.neighbours(tokens.transpose(1, 2)).transpose(1, 2).relu()
        encoded = self.transformer(local, present)
        role_logits, use_logits, salience, shared = self.tags(encoded).split([len(Role), len(Use), 1, 1], -1)
        roles, uses = role_logits.softmax(-1) * mask, use_logits.softmax(-1)

        begun = roles[..., Role.REFERENCE_START, None].cumsum(1)
        ordinals = torch.arange(1, REFERENCES + 1, device=states.device)
        last, following = (1 - (begun - ordinals).abs()).relu(), (1 - (begun + 1 - ordinals).abs()).relu()
        references = last * roles[..., Role.REFERENCE_START :].sum(-1, keepdim=True)
        # In "of the red roofs, the second", words outside the goal's own phrase describe it too.
        goal = roles[..., Role.GOAL, None]
        goal = goal + (mask - goal) * torch.sigmoid(2 * shared - 4)
        members = torch.cat([goal, references], -1).transpose(1, 2)
        # Summed, so that each word adds its own evidence and unheard combinations of known words work.
        looks = members @ self.look(encoded + tokens) / 3

        ends = cues[..., Cue.DIRECTION_END, None]
        sides = following * uses[..., Use.FROM_NEXT_REFERENCE, None] - last * uses[..., Use.TO_LAST_REFERENCE, None]
        weights = (ends * torch.cat([uses[..., Use.GOAL : Use.AXIS + 1], sides], -1)).transpose(1, 2)
        weights = weights / weights.abs().sum(-1, keepdim=True).clamp(min=1)
        directions = weights @ cues[..., Cue.EAST : Cue.RIGHT + 1]
        stated = cues[..., Cue.DISTANCE_END] * uses[..., Use.GOAL]
        log_metres = (stated * cues[..., Cue.LOG_METRES]).sum(1) / stated.sum(1).clamp(min=1e-3)
        distance = torch.stack([stated.sum(1).clamp(max=1), log_metres], -1)

        spans = members / (members.sum(-1, keepdim=True) + 0.1) @ encoded
        # The goal's context is the whole sentence; a reference's is its first word, which has seen the preposition.
        whole = (salience + (1 - mask) * MASKED).softmax(1)
        starts = last * roles[..., Role.REFERENCE_START, None]
        heads = torch.cat([whole, starts], -1).transpose(1, 2) @ encoded
        kinds = (weights[:, :1] @ cues[..., : Cue.DISTANCE]).expand(-1, 1 + REFERENCES, -1)
        contexts = self.context(torch.cat([spans, heads, kinds], -1))
        query = Query(self.words(encoded), looks, contexts, starts.sum(1).clamp(max=1), directions, distance)
        return query, role_logits, use_logits
