"""What annotation finds, and a person's edits to it, which are kept apart so that they outlast any rerun."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import shapely
from pydantic import BaseModel, ConfigDict, Field, field_validator

from talkdown.dialog.lexicon import DETERMINERS
from talkdown.errors import InputError
from talkdown.inputs import Latitude, Longitude
from talkdown.integrity import digest, flaw
from talkdown.limits import MAX_TEXT_CHARS
from talkdown_training.annotation.documents import read_document, validated, write_document
from talkdown_training.annotation.grounds import Ground
from talkdown_training.annotation.shapes import overlapping, valid_polygon

SURE_SCORE = 0.5
_SAME_IOU = 0.5
_Text = Annotated[str, Field(max_length=MAX_TEXT_CHARS)]


class Landmark(BaseModel):
    """One of an orthophoto has a `kind`; one of an AVDN map belongs to an `episode`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    id: _Text
    outline: tuple[tuple[Latitude, Longitude], ...] = Field(min_length=3, max_length=5000)
    kind: _Text = ""
    colour: _Text = ""
    episode: _Text = ""
    entity: _Text = ""
    caption: _Text = ""
    score: float = Field(1.0, ge=0, le=1)
    cut: bool = False
    reviewed: bool = False

    @field_validator("outline")
    @classmethod
    def _check_outline(cls, outline: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
        if not valid_polygon(outline).area:
            raise ValueError("it encloses no ground")
        return outline

    @classmethod
    def found(cls, ground: Ground, outline_en: shapely.Polygon, **fields: object) -> "Landmark":
        outline = ground.to_lat_lon(shapely.get_coordinates(outline_en.exterior)[:-1]).round(7).tolist()
        name = digest([outline, fields.get("episode"), fields.get("entity")])[:12]
        return cls.model_validate({"id": name, "outline": outline, **fields})

    @property
    def is_sure(self) -> bool:
        return self.reviewed or self.score >= SURE_SCORE

    def outline_en(self, ground: Ground) -> shapely.Polygon:
        return valid_polygon(ground.to_en(self.outline))


class Edit(BaseModel):
    before: Landmark | None
    """As the models had it. None for one that was added."""
    after: Landmark | None
    """None for one that was rejected."""


class _EditsFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["talkdown-review"]
    version: Literal[1]
    edits: dict[str, Edit]


def read_edits(path: Path) -> dict[str, Edit]:
    """By the landmark's id."""
    if not path.exists():
        return {}
    document, is_as_written = read_document(path)
    if is_as_written is False:
        raise InputError(f"{path} is damaged: {flaw(path)}. If you changed it yourself, take out its digest")
    return validated(path, document, _EditsFile, "review edits").edits


def write_edits(path: Path, edits: dict[str, Edit]) -> None:
    stored = _EditsFile(format="talkdown-review", version=1, edits=edits)
    write_document(path, stored.model_dump(mode="json", exclude_defaults=True))


def unedited(found: Sequence[Landmark], edits: dict[str, Edit]) -> list[Landmark]:
    """Those that no edit is about. Other models draw other outlines, so edits go by place and words, not by id."""
    judged = [landmark for edit in edits.values() for landmark in (edit.before, edit.after) if landmark]
    settled = {_subject(landmark) for landmark in judged if landmark.entity}
    places = defaultdict(list)
    # An outline that the models still draw is matched by its id, which spares its overlapping neighbours.
    drawn = {landmark.outline for landmark in found if landmark.id in edits}
    for landmark in judged:
        if landmark.outline not in drawn:
            places[landmark.episode].append(landmark)
    unnamed = defaultdict(list)
    for landmark in found:
        if not landmark.entity:
            unnamed[landmark.episode].append(landmark)
    replaced = set(edits)
    for episode in places.keys() & unnamed.keys():
        rows, _, iou = overlapping(_polygons(unnamed[episode]), _polygons(places[episode]))
        replaced |= {unnamed[episode][row].id for row in rows[iou > _SAME_IOU]}
    return [landmark for landmark in found if landmark.id not in replaced and _subject(landmark) not in settled]


def edited(found: Sequence[Landmark], edits: dict[str, Edit]) -> list[Landmark]:
    return unedited(found, edits) + [edit.after for edit in edits.values() if edit.after]


def _subject(landmark: Landmark) -> tuple[str, ...]:
    return landmark.episode, *(word for word in landmark.entity.lower().split() if word not in DETERMINERS)


def _polygons(landmarks: Iterable[Landmark]) -> list[shapely.Polygon]:
    return [valid_polygon(landmark.outline) for landmark in landmarks]
