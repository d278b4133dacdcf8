"""What a run tells of its progress: TensorBoard's logs, and a line on standard error at each checkpoint."""

import logging
import threading
from collections import defaultdict
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from tqdm import tqdm

_log = logging.getLogger(__name__)


def _unless_tensorboards(failure: threading.ExceptHookArgs) -> None:
    """Its writing thread hands a full disk on to the loop, and need not print a traceback too."""
    if not type(failure.thread).__module__.startswith("tensorboard."):
        threading.__excepthook__(failure)


class Journal:
    def __init__(self, accelerator: Accelerator, path: Path, first: int, steps: int) -> None:
        self._accelerator, self._name, self._steps = accelerator, path.stem, steps
        self._recent: dict[str, list[float]] = defaultdict(list)
        threading.excepthook = _unless_tensorboards
        # What a killed run logged after its last checkpoint is taken again.
        accelerator.init_trackers(path.stem, init_kwargs={"tensorboard": {"purge_step": first + 1}})

    def note_step(self, step: int, losses: dict[str, float], optimiser: dict[str, float]) -> None:
        self._note(step, "loss", losses | {"total": sum(losses.values())})
        self._note(step, "optimiser", optimiser)
        if self._accelerator.is_main_process:
            for name, loss in losses.items():
                self._recent[name].append(loss)

    def note_validation(self, step: int, metrics: dict[str, float]) -> None:
        self._note(step, "validation", metrics)
        self._say(step, {f"validation {name}": value for name, value in metrics.items()})

    def report(self, step: int) -> None:
        self._say(step, {name: float(np.mean(values)) for name, values in self._recent.items()})
        self._recent.clear()

    def close(self) -> None:
        for tracker in self._accelerator.trackers:
            tracker.finish()

    def _note(self, step: int, group: str, values: dict[str, float]) -> None:
        self._accelerator.log({f"{group}/{name}": value for name, value in values.items()}, step)

    def _say(self, step: int, values: dict[str, float]) -> None:
        if self._accelerator.is_main_process:
            figures = ", ".join(f"{name} {value:.3f}" for name, value in values.items())
            with tqdm.external_write_mode():
                _log.warning("%s, step %d of %d: %s", self._name, step, self._steps, figures)
