"""Writes bundles, and reads their weights back for fine-tuning."""

import io
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from talkdown.arrays import Image
from talkdown.inference.bundle import MANIFEST, TOKENIZER, Bundle, Manifest, Vocabulary, sha256
from talkdown.navigation.places import CELLS_EN, LANDMARK_EXTRAS, SURROUNDINGS
from talkdown.navigation.reading import Cue
from talkdown.perception.grid import MAP_PX
from talkdown.perception.observations import GRID_SIZE
from talkdown.perception.vocabulary import CLASSES, FEATURES, LINES
from talkdown_models.detector.orcnn import OrientedRcnn
from talkdown_models.fela.dialog import LanguageModel, Query, load_tokenizer
from talkdown_models.fela.episodic import POSE_FEATURES, Episode
from talkdown_models.fela.model import Fela
from talkdown_models.quantise import quantise_detector

VOCABULARY = Vocabulary(classes=CLASSES, features=FEATURES, lines=LINES)
DETECTOR_FILES = ("detector.onnx", "detector.int8.onnx")
NAVIGATOR_FILES = (TOKENIZER, "language.onnx", "dialog.onnx", "grid.onnx", "navigator.onnx")
_OPSET = 17
"""GridSample needs 16, and TensorRT reads it up to 19."""
_HALF = ".half"
_LEAST_HALVED = 256
"""Smaller weights, such as the norms' statistics, keep full precision."""


class _Graph(nn.Module):
    """A module behind a function of plain tensors."""

    def __init__(self, module: nn.Module, run: Callable[..., Any]) -> None:
        super().__init__()
        self.module, self.run = module, run

    def forward(self, *inputs: Tensor) -> Any:
        return self.run(*inputs)


def write_manifest(folder: Path, detector: dict[str, Any], navigator: dict[str, Any] | None) -> None:
    """Makes a bundle of the files in a folder, given the two networks' configurations."""
    files = [folder / name for name in (*DETECTOR_FILES, *(NAVIGATOR_FILES if navigator else ()))]
    hashes = {path.name: sha256(path) for path in files}
    manifest = Manifest(vocabulary=VOCABULARY, detector=detector, navigator=navigator, sha256=hashes)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n")


def write_detector(folder: Path, detector: OrientedRcnn, calibration: Iterable[Image]) -> None:
    side = detector.config.input_px
    inputs = {"pixels": torch.zeros(1, side, side, 3, dtype=torch.uint8), "gsd_m": torch.ones(1)}
    outputs = ["boxes", "scores", "features", "lines", "image_features"]
    exact, quantised = (folder / name for name in DETECTOR_FILES)
    _export(exact, _Graph(detector, detector), inputs, outputs)
    quantise_detector(exact, quantised, calibration)


@torch.no_grad()
def write_navigator(folder: Path, language: LanguageModel, fela: Fela) -> None:
    load_tokenizer(fela.config).save(str(folder / TOKENIZER), pretty=False)
    tokens, steps, count, width = 9, 3, 70, fela.config.width
    fela.eval()

    def understand(states: Tensor, cues: Tensor, follows: Tensor) -> tuple[Tensor, ...]:
        return tuple(fela.dialog(states, cues, torch.ones_like(cues[..., 0]), follows)[0])

    def decide(*inputs: Tensor) -> Tensor:
        query, (cells, views, poses, *places) = Query(*inputs[: len(Query._fields)]), inputs[len(Query._fields) :]
        result = fela.navigator(query, Episode(torch.ones_like(query.words[..., 0]), cells, views, poses), *places)
        return result if fela.config.regression else result.logits

    words = {"token_ids": torch.arange(1, tokens + 1)[None]}
    utterance = {"states": language(**words), "cues": torch.zeros(1, tokens, len(Cue)), "follows": torch.zeros(1)}
    frame = {
        "image_features": torch.zeros(1, fela.grid.image.in_features, GRID_SIZE, GRID_SIZE),
        "class_map": torch.zeros(1, MAP_PX, MAP_PX, dtype=torch.long),
    }
    situation = dict(zip(Query._fields, understand(**utterance), strict=True))
    situation |= {
        "cells": fela.grid(**frame),
        "views": torch.zeros(1, steps, width),
        "poses": torch.ones(1, steps, POSE_FEATURES),
    }
    if not fela.config.regression:
        situation |= {
            "landmarks": torch.rand(1, count, len(FEATURES) + LANDMARK_EXTRAS),
            "boxes": torch.rand(1, len(CELLS_EN) + count, 7),
            "surroundings": torch.zeros(1, len(CELLS_EN) + count, len(LINES), SURROUNDINGS),
            "prior": torch.zeros(1, 1 + len(CELLS_EN) + count),
        }
    verdict = "move" if fela.config.regression else "logits"
    _export(folder / "language.onnx", _Graph(language, language), words, ["states"])
    _export(folder / "dialog.onnx", _Graph(fela, understand), utterance, list(Query._fields))
    _export(folder / "grid.onnx", _Graph(fela, fela.grid), frame, ["cells"])
    _export(folder / "navigator.onnx", _Graph(fela, decide), situation, [verdict])


_LENGTHS = {
    "token_ids": "tokens", "states": "tokens", "cues": "tokens", "words": "tokens", "views": "steps", "poses": "steps",
    "landmarks": "landmarks", "boxes": "places", "surroundings": "places", "prior": "choices", "logits": "choices",
}  # fmt: skip
"""The tensors whose second axis varies, outside the detector."""


def _export(path: Path, graph: _Graph, inputs: dict[str, Tensor], outputs: list[str]) -> None:
    varying = [] if "pixels" in inputs else [name for name in (*inputs, *outputs) if name in _LENGTHS]
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Unfolded, the weights keep their names, and the runtime folds them when it loads.
        torch.onnx.export(
            graph.eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=_OPSET,
            do_constant_folding=False,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {1: _LENGTHS[name]} for name in varying},
        )
    model = onnx.load_from_string(buffer.getvalue())
    _store_as_half(model.graph)
    for node in model.graph.node:
        node.doc_string = ""
    onnx.save(model, path)


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halves the file. The graph still computes in single precision."""
    for weights in graph.initializer:
        values = numpy_helper.to_array(weights)
        if values.dtype == np.float32 and values.size > _LEAST_HALVED:
            graph.node.insert(0, helper.make_node("Cast", [weights.name + _HALF], [weights.name], to=weights.data_type))
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), weights.name + _HALF))


def load_weights(model: nn.Module, bundle: Bundle, graphs: list[str]) -> None:
    """Sets a model to the weights in a bundle's graphs."""
    found: dict[str, Any] = {}
    for name in graphs:
        graph = onnx.load(bundle.file(f"{name}.onnx")).graph
        found |= {weights.name.removesuffix(_HALF): numpy_helper.to_array(weights) for weights in graph.initializer}
        # The exporter stores equal weights once.
        found |= {
            node.output[0]: found[node.input[0]]
            for node in graph.node
            if node.op_type == "Identity" and node.input[0] in found
        }
    state = model.state_dict()
    counters = [name for name in state if name.endswith("num_batches_tracked")]
    model.load_state_dict(
        {name: state[name] if name in counters else torch.tensor(found[f"module.{name}"]) for name in state}
    )
