"""Flies missions with one of the navigator's additions switched off, without retraining.

python benchmarks/ablation.py PART MISSIONS.jsonl --scenes DIR --out RESULTS.jsonl --no-answers
"""

import sys
from typing import Any
from unittest import mock

from talkdown.navigation import policy
from talkdown.navigation.memory import Memory
from talkdown.navigation.network import Network
from talkdown_app.main import main


def without_slot(name: str) -> Any:
    understand = Network.understand

    def blanked(*arguments: Any, **options: Any) -> dict[str, Any]:
        query = understand(*arguments, **options)
        return query | {name: 0 * query[name]}

    return mock.patch.object(Network, "understand", blanked)


def without_memory() -> Any:
    add = Memory.add

    def forgetful(memory: Memory, detections: Any) -> None:
        Memory.__init__(memory, memory.origin, memory.vocabulary)
        add(memory, detections)

    return mock.patch.object(Memory, "add", forgetful)


PARTS = {
    "search": lambda: mock.patch.object(policy, "_vantage", return_value=None),
    "memory": without_memory,
    "references": lambda: without_slot("mentioned"),
    "distances": lambda: without_slot("distance"),
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in PARTS:
        sys.exit(f"{__doc__}\nPART is one of: {', '.join(PARTS)}")
    with PARTS[sys.argv[1]]():
        # Other processes would not have the patch.
        sys.exit(main(["eval", "missions", *sys.argv[2:], "--processes", "1"]))
