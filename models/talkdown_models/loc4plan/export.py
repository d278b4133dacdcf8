"""Loc4Plan's files in a bundle: one graph reads the instruction, and one takes a step."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from talkdown.inference.graph import Graph
from talkdown.inference.reference import SUFFIX, Reference
from talkdown.streets.loc4plan.agent import CARD, STEP_GRAPH, TEXT_GRAPH, TOKENIZER, Card
from talkdown.streets.loc4plan.senses import Angles, Counts
from talkdown.streets.loc4plan.words import encode, split_sentences
from talkdown_models.export import write_graph
from talkdown_models.loc4plan.model import Loc4Plan, Reading, Text

GRAPHS = [TEXT_GRAPH, STEP_GRAPH]
LOC4PLAN_FILES = (CARD, TOKENIZER, *(graph + suffix for graph in GRAPHS for suffix in (".onnx", SUFFIX)))
_SAMPLE = "Go through the first light and turn right at the second. Pass a park. Stop after a few steps."
_LENGTHS = {
    "tokens": "tokens",
    "sentence_of": "tokens",
    "token_items": "tokens",
    "sentences": "sentences",
    "sentence_items": "sentences",
}


@torch.no_grad()
def write_loc4plan(folder: Path, model: Loc4Plan, tokenizer: Tokenizer) -> None:
    model.eval()
    words = encode(tokenizer, split_sentences(_SAMPLE))
    text = Text(torch.tensor([words.tokens]), torch.tensor([words.sentence_of]), torch.arange(words.sentences)[None])
    reading = {name: value for name, value in model.read(text)._asdict().items() if value is not None}
    senses = {
        "counts": torch.zeros(1, 1, len(Counts._fields)).long(),
        "angles_deg": torch.zeros(1, 1, len(Angles._fields)),
    }
    if model.config.image_shape:
        senses["views"] = torch.zeros(1, 1, *model.config.image_shape)
    inputs = text._asdict() | reading | senses

    def read(*tensors: Tensor) -> tuple[Tensor | None, ...]:
        return model.read(Text(*tensors))[: len(reading)]

    def step(*tensors: Tensor) -> tuple[Tensor, ...]:
        given = dict(zip(inputs, tensors, strict=True))
        parts = Text(*map(given.pop, Text._fields)), Reading(*map(given.pop, reading))
        predicted = model(*parts, **given)
        # Walking needs no progress score, but fine-tuning needs its weights.
        progress = () if predicted.progress is None else (predicted.progress,)
        return predicted.action_logits.softmax(-1), predicted.memory, *progress

    outputs = ["chances", "next_memory", *(["progress"] if model.config.progress else [])]
    _write(folder / f"{TEXT_GRAPH}.onnx", model, read, text._asdict(), list(reading))
    _write(folder / f"{STEP_GRAPH}.onnx", model, step, inputs, outputs)
    (folder / TOKENIZER).write_text(tokenizer.to_str(), "utf-8")
    (folder / CARD).write_text(Card(config=asdict(model.config)).model_dump_json(indent=1) + "\n")


def _write(path: Path, model: Loc4Plan, run: Callable[..., Any], inputs: dict[str, Tensor], outputs: list[str]) -> None:
    """With a real sample, on which other back ends are checked."""
    write_graph(path, model, run, inputs, outputs, _LENGTHS)
    sample = {name: tensor.numpy() for name, tensor in inputs.items()}
    Reference(sample, Graph(path)(**sample)).save(path.with_name(path.stem + SUFFIX))
