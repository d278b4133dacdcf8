"""The navigator's modules, cut into the graphs that flight calls."""

import torch
from torch import Tensor

from talkdown.navigation.places import CELLS_EN, LANDMARK_EXTRAS, SURROUNDINGS
from talkdown.navigation.reading import Cue
from talkdown.navigation.regression import ANDH_POSE_FEATURES
from talkdown.perception.grid import MAP_PX
from talkdown.perception.observations import GRID_SIZE
from talkdown.perception.vocabulary import FEATURES, LINES
from talkdown_models.export import TorchGraph
from talkdown_models.fela.dialog import Query
from talkdown_models.fela.episodic import POSE_FEATURES, Episode
from talkdown_models.fela.model import Fela
from talkdown_models.fela.paper import PaperFela

TOKENS, _STEPS, _LANDMARKS = 9, 3, 70
"""Of the examples. A trace holds for any other length."""


@torch.no_grad()
def navigator_graphs(fela: Fela) -> dict[str, TorchGraph]:
    """All but the frozen language model's."""

    def understand(states: Tensor, cues: Tensor, follows: Tensor) -> tuple[Tensor, ...]:
        return tuple(fela.dialog(states, cues, torch.ones_like(cues[..., 0]), follows)[0])

    def decide(*inputs: Tensor) -> Tensor:
        query, (cells, views, poses, *places) = Query(*inputs[: len(Query._fields)]), inputs[len(Query._fields) :]
        result = fela.navigator(query, Episode(torch.ones_like(query.words[..., 0]), cells, views, poses), *places)
        return result if fela.config.regression else result.logits

    utterance = {
        "states": torch.zeros(1, TOKENS, fela.dialog.language_width),
        "cues": torch.zeros(1, TOKENS, len(Cue)),
        "follows": torch.zeros(1),
    }
    frame = {
        "image_features": torch.zeros(1, fela.grid.image_width, GRID_SIZE, GRID_SIZE),
        "class_map": torch.zeros(1, MAP_PX, MAP_PX, dtype=torch.long),
    }
    situation = dict(zip(Query._fields, understand(**utterance), strict=True)) | _episode(fela, POSE_FEATURES)
    if not fela.config.regression:
        places = len(CELLS_EN) + _LANDMARKS
        situation |= {
            "landmarks": torch.rand(1, _LANDMARKS, len(FEATURES) + LANDMARK_EXTRAS),
            "boxes": torch.rand(1, places, 7),
            "surroundings": torch.zeros(1, places, len(LINES), SURROUNDINGS),
            "prior": torch.zeros(1, 1 + places),
        }
    return {
        "dialog": TorchGraph(fela, understand, utterance, list(Query._fields)),
        "grid": TorchGraph(fela, fela.grid, frame, ["cells"]),
        "navigator": TorchGraph(fela, decide, situation, ["move" if fela.config.regression else "logits"]),
    }


def paper_graphs(fela: PaperFela) -> dict[str, TorchGraph]:
    """The visual encoder is inside the grid's graph, which so takes pixels."""

    def encode(token_ids: Tensor) -> Tensor:
        return fela.language.encode(token_ids, torch.ones_like(token_ids))

    def decide(words: Tensor, cells: Tensor, views: Tensor, poses: Tensor) -> Tensor:
        return fela.navigator(words, Episode(torch.ones_like(words[..., 0]), cells, views, poses))

    side = fela.config.view_px
    frame = {"image_features": torch.zeros(1, 3, side, side), "class_map": torch.zeros(1, side, side, dtype=torch.long)}
    situation = {"words": torch.zeros(1, TOKENS, fela.config.width), **_episode(fela, ANDH_POSE_FEATURES)}
    return {
        "language": TorchGraph(fela, encode, {"token_ids": torch.arange(3, 3 + TOKENS)[None]}, ["states"]),
        "dialog": TorchGraph(fela, fela.dialog, {"states": torch.zeros(1, TOKENS, fela.language.width)}, ["words"]),
        "grid": TorchGraph(fela, fela.see, frame, ["cells"]),
        "navigator": TorchGraph(fela, decide, situation, ["move"]),
    }


def _episode(fela: Fela | PaperFela, pose_features: int) -> dict[str, Tensor]:
    return {
        "cells": torch.zeros(1, fela.config.grid_size**2, fela.config.width),
        "views": torch.zeros(1, _STEPS, fela.config.width),
        "poses": torch.ones(1, _STEPS, pose_features),
    }
