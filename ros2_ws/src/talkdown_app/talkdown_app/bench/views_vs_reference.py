"""Views of the ANDH simulator, against AVDN's method: a whole map in memory, resized, then warped."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tifffile

from talkdown.arrays import Array, Image
from talkdown.errors import FlightFault
from talkdown_app.bench.frames import town_frame
from talkdown_app.bench.race import Side, Step, race, timed
from talkdown_app.bench.result import Match, Options, Result
from talkdown_sim.andh import views
from talkdown_sim.andh.maps import VIEW_PX, Map, warp
from talkdown_sim.start import open_scene

# The sizes and counts are about those of AVDN's own maps and flights.
_MAPS, _FLIGHTS, _VIEWS = 20, 4, 5
_SHAPES_PX = (2650, 2860), (3220, 4760)
_STRETCHES = 0.9997, 1.0004
_SIDES_M = 55, 220
_DEGREES_PER_PX = 3e-6
_MOST_LEVELS = 8
"""OpenCV 4 rounds each position to 1/32 of a pixel."""


class Survey(NamedTuple):
    """A map, whose north-west corner is at latitude and longitude 0, and the views that are taken of it."""

    path: Path
    lng_ratio: float
    views: Sequence[Array]


def measure(options: Options) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        try:
            surveys = list(_write_maps(Path(folder), options.rounds(_MAPS)))
        except OSError as error:
            raise FlightFault(f"cannot write 650 MB of maps in {folder}: {error}") from error
        sides = {"AVDN's method, a map": reference_views, "Talkdown, a map": our_views}
        theirs, ours = race(*(Side(name, partial(_viewing, see, surveys), len(surveys)) for name, see in sides.items()))
    levels = max(cv2.norm(*pair, cv2.NORM_INF) for pair in zip(theirs.outputs, ours.outputs, strict=True))
    match = Match("worst pixel, in levels of 255", levels, _MOST_LEVELS)
    return Result([theirs, ours], sum(theirs.seconds) / sum(ours.seconds), [match])


def reference_views(survey: Survey) -> list[Image]:
    pixels = np.asarray(cv2.imread(str(survey.path)))
    size = int(pixels.shape[1] * survey.lng_ratio / _DEGREES_PER_PX), len(pixels)
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    corners_px = [np.rint(view[:, ::-1] * [1, -1] / _DEGREES_PER_PX) for view in survey.views]
    return [warp(pixels, corners, VIEW_PX, cv2.INTER_LINEAR)[..., ::-1] for corners in corners_px]


def our_views(survey: Survey) -> list[Image]:
    chart = Map(survey.path, 0, 0, _DEGREES_PER_PX, survey.lng_ratio)
    return [chart.render(view) for view in survey.views]


@contextmanager
def _viewing(see: Callable[[Survey], list[Image]], surveys: Sequence[Survey]) -> Iterator[Step]:
    yield lambda index: timed(lambda: np.vstack(see(surveys[index % len(surveys)])))


def _write_maps(folder: Path, count: int) -> Iterator[Survey]:
    """The built-in town, mirrored outwards, in uncompressed TIFFs."""
    rng = np.random.default_rng(0)
    with open_scene(None) as town:
        for index in range(count):
            tile, path = town_frame(town, index).image, folder / f"{index}.tif"
            height, width = rng.integers(*_SHAPES_PX).tolist()
            pixels = cv2.copyMakeBorder(tile, 0, height - tile.shape[0], 0, width - tile.shape[1], cv2.BORDER_REFLECT)
            tifffile.imwrite(path, pixels, rowsperstrip=1)
            starts = rng.uniform(0.15, 0.85, (_FLIGHTS, 2)) * [-height, width] * _DEGREES_PER_PX
            seen = [view for start in starts for view in _flight(start, rng)]
            yield Survey(path, _DEGREES_PER_PX * rng.uniform(*_STRETCHES), seen)


def _flight(centre: Array, rng: np.random.Generator) -> Iterator[Array]:
    for _ in range(_VIEWS):
        view = views.square(centre, rng.uniform(*_SIDES_M), rng.uniform(0, 360))
        yield view
        centre = views.centre(view[:2])
