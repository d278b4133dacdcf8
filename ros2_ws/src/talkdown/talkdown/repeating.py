"""Work that goes on in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def repeating(pause_s: float, work: Callable[[], object]) -> Iterator[None]:
    """Pauses, then calls `work`, again and again in a thread of its own. The end waits for the call under way."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(pause_s):
            work()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
