"""Running cases, in one process or several."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import TypeVar

import cv2
import psutil
from tqdm import tqdm

from talkdown.bundle_files import bundle_folder
from talkdown.errors import FlightFault
from talkdown.inference.bundle import Bundle
from talkdown_training.evaluation.results import Result

Case = TypeVar("Case")

_CASES_A_PROCESS = 40
"""Fewer do not repay its start."""
_PROCESS_BYTES, _LOADED_OVER_STORED = 1e9, 4


def run_cases(
    run: Callable[[Case, Bundle], Result], cases: Sequence[Case], bundle: Path | None, processes: int | None = None
) -> list[Result]:
    """The results, in the order of the cases. `run` must pickle. Without `processes`, as many as pay."""
    opened = Bundle.open(bundle)
    processes = processes or _paying_processes(len(cases), bundle_folder(bundle))
    progress = partial(tqdm, total=len(cases), unit="case", leave=False, disable=None)
    if processes == 1:
        return [run(case, opened) for case in progress(cases)]
    # Spawned, since a fork inherits the locks of OpenCV's and GDAL's threads.
    pool = ProcessPoolExecutor(min(processes, len(cases)), multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        return list(progress(pool.map(partial(_run_in_worker, run, bundle), cases)))
    except BrokenProcessPool as error:
        raise FlightFault("a worker process died; try fewer --processes") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _paying_processes(cases: int, bundle: Path) -> int:
    """Much of a case is Python, which uses one core however many the networks have."""
    needed = _PROCESS_BYTES + _LOADED_OVER_STORED * sum(path.stat().st_size for path in bundle.glob("*.onnx"))
    return max(
        1, min(cases // _CASES_A_PROCESS, cv2.getNumberOfCPUs(), int(psutil.virtual_memory().available / needed))
    )


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    cv2.setNumThreads(1)
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_exit_with, args=(parent.sentinel,), daemon=True).start()


def _exit_with(parent_sentinel: int) -> None:
    """The workers of a parent that was killed would wait for work for ever."""
    wait([parent_sentinel])
    os._exit(1)


def _run_in_worker(run: Callable[[Case, Bundle], Result], bundle: Path | None, case: Case) -> Result:
    return run(case, _worker_bundle(bundle))


@cache
def _worker_bundle(folder: Path | None) -> Bundle:
    return Bundle.open(folder, threads=1)
