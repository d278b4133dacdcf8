"""ONNX Runtime on the CPU: the default back end, and the one that the others are compared with."""

from collections.abc import Mapping
from pathlib import Path

import onnxruntime

from talkdown.arrays import Array
from talkdown.errors import FlightFault, InputError


class CpuRunner:
    def __init__(self, path: Path, threads: int = 0) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # The graphs take turns, and one that spins after its own would hold a core against the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = cpu_session(path, options)

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        return run_session(self._session, inputs)


def fold_constants(source: Path, target: Path) -> None:
    """Graphs are stored unfolded, for fine-tuning. This writes one with plain weights, in standard operators."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.disable_prepacking", "1")
    cpu_session(source, options)


def cpu_session(path: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # The runtime's errors share no narrower base.
        raise InputError(f"ONNX Runtime cannot load {path}: {first_line(error)}") from error


def run_session(session: onnxruntime.InferenceSession, inputs: Mapping[str, Array]) -> dict[str, Array]:
    used = {node.name: inputs[node.name] for node in session.get_inputs()}
    try:
        outputs = session.run(None, used)
    except Exception as error:
        raise FlightFault(f"ONNX Runtime failed: {first_line(error)}") from error
    return {node.name: output for node, output in zip(session.get_outputs(), outputs, strict=True)}


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
