"""A decision of the `paper` configuration, and one of the default bundle, on each GPU back end that is installed.

It flies over made-up villages, so it needs none of the simulator's libraries.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import onnxruntime

from talkdown import backends
from talkdown.arrays import Image
from talkdown.errors import FlightFault
from talkdown.flight.rehearsal import village_frame
from talkdown.inference.bundle import Bundle
from talkdown_app.bench.race import Side, Step, Timing, race
from talkdown_app.bench.result import Match, Options, Result, Unavailable
from talkdown_app.bench.whole_decision import decider, matches

TORCH = "torch-cuda"
_INSTRUCTION = "the long blue roof past the red one, to the north"
_VILLAGES, _WARM_UP = 5, 5


def measure(options: Options) -> Result:
    if not _has_gpu():
        raise Unavailable("needs an NVIDIA GPU: CUDA's driver is missing, or finds none")
    if not (installed := _installed_backends()):
        raise Unavailable("needs torch built for CUDA, TensorRT or onnxruntime-gpu: see docs/jetson.md")
    timings: list[Timing] = []
    faults: list[str] = []

    def time(name: str, opener: Callable[[], Bundle], rounds: int) -> list[Timing]:
        """One at a time, so that a broken back end costs only its own row."""
        try:
            timings.extend(race(Side(name, partial(_deciding, opener), rounds, _WARM_UP), turns=1))
        except FlightFault as fault:
            faults.append(str(fault))
            return []
        return timings[-1:]

    rounds, checks = options.rounds(200), list[Match]()
    for backend in installed:
        time(f"default bundle, {backend}", partial(_open_default, options.bundle, backend), rounds)
    if _can_build_paper():
        plain = time("paper, eager torch on the CPU", partial(_open_paper, None), _VILLAGES)
        for backend in installed:
            for tuned, eager in zip(
                time(f"paper, {backend}", partial(_open_paper, backend), rounds), plain, strict=False
            ):
                found = matches(eager.outputs, tuned.outputs)
                checks += [replace(match, what=f"{backend}: {match.what}") for match in found]
    return Result(timings, matches=checks, faults=faults)


def _has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def _can_build_paper() -> bool:
    return all(map(find_spec, ("torch", "transformers", "onnx")))


def _installed_backends() -> list[str]:
    providers, tensorrt = onnxruntime.get_available_providers(), find_spec("tensorrt")
    present = {
        TORCH: _can_build_paper() and import_module("torch").cuda.is_available(),
        backends.CUDA: "CUDAExecutionProvider" in providers,
        backends.ONNXRUNTIME_TENSORRT: tensorrt and "TensorrtExecutionProvider" in providers,
        backends.TENSORRT: tensorrt,
    }
    return [backend for backend, is_present in present.items() if is_present]


@contextmanager
def _deciding(opener: Callable[[], Bundle]) -> Iterator[Step]:
    decide, frames = decider(opener(), _INSTRUCTION), [village_frame(1 + seed) for seed in range(_VILLAGES)]
    yield lambda index: decide(frames[index % _VILLAGES])


def _open_default(folder: Path | None, backend: str) -> Bundle:
    if backend != TORCH:
        return Bundle.open(folder, backend=backend)
    from talkdown_app.bench.torch_bundles import detecting_on_gpu

    return detecting_on_gpu(Bundle.open(folder))


def _open_paper(backend: str | None) -> Bundle:
    """None is eager torch on the CPU, which the others must match."""
    from talkdown_app.bench.paper_bundle import exported_paper
    from talkdown_app.bench.torch_bundles import eager_paper, paper_on_gpu

    images: list[Image] = [village_frame(100 + seed).image for seed in range(4)]
    if backend is None:
        return eager_paper(images)
    return paper_on_gpu(images) if backend == TORCH else Bundle.open(exported_paper(images, fp16=True), backend=backend)
