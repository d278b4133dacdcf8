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
from pathlib import Path
from typing import Any

from talkdown.errors import FlightFault, InputError

_GRACE_S = 10.0
_PR_SET_PDEATHSIG = 1
_log = logging.getLogger(__name__)


class Runner:
    """One process for each node. They inherit this process's environment, and end with the thread that made them."""

    def __init__(self, nodes: Sequence[dict[str, Any]]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="talkdown-")
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        try:
            for node in nodes:
                self.processes[node["name"]] = self._start(node)
        except BaseException:
            self.close()
            raise

    def require_alive(self) -> None:
        """Raises the last words of a node that has ended."""
        for name, process in self.processes.items():
            if (status := process.poll()) is None:
                continue
            lines = self._log_path(name).read_text(errors="replace").splitlines()
            if status < 0 or not lines:
                raise FlightFault(f"The {name} node ended with status {status}.")
            if len(lines) > 1:
                _log.warning("\n".join(lines[:-1]))
            raise InputError(lines[-1]) if status == 2 else FlightFault(f"{name} node: {lines[-1]}")

    def close(self) -> None:
        running = {name: process for name, process in self.processes.items() if process.poll() is None}
        for process in running.values():
            process.terminate()
        deadline_s = time.monotonic() + _GRACE_S
        for name, process in running.items():
            try:
                process.wait(max(deadline_s - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            for line in self._log_path(name).read_text(errors="replace").splitlines():
                _log.warning("%s: %s", name, line)
        self._folder.cleanup()

    def _log_path(self, name: str) -> Path:
        return Path(self._folder.name, f"{name}.log")

    def _start(self, node: dict[str, Any]) -> subprocess.Popen[bytes]:
        name = node["name"]
        command = [sys.executable, "-m", f"{node['package']}.nodes.{node['executable']}", "--ros-args"]
        command += ["--disable-external-lib-logs", "--log-level", "warn"]
        for source, target in [("__node", name), ("__ns", node["namespace"]), *node["remappings"]]:
            command += ["-r", f"{source}:={target}"]
        for key, value in node["parameters"][0].items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        prctl = ctypes.CDLL(None).prctl
        with self._log_path(name).open("wb") as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # `-m` puts the working folder on the path, where a user's `yaml.py` or `launch/` would be imported.
                cwd=self._folder.name,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                # Ctrl-C then reaches us alone, and the nodes end in order. Should we be killed, the kernel ends them.
                start_new_session=True,
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM)),
            )
