"""Runs a command in a process of its own, to which something happens."""

import multiprocessing
import os
import resource
import signal
import sys

import pytest
from annotating import Fakes

from talkdown import outputs
from talkdown_app.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_HEAVY = "bags.avdn", "bags.report", "flying.command"
_CONTEXT.set_forkserver_preload(
    ["pytest", "talkdown_training.annotation.orthophoto", *(f"talkdown_app.{name}" for name in _HEAVY)]
)


def run_apart(words, folder, mishap=None):
    """Gives the exit status and the standard error. A signal comes just as the first output has been drafted."""
    reading, writing = _CONTEXT.Pipe(duplex=False)
    process = _CONTEXT.Process(target=_run, args=(words, folder, mishap, writing))
    process.start()
    writing.close()
    with open(reading.fileno(), closefd=False) as errors:
        said = errors.read()
    process.join()
    return process.exitcode, said


def _run(words, folder, mishap, errors):
    os.chdir(folder)
    os.dup2(errors.fileno(), 2)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    if words[0] == "annotate":
        Fakes(pytest.MonkeyPatch())
    if mishap == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    reading, writing = os.pipe()
    os.dup2(writing, 1)
    if mishap == "closed pipe":
        os.close(reading)
    if isinstance(mishap, signal.Signals):
        outputs.flush = lambda draft: "out" in draft.parts and os.kill(os.getpid(), mishap)
    sys.exit(main(words))
