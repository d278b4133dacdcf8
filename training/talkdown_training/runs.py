"""A run's folder, and what the training of every network is told."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from talkdown.inference.bundle import Bundle
from talkdown_models.checkpoint import Checkpoint
from talkdown_training.engine import Engine, started
from talkdown_training.sites import FIRST_TRAINING_SEED, Site, labelled_scenes, load_site, load_towns


@dataclass(frozen=True)
class Run:
    folder: Path

    def checkpoint(self, network: str) -> Path:
        return self.folder / f"{network}.safetensors"

    def check(self, network: str, config: dict[str, Any]) -> None:
        """Refuses a run of another configuration, or a damaged one, before any slow preparation."""
        if self.checkpoint(network).exists():
            Checkpoint.load(self.checkpoint(network)).check(config)

    def preparing(self) -> AbstractContextManager[object]:
        """Of the processes that a launcher starts together, one fills the caches while the others wait."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock", is_singleton=True)

    def sites(self, scenes: Path | None, towns: int) -> list[Site]:
        real = [load_site(path) for path in labelled_scenes(scenes)] if scenes else []
        with self.preparing():
            return real + load_towns(range(FIRST_TRAINING_SEED, FIRST_TRAINING_SEED + towns), self.folder / "towns")


@dataclass(frozen=True)
class Job:
    run: Run
    steps: int
    fine_tune: Bundle | None = None
    engine: Engine = field(default_factory=Engine)

    def launch(self, train: Callable[[], None]) -> None:
        """Runs `train`, which builds a model and calls `fit`, in step with the run's other processes."""
        with started(self.engine):
            train()
