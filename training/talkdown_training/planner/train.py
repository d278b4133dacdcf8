"""Fits the planner's network, so that the route that was meant outscores all others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from talkdown.streets.evidence import Weights
from talkdown.streets.scorer import Facts, clause_starts, encode, pad
from talkdown_models.planner.config import PlannerConfig
from talkdown_models.planner.model import Committee
from talkdown_training.loop import fit
from talkdown_training.planner.lessons import Exercise, Lesson

_LEAST_USES = 4
_RATE, _DECAY = 4e-3, 0.1


def common_words(lessons: Sequence[Lesson | Exercise]) -> list[str]:
    uses = Counter(token.word for lesson in lessons for token in lesson.instruction.tokens)
    return sorted(word for word, count in uses.items() if count >= _LEAST_USES)


def batch_loss(model: nn.Module, lessons: Sequence[Lesson], word_ids: Mapping[str, int]) -> Tensor:
    """The search runs in NumPy, as in flight, and its gradient is handed on to the network."""
    encoded = [encode(lesson.instruction, word_ids) for lesson in lessons]
    outputs = model(*torch.from_numpy(pad(encoded)).to(next(model.parameters()).device))
    clauses, tokens, stops = (output.detach().float().cpu().numpy() for output in outputs)
    gradients = Weights(*map(np.zeros_like, (clauses, tokens, stops)))
    total = 0.0
    for index, (lesson, rows) in enumerate(zip(lessons, encoded, strict=True)):
        starts = clause_starts(rows)
        if found := lesson.loss(Weights(clauses[index, starts], tokens[index], stops[index])):
            total += found[0]
            gradients.clauses[index, starts], gradients.tokens[index, : rows.shape[1]], gradients.stop[index] = found[1]
    linear = sum(
        (output * torch.from_numpy(gradient).to(output.device)).sum()
        for output, gradient in zip(outputs, gradients, strict=True)
    )
    assert isinstance(linear, Tensor)
    return (linear - linear.detach() + total) / len(lessons)


def train_planner(
    model: Committee,
    config: PlannerConfig,
    facts: Facts,
    real: Sequence[Exercise],
    generated: Sequence[Lesson],
    path: Path,
    steps: int,
) -> None:
    """At least one of `real` must have a lesson."""
    word_ids = facts.word_ids()

    def draw_real(rng: np.random.Generator) -> Lesson:
        while not (lesson := real[int(rng.integers(len(real)))].lesson):
            pass
        return lesson

    def losses(rng: np.random.Generator, _: float) -> dict[str, Tensor]:
        member = model.members[int(rng.integers(config.members))]
        batches = {"real": [draw_real(rng) for _ in range(config.real_in_batch)]}
        if generated:
            batches["generated"] = [generated[i] for i in rng.integers(len(generated), size=config.generated_in_batch)]
        whole = config.real_in_batch + config.generated_in_batch
        return {name: batch_loss(member, batch, word_ids) * len(batch) / whole for name, batch in batches.items()}

    optimiser = torch.optim.AdamW(model.parameters(), _RATE, weight_decay=_DECAY)
    fit(model, optimiser, losses, steps, path, {"network": asdict(config), "facts": facts.model_dump()})
