"""Writes the navigator's graphs."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from talkdown.arrays import Image
from talkdown.errors import FlightFault
from talkdown.inference.bundle import TOKENIZER
from talkdown.inference.graph import Graph
from talkdown.inference.reference import Reference
from talkdown_models.export import TorchGraph, write_graph
from talkdown_models.fela.dialog import LanguageModel
from talkdown_models.fela.graphs import TOKENS, navigator_graphs, paper_graphs
from talkdown_models.fela.model import Fela
from talkdown_models.fela.paper import PaperFela
from talkdown_models.quantise import quantise_visual_encoder

_QUANTISED_GRID = "grid.int8.onnx"
NAVIGATOR_FILES = (TOKENIZER, "language.onnx", "dialog.onnx", "grid.onnx", _QUANTISED_GRID, "navigator.onnx")
_LENGTHS = {
    "token_ids": "tokens", "states": "tokens", "cues": "tokens", "words": "tokens", "views": "steps", "poses": "steps",
    "landmarks": "landmarks", "boxes": "places", "surroundings": "places", "prior": "choices", "logits": "choices",
}  # fmt: skip
"""The tensors whose second axis varies."""
_log = logging.getLogger(__name__)


def write_navigator(folder: Path, language: LanguageModel, fela: Fela, tokenizer: Tokenizer) -> None:
    reading = TorchGraph(language, language, {"token_ids": torch.arange(1, TOKENS + 1)[None]}, ["states"])
    _write(folder, {"language": reading, **navigator_graphs(fela.eval())}, tokenizer)


def write_paper_navigator(folder: Path, fela: PaperFela, tokenizer: Tokenizer, views: Sequence[Image] = ()) -> None:
    """With at least two views like the training ones, of `view_px`, the grid also gets a copy in eight bits."""
    _write(folder, paper_graphs(fela.eval()), tokenizer)
    if len(views) > 1:
        _write_quantised_grid(folder, fela, views)


@torch.no_grad()
def _write(folder: Path, graphs: Mapping[str, TorchGraph], tokenizer: Tokenizer) -> None:
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    for name, graph in graphs.items():
        write_graph(folder / f"{name}.onnx", *graph, _LENGTHS)


@torch.no_grad()
def _write_quantised_grid(folder: Path, fela: PaperFela, views: Sequence[Image]) -> None:
    """Some weights round badly, so the copy is kept only if it matches torch on a view that did not calibrate it."""
    held_out, *calibration = (
        {
            "image_features": view.transpose(2, 0, 1)[None].astype(np.float32, order="C"),
            "class_map": np.zeros((1, *view.shape[:2]), np.int64),
        }
        for view in views
    )
    target = folder / _QUANTISED_GRID
    quantise_visual_encoder(folder / "grid.onnx", target, calibration)
    cells = fela.see(*map(torch.from_numpy, held_out.values())).numpy()
    try:
        Graph(target, reference=Reference(held_out, {"cells": cells}))
    except FlightFault as fault:
        _log.warning("The visual encoder stays in single precision, since %s", fault)
        target.unlink()
