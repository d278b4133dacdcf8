"""Measuring a network while it trains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast, gather_object
from torch import nn

from talkdown_models.checkpoint import Checkpoint


def best_checkpoint(path: Path) -> Path:
    return path.with_suffix(".best.safetensors")


@dataclass(frozen=True)
class Validation:
    cases: Sequence[Any]
    run: Callable[[Any], Any]
    """Tries the model on one case. What it returns must pickle."""
    measure: Callable[[list[Any]], dict[str, float]]
    """The metrics of all the results, which come in the order of the cases."""
    every: int = 1000
    """Steps. The last is always measured."""
    keep_best: str | None = None
    """A metric, at whose highest the weights are kept in `best_checkpoint`."""

    def measure_in_shards(self, model: nn.Module, accelerator: Accelerator) -> dict[str, float]:
        """Each process runs its share of the cases."""
        modes = {layer: layer.training for layer in model.modules()}
        broadcast(list(model.buffers()))  # Each process's norms have seen other batches.
        model.eval()
        with torch.no_grad():
            share = range(accelerator.process_index, len(self.cases), accelerator.num_processes)
            results = dict(gather_object([(index, self.run(self.cases[index])) for index in share]))
        for layer, training in modes.items():
            layer.training = training
        return self.measure([results[index] for index in range(len(self.cases))])

    def keep_if_best(self, metrics: dict[str, float], checkpoint: Checkpoint, path: Path) -> None:
        if self.keep_best is None:
            return
        best, score = best_checkpoint(path), float(metrics[self.keep_best])
        record = Checkpoint.load(best).score if best.exists() else None
        if record is None or score > record:
            replace(checkpoint, score=score).save(best)
