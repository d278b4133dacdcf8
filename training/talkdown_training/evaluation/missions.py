"""Mission files, and the rule that scores a flight."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import shapely
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from shapely.geometry import shape

from talkdown import limits
from talkdown.errors import InputError
from talkdown.flight.result import Outcome
from talkdown.frames import LocalFrame, Pose
from talkdown_training.records import Latitude, Longitude, explain, read_text

SUCCESS_WITHIN_M = 5.0
_MAX_GOAL_DISTANCE_M = 50_000.0


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


def _without_altitude(position: Any) -> Any:
    return position[:2] if isinstance(position, list) else position


_Text = Annotated[str, Field(max_length=limits.MAX_TEXT_CHARS)]
_Position = Annotated[tuple[Longitude, Latitude], BeforeValidator(_without_altitude)]
_Rings = Annotated[list[Annotated[list[_Position], Field(min_length=3)]], Field(min_length=1)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Start(_Record):
    lat: Latitude
    lon: Longitude
    heading_deg: float
    height_m: float = Field(ge=limits.MIN_HEIGHT_M, le=limits.MAX_HEIGHT_M)

    @property
    def pose(self) -> Pose:
        return Pose(self.lat, self.lon, self.height_m, self.heading_deg % 360)


class Polygon(_Record):
    type: Literal["Polygon"]
    coordinates: _Rings


class MultiPolygon(_Record):
    type: Literal["MultiPolygon"]
    coordinates: list[_Rings] = Field(min_length=1)


class Mission(_Record):
    id: str | int
    scene: Annotated[str, AfterValidator(_has_words)]
    kind: str | None = None
    start: Start
    say: Annotated[_Text, AfterValidator(_has_words)]
    answer: _Text | None = None
    goal: Annotated[Polygon | MultiPolygon, Field(discriminator="type")] | None = None
    """Null where no such landmark exists. Left out, the mission is flown but not scored."""

    @model_validator(mode="after")
    def _check_goal(self) -> "Mission":
        if (self.distance_m(self.start.lat, self.start.lon) or 0) > _MAX_GOAL_DISTANCE_M:
            raise ValueError("the goal is nowhere near the start: its points must be [lon, lat]")
        return self

    @property
    def scored(self) -> bool:
        return "goal" in self.model_fields_set

    def distance_m(self, lat: float, lon: float) -> float | None:
        """From a place to the goal; 0 within it."""
        if self.goal is None:
            return None
        here = LocalFrame(lat, lon)
        goal = shapely.transform(shape(self.goal.model_dump()), lambda lon_lat: here.to_en(*np.fliplr(lon_lat).T))
        return goal.distance(shapely.Point(0, 0))

    def score(self, outcome: Outcome, lat: float, lon: float, moves: int) -> dict[str, Any]:
        """`success`, `wrong_arrival` and `distance_m`, each None where it has no meaning."""
        arrived, distance_m = outcome is Outcome.ARRIVED, self.distance_m(lat, lon)
        there = distance_m is not None and distance_m <= SUCCESS_WITHIN_M
        success = not arrived if self.goal is None else arrived and there and moves <= limits.MAX_MOVES
        return {
            "success": success if self.scored else None,
            "wrong_arrival": (arrived and not there) if self.scored else None,
            "distance_m": None if distance_m is None else round(distance_m, 2),
        }


def read_missions(path: Path | str, check: Callable[[Mission], None] | None = None) -> list[Mission]:
    """Errors name the line, those that `check` raises as InputError included."""
    missions: list[Mission] = []
    lines_of_ids: dict[str | int, int] = {}
    # Not `splitlines`, which also splits at characters that a JSON string may hold.
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        if not line.strip():
            continue
        try:
            mission = Mission.model_validate_json(line)
            if lines_of_ids.setdefault(mission.id, number) != number:
                raise InputError(f"the id {mission.id!r} is also on line {lines_of_ids[mission.id]}")
            if check:
                check(mission)
        except (ValidationError, InputError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else str(error)
            raise InputError(f"{path}, line {number}: {cause.replace('at line 1 column', 'at column')}") from error
        missions.append(mission)
    if not missions:
        raise InputError(f"{path} holds no missions")
    return missions
