"""AVDN's annotation files: one episode for each round of a dialog."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Annotated

import numpy as np
import shapely
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown.inputs import Latitude, Longitude, explain, in_any_case, read_json
from talkdown_sim.andh import views
from talkdown_sim.andh.maps import Map, check_map
from talkdown_sim.andh.motion import MAX_FULL_MOVES, MAX_MOVES, Flight

_Point = tuple[Latitude, Longitude]
_View = tuple[_Point, _Point, _Point, _Point]
_POINTS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_MARKER = re.compile(r"\[(ins|que|sep)\]", re.IGNORECASE)
_Dialog = Annotated[str, AfterValidator(lambda text: _MARKER.sub(lambda marker: marker[0].upper(), text))]
_MOST_STRETCH = 10


class Episode(BaseModel):
    """The fields are the file's own. `talkdown_sim.andh.views` explains views and benchmark metres."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    map_name: str
    route_index: str
    instructions: _Dialog
    pre_dialogs: tuple[_Dialog, ...] = ()
    gps_botm_left: _Point
    gps_top_right: _Point
    lat_ratio: float = Field(gt=0)
    lng_ratio: float = Field(gt=0)
    angle: float
    """The start heading in the benchmark's stretched plane, which is how its authors saw the map."""
    gt_path_corners: tuple[_View, ...] = Field(min_length=1)
    last_round_idx: int | None = None
    whole_dialog: bool = False
    """Not of the file: whether `whole_dialogs` made it an episode of ANDH-Full."""

    @field_validator("gt_path_corners")
    @classmethod
    def _check_ends(cls, path: tuple[_View, ...]) -> tuple[_View, ...]:
        if not shapely.is_valid(shapely.polygons([path[0], path[-1]])).all():
            raise ValueError("the first and last views must be four corners in order round a square")
        return path

    @model_validator(mode="after")
    def _check_pixels(self) -> "Episode":
        if not 1 / _MOST_STRETCH <= self.lng_ratio / self.lat_ratio <= _MOST_STRETCH:
            raise ValueError(f"lat_ratio and lng_ratio differ by more than {_MOST_STRETCH} times")
        return self

    @property
    def id(self) -> str:
        return f"{self.map_name}__{self.route_index}"

    @property
    def map_file(self) -> str:
        return f"{self.map_name}.tif"

    @property
    def instruction(self) -> str:
        """The commander's words, without the drone's questions."""
        return " ".join(part.split("[INS]", 1)[-1].strip() for part in self.instructions.split("[SEP]"))

    @property
    def dialog(self) -> str:
        """All that has been said, with its markers but the first, so that it begins as an operator's words do."""
        return " ".join([*self.pre_dialogs, self.instructions]).strip().removeprefix("[INS]").strip()

    @property
    def start_view(self) -> Array:
        return np.array(self.gt_path_corners[0])

    @property
    def goal_view(self) -> Array | None:
        return np.array(self.gt_path_corners[-1]) if len(self.gt_path_corners) > 1 else None

    @property
    def goal_benchmark_en(self) -> Array | None:
        """Benchmark metres east and north from the start to the goal, which go with `angle`."""
        goal = self.goal_view
        return None if goal is None else views.offset_en(views.centre(self.start_view), views.centre(goal))

    def open_map(self, folder: Path) -> Map:
        north, west = self.gps_top_right[0], self.gps_botm_left[1]
        return _open_map(folder / self.map_file, north, west, self.lat_ratio, self.lng_ratio)

    def begin(self) -> Flight:
        moves = MAX_FULL_MOVES if self.whole_dialog else MAX_MOVES
        return Flight(self.start_view, self.angle, np.array(self.gps_botm_left), np.array(self.gps_top_right), moves)


@lru_cache(maxsize=24)
def _open_map(path: Path, north: float, west: float, lat_ratio: float, lng_ratio: float) -> Map:
    """A step of training flies over several maps at once. A compressed one takes about 35 MB."""
    return Map(in_any_case(path), north, west, lat_ratio, lng_ratio)


def check_maps(episodes: Iterable[Episode], folder: Path) -> list[Path]:
    """Their files. Raises InputError unless each can be read."""
    paths = [in_any_case(folder / name) for name in dict.fromkeys(episode.map_file for episode in episodes)]
    for path in paths:
        check_map(path)
    return paths


def split_path(folder: Path, split: str) -> Path:
    return folder / "annotations" / f"{split}_data.json"


def maps_folder(folder: Path) -> Path:
    return folder / "train_images"


def read_episodes(path: Path | str) -> list[Episode]:
    try:
        episodes = TypeAdapter(list[Episode]).validate_python(read_json(Path(path)))
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        where = f", record {int(place[0]) + 1}" if place else " is not a JSON list of AVDN records"
        raise InputError(f"{path}{where}: {explain(error, skip=1)}") from error
    if not episodes:
        raise InputError(f"{path} holds no episodes")
    return episodes


def whole_dialogs(episodes: Iterable[Episode]) -> list[Episode]:
    """ANDH-Full's episodes: each dialog as one flight, under the id of its first round."""
    dialogs: dict[tuple[str, str], dict[str, Episode]] = defaultdict(dict)
    for episode in episodes:
        dialog, _, number = episode.route_index.rpartition("_")
        dialogs[episode.map_name, dialog or number][number if dialog else "1"] = episode
    return [_joined(rounds) for rounds in dialogs.values()]


def _joined(rounds: dict[str, Episode]) -> Episode:
    some = next(iter(rounds.values()))
    if some.instructions.count("[INS]") > 1 and len(rounds) == 1:  # A file of ANDH-Full has joined them already.
        return some.model_copy(update={"whole_dialog": True})
    numbers = range(1, max(some.last_round_idx or 0, len(rounds)) + 1)
    if missing := next((number for number in numbers if str(number) not in rounds), None):
        raise InputError(f"ANDH-Full needs whole dialogs, and that of episode {some.id} lacks round {missing}")
    first, *later = (rounds[str(number)] for number in numbers)
    # A round's clock directions are from its own start, so the reference code says which way that faced.
    said = [f"[SEP] facing {_POINTS[round(each.angle / 45) % 8]} {each.instructions.strip()}" for each in later]
    path = [view for each in (first, *later) for view in each.gt_path_corners]
    return first.model_copy(
        update={
            "instructions": " ".join([first.instructions, *said]),
            "gt_path_corners": tuple(path[:1] if (later or [first])[-1].goal_view is None else path),
            "whole_dialog": True,
        }
    )


def is_held_out(map_name: str) -> bool:
    """Whether training leaves this map out, as it does one in four."""
    return zlib.crc32(map_name.encode()) % 4 == 0
