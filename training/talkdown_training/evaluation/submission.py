"""The file that the ANDH challenge takes for its test split, as the reference code writes it."""

import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from talkdown.outputs import replacing
from talkdown_training.evaluation.results import Result


class _ObjectArray:
    """Unpickles as a NumPy array of one object. A pickle of NumPy 2's own would not open in NumPy 1."""

    def __init__(self, held: object) -> None:
        self._held = held

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (self._held,)


def write_submission(path: Path, results: Iterable[Result]) -> None:
    """`np.load(path, allow_pickle=True).item()` gives each episode's flight by its id."""
    flights = {
        result["id"]: {
            "instr_id": result["id"],
            "path_corners": list(zip(result["path_corners"], result["headings_deg"], strict=True)),
        }
        for result in results
    }
    with replacing(path) as draft, draft.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "|O", "fortran_order": False, "shape": ()})
        pickle.dump(_ObjectArray(flights), file, protocol=3)
