"""Frees what Fast DDS leaves in /dev/shm when a process is killed. Imports no ROS."""

import fcntl
import re
import time
from contextlib import ExitStack, suppress
from pathlib import Path

FOLDER = Path("/dev/shm")
_FILE = re.compile(r"(?:sem\.)?((?:fastrtps|fastdds)_(?:port\d+|[0-9a-f]+))(?:_el|_sl|_mutex)?")
_LOCKED_WITHIN_S = 0.1
"""Of being made. Until then, a starting process's port looks abandoned."""


def segments() -> set[str]:
    """The names of those that exist, or have left a lock."""
    return {match[1] for path in FOLDER.iterdir() if (match := _FILE.fullmatch(path.name))}


def free_abandoned(spared: set[str]) -> None:
    """As `fastdds shm clean`, but for those that were there before us. A segment is in use while it is locked."""
    for name in segments() - spared:
        locks = [FOLDER / f"{name}{suffix}" for suffix in ("_el", "_sl")]
        files = [FOLDER / name, FOLDER / f"sem.{name}_mutex", *locks]
        with suppress(OSError), ExitStack() as held:  # Locked, another user's, or just gone.
            if not any(map(Path.exists, locks)):
                age_s = time.time() - max((path.stat().st_mtime for path in filter(Path.exists, files)), default=0)
                time.sleep(max(_LOCKED_WITHIN_S - abs(age_s), 0))
            for lock in filter(Path.exists, locks):
                fcntl.flock(held.enter_context(lock.open()), fcntl.LOCK_EX | fcntl.LOCK_NB)
            for path in files:
                path.unlink(missing_ok=True)
