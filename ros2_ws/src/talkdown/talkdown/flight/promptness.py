"""Keeps a stop from waiting for a core, or for the interpreter, while inference runs. Needs no privilege."""

import ctypes
import os
import platform
import struct
import sys

_THREAD_SWITCH_S = 0.0005
_SLICE_NS = 100_000
_NICENESS = 10
_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
"""The system call's number. Only the newest C libraries wrap it."""
_SCHED_ATTR = struct.Struct("IIQiIQQQ")


def give_way() -> None:
    """The calling thread, and those that it starts, yield their core to one that carries a stop. For good."""
    os.nice(_NICENESS)


def switch_threads_promptly() -> None:
    """For the calling thread and those that it starts. They get no more of the CPU, only sooner.

    Python lets a busy thread keep the interpreter for 5 ms, and Linux its core for as long. From Linux 6.12, a thread
    that asks for shorter slices goes first when it wakes; older kernels ignore the wish.
    """
    sys.setswitchinterval(_THREAD_SWITCH_S)
    _ask_for_slices(_SLICE_NS)


def take_usual_slices() -> None:
    """For a thread that has inherited short ones, and goes on to run inference."""
    _ask_for_slices(0)


def _ask_for_slices(slice_ns: int) -> None:
    call = _SCHED_SETATTR.get(platform.machine())
    if sys.platform == "linux" and call and os.sched_getscheduler(0) == os.SCHED_OTHER:
        wish = _SCHED_ATTR.pack(_SCHED_ATTR.size, os.SCHED_OTHER, 0, os.nice(0), 0, slice_ns, 0, 0)
        ctypes.CDLL(None).syscall(call, 0, ctypes.create_string_buffer(wish), 0)
