"""A training run's state, in one safetensors file."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from talkdown.errors import InputError
from talkdown.integrity import flaw, refuse_newer
from talkdown.outputs import replacing

FORMAT_VERSION = 2
"""Format 1 has no hash."""
Network = TypeVar("Network", bound=nn.Module)
_ANOTHER_RUN = "that folder holds a run of another configuration (in {}); choose a new --out"


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    step: int
    weights: dict[str, Tensor]
    moments: dict[str, Tensor]
    """The optimiser's state, by `PARAMETER_INDEX.NAME`."""
    score: float | None = None
    """On validation, where that is why it was kept."""

    @classmethod
    def of(cls, model: nn.Module, optimiser: Optimizer, config: dict[str, Any], step: int) -> "Checkpoint":
        state = optimiser.state_dict()["state"]
        moments = {f"{index}.{name}": value for index, values in state.items() for name, value in values.items()}
        return cls(config, step, model.state_dict(), moments)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                header = json.loads(metadata["talkdown"])
                refuse_newer(path, header["version"], FORMAT_VERSION)
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118  It is no dict.
            is_hashed = header["version"] != 1 or "sha256" in metadata
            if is_hashed and metadata["sha256"] != _sha256(metadata["talkdown"], tensors):
                raise ValueError("it does not fit its hash")
            config, step = dict(header["config"]), int(header["step"])
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the checkpoint {path} is damaged, or is not Talkdown's: {flaw(path)}") from error

        def under(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)}

        return cls(config, step, under("model."), under("optimiser."), header.get("score"))

    def save(self, path: Path) -> None:
        tensors = {f"model.{name}": value for name, value in self.weights.items()}
        tensors |= {f"optimiser.{name}": value for name, value in self.moments.items()}
        header = json.dumps({"version": FORMAT_VERSION, "config": self.config, "step": self.step, "score": self.score})
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            tensors = _separate(tensors)
            try:
                save_file(tensors, draft, {"talkdown": header, "sha256": _sha256(header, tensors)})
            except SafetensorError as error:  # So it reports a full disk.
                raise OSError(str(error)) from error

    def check(self, config: dict[str, Any]) -> None:
        """A setting that is newer than the checkpoint is not compared."""
        wanted = json.loads(json.dumps(config))
        if others := [name for name, value in self.config.items() if wanted.get(name) != value]:
            raise InputError(_ANOTHER_RUN.format(", ".join(others)))

    def restore(self, model: nn.Module, optimiser: Optimizer, config: dict[str, Any]) -> int:
        """Returns the number of steps already taken."""
        self.check(config)
        parameters = [weights for group in optimiser.param_groups for weights in group["params"]]
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        try:
            model.load_state_dict(self.weights)
            for key, value in self.moments.items():
                index, name = key.split(".")
                weights = parameters[int(index)]
                # A fused optimiser takes its moments to lie in memory as their weights do, such as channels last.
                like_weights = value.shape == weights.shape
                state[int(index)][name] = torch.empty_like(weights).copy_(value) if like_weights else value
            optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
        except (LookupError, RuntimeError, ValueError) as error:
            raise InputError(_ANOTHER_RUN.format("the layers")) from error
        return self.step


def load_network(path: Path, build: Callable[[dict[str, Any]], Network]) -> tuple[Network, dict[str, Any]]:
    """With a checkpoint's weights, and the configuration from which `build` made it."""
    checkpoint = Checkpoint.load(path)
    try:
        network = build(checkpoint.config)
        network.load_state_dict(checkpoint.weights)
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"the checkpoint {path} is damaged, or is another network's") from error
    return network, checkpoint.config


def _sha256(header: str, tensors: dict[str, Tensor]) -> str:
    hashed = hashlib.sha256(header.encode())
    for name, value in sorted(tensors.items()):
        hashed.update(f"{name} {value.dtype} {list(value.shape)}".encode())
        hashed.update(value.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return hashed.hexdigest()


def _separate(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The format holds no tied weights, so each gets a copy."""
    uses = Counter(value.untyped_storage().data_ptr() for value in tensors.values())
    return {
        name: (value.clone() if uses[value.untyped_storage().data_ptr()] > 1 else value).contiguous()
        for name, value in tensors.items()
    }
