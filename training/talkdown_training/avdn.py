"""AVDN's annotation files: one episode for each round of a dialog."""

import zlib
from pathlib import Path

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.frames import LocalFrame, bearing_deg, unit_en
from talkdown_sim.andh import views
from talkdown_training.records import Latitude, Longitude, explain, read_text

_Point = tuple[Latitude, Longitude]
_View = tuple[_Point, _Point, _Point, _Point]


class Episode(BaseModel):
    """The fields are the file's own. `talkdown_sim.andh.views` explains views and benchmark metres."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    map_name: str
    route_index: str
    instructions: str
    pre_dialogs: tuple[str, ...] = ()
    gps_botm_left: _Point
    gps_top_right: _Point
    lat_ratio: float = Field(gt=0)
    lng_ratio: float = Field(gt=0)
    angle: float
    """The start heading in the benchmark's stretched plane, which is how its authors saw the map."""
    gt_path_corners: tuple[_View, ...] = Field(min_length=1)

    @field_validator("gt_path_corners")
    @classmethod
    def _check_ends(cls, path: tuple[_View, ...]) -> tuple[_View, ...]:
        if not shapely.is_valid(shapely.polygons([path[0], path[-1]])).all():
            raise ValueError("the first and last views must be four corners in order round a square")
        return path

    @property
    def id(self) -> str:
        return f"{self.map_name}__{self.route_index}"

    @property
    def map_file(self) -> str:
        return f"{self.map_name}.tif"

    @property
    def instruction(self) -> str:
        """The commander's words of this round, without the drone's question."""
        return self.instructions.split("[INS]", 1)[-1].strip()

    @property
    def start_view(self) -> Array:
        return np.array(self.gt_path_corners[0])

    @property
    def goal_view(self) -> Array | None:
        return np.array(self.gt_path_corners[-1]) if len(self.gt_path_corners) > 1 else None

    @property
    def heading_deg(self) -> float:
        """The true start heading, which goes with `goal_en`."""
        ahead = views.centre(self.start_view) + views.degrees(unit_en(self.angle))
        return float(bearing_deg(self._true_en(ahead)))

    @property
    def goal_en(self) -> Array | None:
        """True metres east and north from the start to the goal."""
        return None if self.goal_view is None else self._true_en(views.centre(self.goal_view))

    @property
    def goal_benchmark_en(self) -> Array | None:
        """The same in benchmark metres, which go with `angle`."""
        goal = self.goal_view
        return None if goal is None else views.offset_en(views.centre(self.start_view), views.centre(goal))

    def _true_en(self, point: Array) -> Array:
        return LocalFrame(*views.centre(self.start_view)).to_en(*point)


def read_episodes(path: Path | str) -> list[Episode]:
    try:
        episodes = TypeAdapter(list[Episode]).validate_json(read_text(Path(path)))
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        where = f", record {int(place[0]) + 1}" if place else " is not a JSON list of AVDN records"
        raise InputError(f"{path}{where}: {explain(error, skip=1)}") from error
    if not episodes:
        raise InputError(f"{path} holds no episodes")
    return episodes


def is_held_out(map_name: str) -> bool:
    """Whether training leaves this map out, as it does one in four."""
    return zlib.crc32(map_name.encode()) % 4 == 0
