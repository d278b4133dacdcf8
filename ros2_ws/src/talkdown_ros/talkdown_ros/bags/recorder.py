"""Writes a bag in a thread of its own, so that no disk can hold the flight up or end it."""

import errno
import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from talkdown.camera import Frame
from talkdown.errors import InputError
from talkdown_ros.bags.layout import FlightInfo
from talkdown_ros.bags.writer import BagWriter, Event, Glimpse

SYNC_S = 0.5
"""How much a power loss may cost."""
MAX_BACKLOG_BYTES = 256 << 20
_GLIMPSE_BACKLOG_BYTES = 64 << 20
_SMALL_EVENT_BYTES = 1000
_CLOSE_S = 30.0
_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, folder: Path, info: FlightInfo, warn: Callable[[str], None] = _log.warning) -> None:
        """Raises InputError."""
        self.problem: str | None = None
        """Why it has stopped."""
        self._folder, self._warn = folder, warn
        self._events: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
        self._counting = threading.Lock()
        self._backlog_bytes = 0
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        try:
            self._writer = BagWriter(folder, info)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise InputError(f"cannot write {folder}: {error.strerror}") from error
            self._stop(str(error.strerror))
        else:
            self._thread.start()

    def add(self, event: Event) -> None:
        """Never waits or raises."""
        if self.problem or (isinstance(event, Glimpse) and self._backlog_bytes > _GLIMPSE_BACKLOG_BYTES):
            return
        self._events.put(event)
        if self._count(_size_bytes(event)) > MAX_BACKLOG_BYTES:
            self._stop("the disk cannot keep up")
            self._events.put(None)

    def close(self) -> None:
        self._events.put(None)
        if self._thread.is_alive():
            self._thread.join(_CLOSE_S)
        if self._thread.is_alive():
            self._stop("the disk does not answer")

    def _run(self) -> None:
        try:
            while self._write_for(SYNC_S):
                self._writer.sync()
            self._writer.sync()
            self._writer.close()
        except Exception as error:
            self._stop(getattr(error, "strerror", None) or str(error) or repr(error))
            with suppress(OSError):
                self._writer.abandon()

    def _write_for(self, period_s: float) -> bool:
        """Returns whether more may come."""
        until_s = time.monotonic() + period_s
        with suppress(queue.Empty):
            while (left_s := until_s - time.monotonic()) > 0:
                if (event := self._events.get(timeout=left_s)) is None:
                    return False
                self._writer.add(event)
                self._count(-_size_bytes(event))
        return True

    def _count(self, change_bytes: int) -> int:
        with self._counting:
            self._backlog_bytes += change_bytes
            return self._backlog_bytes

    def _stop(self, reason: str) -> None:
        if not self.problem:
            self.problem = f"The recording in {self._folder} has stopped: {reason}. The flight is not affected."
            self._warn(self.problem)


def _size_bytes(event: Event) -> int:
    frame = event.frame if isinstance(event, Glimpse) else event
    return frame.image.nbytes if isinstance(frame, Frame) else _SMALL_EVENT_BYTES
