"""Starts the graph where `ros2 launch` is absent, and leaves no process behind. Imports no ROS."""

import ctypes
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from typing import IO, Any

from talkdown.errors import FlightFault, InputError

_GRACE_S = 10.0
_PR_SET_PDEATHSIG = 1
_log = logging.getLogger(__name__)


class Runner:
    """One process for each node. They inherit this process's environment, and end with the thread that made them."""

    def __init__(self, nodes: Sequence[dict[str, Any]]) -> None:
        self._logs: dict[str, IO[bytes]] = {}
        self._lines: dict[str, list[str]] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        try:
            for node in nodes:
                self.processes[node["name"]] = self._start(node)
        except BaseException:
            self.close()
            raise

    def require_alive(self, *names: str) -> None:
        """Raises the last words of a node that has ended. Without `names`, every node counts."""
        for name in names or self.processes:
            if (status := self.processes[name].poll()) is None:
                continue
            if status < 0 or not self._unread(name):
                raise FlightFault(f"the {name} node ended with status {status}")
            last_words = self._unread(name).pop()
            raise InputError(last_words) if status == 2 else FlightFault(f"{name} node: {last_words}")

    def close(self) -> None:
        for process in self.processes.values():
            process.terminate()
        deadline_s = time.monotonic() + _GRACE_S
        for name, process in self.processes.items():
            try:
                process.wait(max(deadline_s - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            for line in self._unread(name):
                _log.warning("%s: %s", name, line)

    def _unread(self, name: str) -> list[str]:
        """The output of a node that has ended."""
        if name not in self._lines:
            with self._logs[name] as log:
                log.seek(0)
                self._lines[name] = log.read().decode(errors="replace").splitlines()
        return self._lines[name]

    def _start(self, node: dict[str, Any]) -> subprocess.Popen[bytes]:
        name = node["name"]
        command = [sys.executable, "-m", f"{node['package']}.nodes.{node['executable']}", "--ros-args"]
        command += ["--disable-external-lib-logs", "--log-level", "warn"]
        for source, target in [("__node", name), ("__ns", node["namespace"]), *node["remappings"]]:
            command += ["-r", f"{source}:={target}"]
        for key, value in node["parameters"][0].items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        prctl = ctypes.CDLL(None).prctl
        log = self._logs[name] = tempfile.TemporaryFile()  # noqa: SIM115
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            # `-m` puts the working folder on the path, where a user's own `yaml.py` would be imported.
            cwd=sys.prefix,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # Ctrl-C then reaches us alone, and the nodes end in order. Should we be killed, the kernel ends them.
            start_new_session=True,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM)),
        )
