"""The processes of a run: forked here for `--processes`, or started by torchrun on one machine or several."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue

import torch
from accelerate.state import AcceleratorState
from torch import distributed, multiprocessing

from talkdown.errors import FlightFault, InputError

_RENDEZVOUS = "TALKDOWN_RENDEZVOUS"
_GRACE_S = 5.0
_ENDINGS = (signal.SIGINT, signal.SIGTERM)
"""A fork is sent the first when its parent dies."""


@dataclass(frozen=True)
class Engine:
    """How a run is carried out, whichever network it trains."""

    batches: int | None = None
    """In each step, shared among the processes. None is one for each."""
    single_precision: bool = False
    save_every_s: float = 60.0


ENGINE: ContextVar[Engine] = ContextVar("engine", default=Engine())  # noqa: B039 (frozen)
"""That of the job in hand, which `fit` reads, so that no network has to pass it on."""


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def process_index() -> int:
    return int(os.environ.get("RANK", 0))


def local_process_index() -> int:
    """Among those of this machine."""
    return int(os.environ.get("LOCAL_RANK", 0))


def in_processes(count: int, work: Callable[[], None]) -> None:
    """Runs `work` in forks with a thread each: small networks scale no other way. Call it before any use of a GPU.

    They meet through a file, since torchrun's store would listen on every interface.
    """
    if count == 1:
        return work()
    if process_count() > 1:
        raise InputError("torchrun has started the processes already; leave out --processes")
    faults = multiprocessing.get_context("fork").SimpleQueue()
    with tempfile.TemporaryDirectory() as folder:
        workers = multiprocessing.start_processes(
            _work, (count, folder, work, faults), count, join=False, start_method="fork"
        )
        try:
            while not workers.join():
                pass
        except (multiprocessing.ProcessExitedException, multiprocessing.ProcessRaisedException) as error:
            if not faults.empty():
                raise faults.get() from error
            if isinstance(error, multiprocessing.ProcessRaisedException):
                raise
            raise FlightFault(f"{error}; if memory ran out, try fewer --processes") from error
        finally:
            _end(workers.processes)
    return None


def _end(workers: Sequence[BaseProcess]) -> None:
    """A signal to this process alone must end them too."""
    for worker in workers:
        worker.terminate()
    for worker in workers:
        worker.join(_GRACE_S)
        worker.kill()


def _work(index: int, count: int, folder: str, work: Callable[[], None], faults: SimpleQueue) -> None:
    for number in _ENDINGS:
        signal.signal(number, _leave)
    os.environ.update(dict.fromkeys(("RANK", "LOCAL_RANK"), str(index)))
    os.environ.update(dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(count)))
    os.environ.update({_RENDEZVOUS: f"file://{folder}/store", "OMP_NUM_THREADS": "1"})
    torch.set_num_threads(1)
    AcceleratorState._reset_state(reset_partial_state=True)  # The parent may have trained alone before.
    try:
        work()
    except (InputError, FlightFault, OSError) as fault:
        faults.put(fault)
        raise SystemExit(1) from fault


def _leave(*_: object) -> None:
    """By an exception, so that a checkpoint's draft is removed, and only once, so that nothing interrupts that."""
    for number in _ENDINGS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(1)


@contextmanager
def started(engine: Engine) -> Iterator[None]:
    """Joins the run's other processes, if it has any."""
    count = process_count()
    if (engine.batches or count) % count:
        raise InputError(f"{count} processes cannot share --batches {engine.batches} evenly")
    if count > 1:
        _join(count)
    token = ENGINE.set(engine)
    yield
    ENGINE.reset(token)
    if count > 1:
        distributed.destroy_process_group()


def _join(count: int) -> None:
    here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if here == count:
        os.environ.update(GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo")
    if gpus := torch.cuda.device_count():
        if gpus < here:
            raise InputError(f"{here} processes need a GPU each, of {gpus}; CUDA_VISIBLE_DEVICES= trains on the CPU")
        torch.cuda.set_device(local_process_index())
    distributed.init_process_group(
        "nccl" if gpus else "gloo", os.environ.get(_RENDEZVOUS), rank=process_index(), world_size=count
    )
