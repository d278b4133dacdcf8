"""Sides for `talkdown bench`'s race, which must be importable from a new process."""

import os
from contextlib import contextmanager

from talkdown_app.bench.race import Lap


@contextmanager
def logging(path, name, megabytes=0):
    """Round N takes N seconds, by its own account, and gives its process's id."""
    ballast = b"x" * (megabytes * 10**6)
    del ballast
    with path.open("a", buffering=1) as log:

        def step(index):
            print("noise")
            print(f"{name}{index}", file=log)
            return Lap(index, os.getpid())

        try:
            yield step
        finally:
            print(f"{name}-closed", file=log)


@contextmanager
def raising():
    yield lambda index: {0: Lap(0)}[index]


def dying():
    os._exit(1)
