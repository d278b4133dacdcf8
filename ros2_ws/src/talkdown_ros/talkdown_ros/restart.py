"""When a node is started again, and what it leaves for its successor. Imports no ROS."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

EXIT_FAULT, EXIT_BAD_INPUT, EXIT_CRASH = 1, 2, 3
"""The first two mean that the node could not start."""
DELAY_S = 0.5
NOTES_FOLDER = "TALKDOWN_NOTES"
"""The variable that names a folder which lasts as long as one launch."""


def ends_the_launch(status: int, restarts: int) -> bool:
    """Only a node that never started does. In flight, the others must stay for "stop" and "come home"."""
    return restarts == 0 and status in (EXIT_FAULT, EXIT_BAD_INPUT)


def note_path(name: str) -> Path | None:
    """None for a node that was started by hand."""
    folder = os.environ.get(NOTES_FOLDER)
    return Path(folder, name) if folder else None


class Note:
    """A few values that outlive a node."""

    def __init__(self, name: str) -> None:
        self._path = path = note_path(f"{name}.json")
        self.inherited: dict[str, Any] = json.loads(path.read_bytes()) if path and path.exists() else {}
        self._written = self.inherited

    def write(self, **values: Any) -> None:
        if self._path and values != self._written:
            with suppress(OSError):  # A full disk must not end a flight.
                draft = self._path.with_suffix(".draft")
                draft.write_text(json.dumps(values))
                draft.replace(self._path)
            self._written = values
