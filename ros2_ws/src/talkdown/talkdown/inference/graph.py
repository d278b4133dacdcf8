"""Runs one ONNX graph."""

from pathlib import Path

import numpy as np
import onnxruntime

from talkdown.arrays import Array
from talkdown.errors import FlightFault, InputError

BACKEND = "onnxruntime-cpu"


class Graph:
    def __init__(self, path: Path, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # The graphs take turns, and one that spins after its own would hold a core against the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self.name = path.stem
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors share no narrower base.
            raise InputError(f"ONNX Runtime cannot load {path}: {str(error).splitlines()[0]}") from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __call__(self, **inputs: Array) -> dict[str, Array]:
        """Inputs that the graph does not use are ignored, since export prunes them."""
        outputs = self._session.run(None, {name: inputs[name] for name in self._inputs})
        if not all(np.isfinite(output).all() for output in outputs):
            raise FlightFault(f"the {self.name} network returned a number that is not finite")
        return dict(zip(self._outputs, outputs, strict=True))
