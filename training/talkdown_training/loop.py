"""The training loop that every network shares, on Accelerate. A run that is killed resumes from its last checkpoint."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import AutocastKwargs, DistributedDataParallelKwargs, gather_object
from filelock import FileLock, Timeout
from torch import Tensor, nn
from tqdm import tqdm

from talkdown.errors import FlightFault, InputError
from talkdown_models.checkpoint import Checkpoint
from talkdown_training.engine import ENGINE, local_process_index
from talkdown_training.journal import Journal
from talkdown_training.validation import Validation

Losses = Callable[[np.random.Generator, float], dict[str, Tensor]]

CARRIED_STEPS = 25
"""What a network carries from step to step is dropped this often, and only then can a checkpoint be taken."""
_WARM_UP_STEPS = 150
_MAX_SAVING_SHARE = 0.05
"""Of the run's time, however large its checkpoints."""


def training_device() -> torch.device:
    return torch.device("cuda", local_process_index()) if torch.cuda.is_available() else torch.device("cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Where it is emulated, it is many times slower than single precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


class _Objective(nn.Module):
    """Makes the losses a module's forward pass, which is what Accelerate casts and whose gradients it shares."""

    def __init__(self, model: nn.Module, losses: Losses) -> None:
        super().__init__()
        self.model, self.losses = model, losses
        # Any batch may leave layers unused, and torch warns of being told so unless the first batch does.
        self.unused = nn.Parameter(next(model.parameters()).new_zeros(1))

    def forward(self, seed: tuple[int, int], progress: float) -> dict[str, Tensor]:
        rng = np.random.default_rng(seed)
        torch.manual_seed(rng.integers(2**31))
        return self.losses(rng, progress)


def fit(
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    losses: Losses,
    steps: int,
    path: Path,
    config: dict[str, Any],
    *,
    carried: list[Any] | None = None,
    mixed_precision: bool = False,
    clip: float = 5.0,
    decay: bool = True,
    validation: Validation | None = None,
) -> None:
    """Steps on the sum of `losses(rng, progress)`; with `decay`, at a rate that warms up and falls as a cosine.

    A batch is seeded by its step and its place in the step, so it is the same whichever process takes it. `carried`
    is the one list in which `losses` may keep anything between calls: each place in the step has its own contents.
    """
    engine = ENGINE.get()
    accelerator = _accelerator(path.parent / "logs", mixed_precision and not engine.single_precision)
    batches = range(accelerator.process_index, engine.batches or accelerator.num_processes, accelerator.num_processes)
    peak_rates = [group["lr"] for group in optimiser.param_groups]
    with ExitStack() as resources:
        if accelerator.is_main_process:
            _claim(path, resources)
        first = _resume(model, optimiser, path, config, steps)
        objective = accelerator.prepare_model(_Objective(model, losses))
        stepper = _Stepper(accelerator, objective, batches, carried)
        journal = resources.enter_context(closing(Journal(accelerator, path, first, steps)))
        saver = _Saver(engine.save_every_s)
        quiet = not accelerator.is_main_process or None
        for step in tqdm(range(first, steps), path.stem, total=steps, initial=first, disable=quiet):
            for group, peak in zip(optimiser.param_groups, peak_rates, strict=True):
                group["lr"] = peak * (_rate(step, steps) if decay else 1)
            optimiser.zero_grad()
            parts = stepper.find_gradients(step, step / steps)
            norm = float(nn.utils.clip_grad_norm_(model.parameters(), clip))
            if not math.isfinite(norm):
                raise FlightFault(f"{path.stem} diverged at step {step + 1}; its last checkpoint is whole")
            optimiser.step()

            done = step + 1
            journal.note_step(done, parts, {"rate": optimiser.param_groups[-1]["lr"], "gradient": norm})
            if validation and (done % validation.every == 0 or done == steps):
                metrics = validation.measure_in_shards(model, accelerator)
                journal.note_validation(done, metrics)
                if accelerator.is_main_process:
                    validation.keep_if_best(metrics, Checkpoint(config, done, model.state_dict(), {}), path)
            resumable = carried is None or done % CARRIED_STEPS == 0
            if accelerator.is_main_process and (done == steps or (resumable and saver.is_due)):
                saver.save(Checkpoint.of(model, optimiser, config, done), path)
                journal.report(done)


def _accelerator(logs: Path, mixed_precision: bool) -> Accelerator:
    device = training_device()
    return Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="bf16" if has_fast_bfloat16(device) else "no",
        log_with="tensorboard",
        project_dir=logs,
        kwargs_handlers=[AutocastKwargs(mixed_precision), DistributedDataParallelKwargs(find_unused_parameters=True)],
    )


def _rate(step: int, steps: int) -> float:
    return min(1, (step + 1) / min(_WARM_UP_STEPS, steps)) * (0.01 + 0.99 * math.cos(math.pi / 2 * step / steps) ** 2)


def _claim(path: Path, resources: ExitStack) -> None:
    try:
        resources.enter_context(FileLock(path.with_name(f".{path.stem}.lock"), timeout=0))
    except Timeout as error:
        raise InputError(f"another run is training {path}") from error


def _resume(model: nn.Module, optimiser: torch.optim.Optimizer, path: Path, config: dict[str, Any], steps: int) -> int:
    first = Checkpoint.load(path).restore(model, optimiser, config) if path.exists() else 0
    if len(set(gather_object([first]))) > 1:
        raise InputError(f"the machines do not see the same {path}; give them a shared --out, or a copy each")
    if first > steps:
        raise InputError(f"{path} is at step {first} already; --steps is the run's whole length")
    return first


class _Stepper:
    def __init__(self, accelerator: Accelerator, objective: nn.Module, batches: range, carried: list[Any] | None):
        self._accelerator, self._objective, self._batches = accelerator, objective, batches
        self._carried = [] if carried is None else carried
        self._kept: dict[int, list[Any]] = {}

    def find_gradients(self, step: int, progress: float) -> dict[str, float]:
        """Of the mean over every process's batches. Returns the losses of this one's."""
        if step % CARRIED_STEPS == 0:
            self._kept.clear()
        means: dict[str, float] = defaultdict(float)
        for batch in self._batches:
            self._carried[:] = self._kept.get(batch, [])
            with nullcontext() if batch == self._batches[-1] else self._accelerator.no_sync(self._objective):
                parts = self._objective((step, batch), progress)
                self._accelerator.backward(torch.stack(list(parts.values())).sum() / len(self._batches))
            self._kept[batch] = self._carried[:]
            for name, loss in parts.items():
                means[name] += loss.item() / len(self._batches)
        return means


class _Saver:
    def __init__(self, every_s: float) -> None:
        self._every_s = every_s
        self._due_s = time.monotonic() + every_s

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_s

    def save(self, checkpoint: Checkpoint, path: Path) -> None:
        began_s = time.monotonic()
        checkpoint.save(path)
        self._due_s = began_s + max(self._every_s, (time.monotonic() - began_s) / _MAX_SAVING_SHARE)
