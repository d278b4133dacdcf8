"""Where a town's three files lie. The built-in one is kept in the user's cache."""

from functools import cache, partial
from pathlib import Path

from platformdirs import user_cache_path

from talkdown.errors import InputError
from talkdown.frames import Pose
from talkdown.outputs import cached, make_folder, replacing

GENERATOR_VERSION = 2
"""Raise it whenever a seed generates something new, so that cached towns are made again."""
BUILTIN_SIZE_M = 1140.0
MIN_SIZE_M, MAX_SIZE_M = 100.0, 3000.0

DEFAULT_START = Pose(lat=47.397652, lon=8.546071, height_m=60.0, heading_deg=216.0)
"""In the centre of `builtin_town(0)`, with its long blue hall at two o'clock."""

REGIONS, ROADS = ".regions.geojson", ".roads.geojson"
_SUFFIXES = (REGIONS, ROADS, ".tif")


def write_town(seed: int, folder: Path | str, size_m: float = 500.0) -> Path:
    """Returns the path of `town-SEED.tif`. It appears last and whole, so its labels are there once it is."""
    if seed < 0:
        raise InputError(f"a town's seed must be 0 or more, not {seed}")
    if not MIN_SIZE_M <= size_m <= MAX_SIZE_M:
        raise InputError(f"a town must be {MIN_SIZE_M:g} to {MAX_SIZE_M:g} m wide, not {size_m:g}")
    path = _town_path(Path(folder), seed)
    make_folder(path.parent)
    for suffix, content in _draw(seed, size_m).items():
        with replacing(path.with_suffix(suffix)) as draft:
            draft.write_bytes(content)
    return path


def builtin_town(seed: int = 0) -> Path:
    """A town that covers the default fence round `DEFAULT_START`. It is drawn at first use, and again if damaged."""
    path = _town_path(user_cache_path("talkdown") / f"towns-v{GENERATOR_VERSION}", seed)
    contents = cache(partial(_draw, seed, BUILTIN_SIZE_M))

    def write(suffix: str, draft: Path) -> None:
        draft.write_bytes(contents()[suffix])

    for suffix in _SUFFIXES:
        cached(path.with_suffix(suffix), partial(write, suffix))
    return path


def _town_path(folder: Path, seed: int) -> Path:
    return folder / f"town-{seed}.tif"


def _draw(seed: int, size_m: float) -> dict[str, bytes]:
    """The files' contents, by suffix."""
    # Late, since most flights find their town drawn.
    from talkdown_sim.town.encoding import geojson, geotiff
    from talkdown_sim.town.layout import generate

    town = generate(seed, size_m)
    regions = geojson(town.regions, len(town.image), id_prefix=f"town-{seed}-r")
    roads = geojson(town.roads, len(town.image), id_prefix=f"town-{seed}-w")
    return dict(zip(_SUFFIXES, (regions, roads, geotiff(town.image, GENERATOR_VERSION)), strict=True))
