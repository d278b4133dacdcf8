"""Runs one ONNX graph on a back end."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from talkdown import backends
from talkdown.arrays import Array
from talkdown.errors import FlightFault
from talkdown.inference.cpu import CpuRunner
from talkdown.inference.reference import Reference

HALF, QUANTISED = ".fp16", ".int8"
"""What a graph's name ends in when it is another's copy in less precision."""
_TOLERANCES = {"": 0.01, HALF: 0.05, QUANTISED: 0.15}

Runner = Callable[[Mapping[str, Array]], dict[str, Array]]
"""Ignores inputs that the graph does not use, since export prunes them."""


class Graph:
    """Given a reference, it exists only if the back end has reproduced it."""

    def __init__(
        self,
        path: Path,
        threads: int = 0,
        backend: str = backends.CPU,
        reference: Reference | None = None,
        runner: Runner | None = None,
    ) -> None:
        """With a `runner` the path only names the graph."""
        self.name = path.stem
        self.backend = backend
        self.last_inputs: Mapping[str, Array] = reference.inputs if reference else {}
        self._run = runner or _open_runner(path, threads, backend, reference)
        self.error = self._check(reference) if reference else None
        """The largest of `Reference.errors`."""

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        self.last_inputs = inputs
        outputs = self._run(inputs)
        if not all(np.isfinite(output).all() for output in outputs.values()):
            raise FlightFault(f"the {self.name} network returned a number that is not finite")
        return outputs

    def _check(self, reference: Reference) -> float:
        output, error = max(reference.errors(self._run(reference.inputs)).items(), key=lambda item: item[1])
        tolerance = _TOLERANCES.get(Path(self.name).suffix, _TOLERANCES[""])
        if error > tolerance:
            fault = f"differs from the stored one by {error:.1%}, and {tolerance:.0%} is allowed"
            fault = fault if np.isfinite(error) else "is not finite, or has the wrong shape"
            raise FlightFault(f"{self.backend} may not fly the {self.name} network: its output '{output}' {fault}")
        return error


def _open_runner(path: Path, threads: int, backend: str, reference: Reference | None) -> Runner:
    if backend == backends.CPU:
        return CpuRunner(path, threads)
    if reference is None:
        raise FlightFault(f"{backend} cannot be checked: there are no stored outputs for {path}")
    try:
        if backend == backends.TENSORRT:
            from talkdown.inference.tensorrt_runner import TensorRtRunner

            return TensorRtRunner(path, reference.inputs)
        from talkdown.inference.providers import ProviderRunner

        return ProviderRunner(path, reference.inputs, backend)
    except ImportError as error:
        raise FlightFault(f"{backend} cannot start: {error} (see docs/jetson.md)") from error
