"""A GStreamer pipeline, run by the system's `gst-launch-1.0`.

The OpenCV that pip installs has no GStreamer. A process of its own gets the system's plug-ins, a Jetson's included,
and a driver that crashes in it cannot take the flight down.
"""

import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np

from talkdown.capture.pairing import Shot
from talkdown.capture.pixels import rgb_from_bgr
from talkdown.capture.reader import LiveReader
from talkdown.capture.source import PIPELINE_PREFIX
from talkdown.errors import FlightFault, InputError

_PROGRAM = "gst-launch-1.0"
# The sink paces a source that is not live. When frames reach it late, it has the decoder and the converter skip some
# (qos), so that none waits. A leaky queue would do so too, but with one about one start in 80 hung in GStreamer.
# BGRx never has padded rows, and a Jetson's converter gives it in hardware.
_TAIL = (
    "! videorate drop-only=true max-rate=15 ! videoconvert ! video/x-raw,format=BGRx "
    "! fdsink name=talkdown sync=true qos=true processing-deadline=0"
)
_APPSINK = re.compile(r"!\s*appsink\b[^!]*$")
_SIZE = re.compile(r":talkdown\.GstPad:sink: caps = (?=.*\bwidth=\(int\)(\d+))(?=.*\bheight=\(int\)(\d+))")
_MISTAKE = "erroneous pipeline: "
_FAULT = re.compile(rf"(?:ERROR: (?:from element \S*/)?|WARNING: (?={_MISTAKE}))(.*)")
_STOP_S = 2.0
_SILENCE_S = 15
"""A pipeline that gives no frame for this long is started again. A stream may need 10 s for its first key frame."""


class PipelineReader(LiveReader):
    def __init__(self, pipeline: str) -> None:
        """Takes a pipeline that ends in video, or in an `appsink` as OpenCV's do."""
        if not shutil.which(_PROGRAM):
            raise InputError(f"a GStreamer camera needs {_PROGRAM}: install gstreamer1.0-tools and -plugins-base")
        try:
            self._words = shlex.split(_APPSINK.sub("", pipeline.removeprefix(PIPELINE_PREFIX)))
        except ValueError as error:
            raise InputError(f"the GStreamer pipeline cannot be read: {error}") from error
        if not self._words:
            raise InputError("the GStreamer pipeline is empty")
        self._process: subprocess.Popen[str] | None = None
        self._starting = threading.Lock()
        super().__init__()

    def close(self) -> None:
        with self._starting:
            self._closed.set()
        if self._process:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_STOP_S)
            self._process.kill()
        super().close()

    def _read(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, ThreadPoolExecutor(1) as listener:
            with theirs, self._starting:
                if self._closed.is_set():
                    return
                self._process = process = subprocess.Popen(
                    [_PROGRAM, "--verbose", "--no-fault", *self._words, *_TAIL.split(), f"fd={theirs.fileno()}"],
                    pass_fds=[theirs.fileno()],
                    env=os.environ | {"LC_ALL": "C.UTF-8"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    errors="replace",
                )
            size: Future[tuple[int, int] | None] = Future()
            reason = listener.submit(_listen, process, size)
            try:
                self._take_frames(ours, size)
            except BlockingIOError:
                process.kill()
                raise FlightFault(f"The GStreamer pipeline gave no frame for {_SILENCE_S} s.") from None
            if (cause := reason.result()) and not self._closed.is_set():
                if cause.startswith(_MISTAKE):
                    raise InputError(f"GStreamer cannot build the pipeline: {cause.removeprefix(_MISTAKE)}")
                raise FlightFault(f"The GStreamer pipeline failed: {cause}")

    def _take_frames(self, stream: socket.socket, size: "Future[tuple[int, int] | None]") -> None:
        """Raises BlockingIOError after a long silence."""
        # Python's own timeout would undo MSG_WAITALL.
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", _SILENCE_S, 0))
        while stream.recv(1, socket.MSG_PEEK) and (width_height := size.result()):
            arrived_s, pixels = time.monotonic(), np.empty((*width_height[::-1], 4), np.uint8)
            unread = pixels.data.cast("B")
            while len(unread):
                # One call for a whole frame, or a busy interpreter would hold up every piece of it.
                if not (count := stream.recv_into(unread, 0, socket.MSG_WAITALL)):
                    return
                unread = unread[count:]
            self._shot, self.fault = Shot(arrived_s, partial(rgb_from_bgr, pixels)), None


def _listen(process: "subprocess.Popen[str]", size: "Future[tuple[int, int] | None]") -> str | None:
    """Reads what the pipeline prints until it exits. Returns why it failed, if it did."""
    assert process.stdout
    reasons = []
    with process:
        for line in process.stdout:
            if match := _SIZE.search(line):
                if not size.done():
                    size.set_result((int(match[1]), int(match[2])))
                elif size.result() != (int(match[1]), int(match[2])):
                    reasons.append("its frames changed size.")
                    process.kill()
            elif match := _FAULT.match(line):
                reasons.append(match[1])
    if not size.done():
        size.set_result(None)
    return reasons[0] if reasons else (f"it exited with status {process.returncode}." if process.returncode else None)
