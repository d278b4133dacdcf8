"""Mission files, and the rule that scores a flight."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import shapely
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from talkdown import limits
from talkdown.coordinates import check_lat_lon
from talkdown.errors import InputError
from talkdown.flight.result import Outcome
from talkdown.frames import LocalFrame, Pose
from talkdown.geojson import read_features, to_en
from talkdown.inputs import read_json_lines

SUCCESS_WITHIN_M = 5.0
_MAX_GOAL_DISTANCE_M = 50_000.0


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


def _outline(geometry: Any) -> shapely.Geometry:
    outline = shapely.union_all([shapely.make_valid(feature.shape) for feature in read_features(geometry)])
    if not outline.area:
        raise ValueError("it must be a Polygon or a MultiPolygon that has an area")
    return outline


_Text = Annotated[str, Field(max_length=limits.MAX_TEXT_CHARS)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Start(_Record):
    lat: float
    lon: float
    heading_deg: float
    height_m: float = Field(ge=limits.MIN_HEIGHT_M, le=limits.MAX_HEIGHT_M)

    @model_validator(mode="after")
    def _check_place(self) -> "Start":
        check_lat_lon((self.lat, self.lon))
        return self

    @property
    def pose(self) -> Pose:
        return Pose(self.lat, self.lon, self.height_m, self.heading_deg % 360)


class Mission(_Record):
    id: str | int
    scene: Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_has_words)]
    kind: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] | None = None
    start: Start
    say: Annotated[_Text, AfterValidator(_has_words)]
    answer: _Text | None = None
    goal: Annotated[Any, AfterValidator(_outline)] | None = None
    """Read from GeoJSON. Null where there is no such landmark. Left out, the mission is flown but not scored."""

    @property
    def scored(self) -> bool:
        return "goal" in self.model_fields_set

    def distance_m(self, lat: float, lon: float) -> float | None:
        """From a place to the goal; 0 within it."""
        return None if self.goal is None else to_en(self.goal, LocalFrame(lat, lon)).distance(shapely.Point(0, 0))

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

    def parse(fields: Any) -> Mission:
        mission = Mission.model_validate(fields)
        if check:
            check(mission)
        # After `check`, which knows if it is the start that is wrong.
        if (mission.distance_m(mission.start.lat, mission.start.lon) or 0) > _MAX_GOAL_DISTANCE_M:
            raise InputError(
                "the goal is far from the start: latitude and longitude may be swapped, for GeoJSON has [lon, lat]"
            )
        return mission

    missions: list[Mission] = []
    lines_of_ids: dict[str | int, int] = {}
    for number, mission in read_json_lines(Path(path), parse):
        if (first := lines_of_ids.setdefault(mission.id, number)) != number:
            raise InputError(f"{path}, line {number}: the id {mission.id!r} is also on line {first}")
        missions.append(mission)
    if not missions:
        raise InputError(f"{path} holds no missions")
    return missions
