"""Starts the graph where `ros2 launch` is absent, restarts nodes as it does, and leaves no process behind."""

import ctypes
import json
import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from talkdown.errors import FlightFault, InputError
from talkdown_ros import restart, shared_memory
from talkdown_ros.graph import PERCEPTION, Spec, processes

_GRACE_S = 10.0
_PR_SET_PDEATHSIG = 1
_log = logging.getLogger(__name__)


class Runner:
    """The processes take this one's environment, and end with the thread that made them."""

    def __init__(self, nodes: Sequence[Spec], stand_ins: Mapping[str, str] | None = None) -> None:
        """`stand_ins` are modules to run in place of executables."""
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        """By node. Some nodes share one."""
        self.restarts: Counter[str] = Counter()
        self._specs = {members[0]: spec for members, spec in processes(nodes).items()}
        self._stand_ins = stand_ins or {}
        self._older_segments = shared_memory.segments()
        self._folder = tempfile.TemporaryDirectory(prefix="talkdown-")
        self._environment = os.environ | {restart.NOTES_FOLDER: self._folder.name}
        self._failures: dict[str, Exception] = {}
        self._closing, self._closed = threading.Event(), threading.Event()
        self._tending = threading.Lock()
        try:
            for name in self._specs:
                self._start(name)
            threading.Thread(target=self._supervise, daemon=True).start()
        except BaseException:
            self.close()
            raise

    def require_alive(self, *names: str) -> None:
        """Raises the last words of a node that could not start. Without `names`, every node counts."""
        for name in names or self._specs:
            with self._tending:
                self._note_failure(name)
            if failure := self._failures.get(name):
                raise failure

    def close(self) -> None:
        with self._tending:
            self._closing.set()
        for process in self.processes.values():
            process.terminate()
        deadline_s = time.monotonic() + _GRACE_S
        for name in filter(self.processes.get, self._specs):
            process = self.processes[name]
            try:
                process.wait(max(deadline_s - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            self._pass_on(name, self._take_output(name))
        self._closed.set()
        shared_memory.free_abandoned(self._older_segments)
        self._folder.cleanup()

    def _supervise(self) -> None:
        while not self._closed.wait(restart.DELAY_S):
            for name in self._specs:
                with self._tending:
                    self._note_failure(name)
                    status = self.processes[name].returncode
                    if status is None or name in self._failures or self._closing.is_set():
                        continue
                    self._pass_on(name, self._take_output(name))
                    _log.warning(
                        "The %s process ended with status %d, and is being restarted.", self._title(name), status
                    )
                    shared_memory.free_abandoned(self._older_segments)
                    self._start(name)
                    self.restarts[name] += 1

    def _note_failure(self, name: str) -> None:
        status = self.processes[name].poll()
        if status is None or name in self._failures or self._closing.is_set():
            return
        if restart.ends_the_launch(status, self.restarts[name]):
            *earlier, last_words = self._take_output(name) or [f"ended with status {status}"]
            self._pass_on(name, earlier)
            bad_input = status == restart.EXIT_BAD_INPUT
            self._failures[name] = (
                InputError(last_words) if bad_input else FlightFault(f"{self._title(name)}: {last_words}")
            )

    def _pass_on(self, name: str, lines: list[str]) -> None:
        for line in lines:
            _log.warning("%s: %s", self._title(name), line)

    def _title(self, name: str) -> str:
        return self._specs[name]["name"] or PERCEPTION

    def _output(self, name: str) -> Path:
        return Path(self._folder.name, f"{name}.log")

    def _take_output(self, name: str) -> list[str]:
        """Of a node that has ended."""
        path = self._output(name)
        lines = path.read_text(errors="replace").splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return lines

    def _start(self, name: str) -> None:
        node = self._specs[name]
        members = node.get("arguments", [])
        module = self._stand_ins.get(node["executable"], f"{node['package']}.nodes.{node['executable']}")
        command = [sys.executable, "-m", module, *members, "--ros-args"]
        command += ["--disable-external-lib-logs", "--log-level", "warn"]
        renaming = [] if members else [("__node", name)]
        for source, target in [*renaming, ("__ns", node["namespace"]), *node["remappings"]]:
            command += ["-r", f"{source}:={target}"]
        for key, value in node["parameters"][0].items():
            command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        prctl = ctypes.CDLL(None).prctl

        def detach() -> None:
            # Ctrl-C then reaches us alone, and the nodes end in order. A new session would do that too, but Linux
            # schedules sessions apart, and a stop would then wait for inference.
            os.setpgid(0, 0)
            prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))  # Should we be killed, the kernel ends them.

        with self._output(name).open("wb") as output:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                # `-m` puts the working folder on the path, where a user's own `yaml.py` would be imported.
                cwd=sys.prefix,
                env=self._environment,
                preexec_fn=detach,
            )
        self.processes |= dict.fromkeys(members or [name], process)
