"""RESULTS.jsonl: one JSON object for each case."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from talkdown.outputs import replacing

Result = dict[str, Any]

FORMAT_VERSION = 1
_MARK = "talkdown_results"


def write_results(path: Path, results: Iterable[Result]) -> None:
    with replacing(path) as draft:
        draft.write_text("".join(json.dumps({_MARK: FORMAT_VERSION} | result) + "\n" for result in results))
