"""FG-AVDN's entity-landmark pairs: the file that `talkdown annotate` writes beside a split, and training reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, model_validator

from talkdown.arrays import Array
from talkdown.inputs import Latitude, Longitude
from talkdown.perception.boxes import box_around
from talkdown_sim.andh import views
from talkdown_training.annotation.documents import read_document, validated, write_document

_Point = tuple[Latitude, Longitude]
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


class Pair(BaseModel):
    """A landmark on the map and the words for it. It is in no one view, so it serves wherever a rollout goes."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    corners: tuple[_Point, _Point, _Point, _Point]
    """The rotated box, as [lat, lon] in order round it."""
    entity: str = ""
    """The words of this round of the dialog. Empty for a pseudo pair, which has only its caption."""
    caption: str = ""
    score: float = 1.0
    """The matcher's confidence, 0 to 1."""
    reviewed: bool = False

    @model_validator(mode="after")
    def _check(self) -> "Pair":
        if not self.texts:
            raise ValueError("a pair needs an entity or a caption")
        if not shapely.Polygon(self.corners).is_valid:
            raise ValueError("corners must be in order round a box")
        return self

    @property
    def texts(self) -> list[str]:
        return [text for text in (self.entity, self.caption) if text]


class _File(BaseModel):
    format: Literal["talkdown-pairs"]
    version: Literal[1]
    episodes: dict[str, list[Pair]]


def pairs_path(episodes_file: Path) -> Path:
    """`annotations/train_data.json` gives `annotations/pairs/train_data.json`."""
    return episodes_file.parent / "pairs" / episodes_file.name


def read_pairs(path: Path) -> dict[str, list[Pair]]:
    """By `Episode.id`. An episode that was not annotated is absent."""
    return validated(path, read_document(path)[0], _File, "entity-landmark pairs").episodes


def pairs_document(episodes: dict[str, list[Pair]]) -> dict[str, Any]:
    return _File(format="talkdown-pairs", version=1, episodes=episodes).model_dump(mode="json")


def write_pairs(path: Path, episodes: dict[str, list[Pair]]) -> None:
    write_document(path, pairs_document(episodes))


def pairs_in_view(pairs: Sequence[Pair], view: Array) -> tuple[list[Pair], Array]:
    """The pairs whose centre a view shows, and their (n, 5) boxes, cut to the view.

    Boxes are as in `talkdown.perception.boxes`, in sides of the view from its front-left corner: x to the right and y
    backwards, as in its image. Angles lie in [-pi/2, pi/2).
    """
    # In metres, since OpenCV's single precision cannot hold degrees.
    unit_from_en = cv2.getPerspectiveTransform(views.offset_en(view[0], view).astype(np.float32), _UNIT_SQUARE)
    shown, boxes = [], []
    for pair in pairs:
        corners = cv2.perspectiveTransform(views.offset_en(view[0], pair.corners)[None], unit_from_en)[0]
        if (np.abs(corners.mean(axis=0) - 0.5) < 0.5).all():
            visible = shapely.Polygon(corners).intersection(shapely.box(0, 0, 1, 1))
            *centre_and_size, angle = box_around(shapely.get_coordinates(visible), 1e-3)
            shown.append(pair)
            boxes.append([*centre_and_size, (angle + np.pi / 2) % np.pi - np.pi / 2])
    return shown, np.array(boxes, np.float32).reshape(-1, 5)
