"""The same flight over the town and over a scene of 100 times its area, stored in tiles and in strips."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from talkdown.frames import apart_m
from talkdown_app.bench.flights import DECISIONS, growth, searching
from talkdown_app.bench.race import Side, Timing, race
from talkdown_app.bench.result import Match, Options, Result
from talkdown_sim.town import builtin_town

_BLOCK_PX = 256
_LAYOUTS: dict[str, dict[str, Any]] = {
    "tiles": {"tiled": True, "blockxsize": _BLOCK_PX, "blockysize": _BLOCK_PX},
    "strips": {"tiled": False, "blockysize": 16},
}


def measure(options: Options) -> Result:
    timings, ratios, error_m = [], [], 0.0
    for layout, blocks in _LAYOUTS.items():
        with tempfile.TemporaryDirectory(prefix="talkdown-") as folder:
            sides = []
            for name, towns_across in ("town", 1), ("100 times its area", 10):
                _write_scene(path := Path(folder, f"{towns_across}.tif"), towns_across, blocks)
                flight = partial(searching, options.bundle, path)
                sides.append(Side(f"{name}, in {layout}", flight, options.rounds(DECISIONS)))
            small, large = race(*sides)
        ratios.append(growth(small, large))
        for side in small, large:
            timings += [side, Timing("  its simulated camera", [look.camera_s for look in side.outputs])]
        for (_, one), (_, other) in zip(small.outputs, large.outputs, strict=True):
            error_m = max(error_m, apart_m(one, other))
    return Result(timings, max(ratios), [Match("place of each look, m", error_m, tolerance=1)])


def _write_scene(path: Path, towns_across: int, blocks: dict[str, Any]) -> None:
    """The town in the middle. Blocks that no view touches are left out, or the file would take a minute to write."""
    with rasterio.open(builtin_town()) as town:
        side_px = towns_across * town.width
        margin_px = (side_px - town.width) // 2 // _BLOCK_PX * _BLOCK_PX  # JPEG then keeps the same pixels.
        profile = {
            "driver": "GTiff", "width": side_px, "height": side_px, "count": 3, "dtype": "uint8", "crs": town.crs,
            "transform": town.window_transform(Window(-margin_px, -margin_px, side_px, side_px)),
            "compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 88, "sparse_ok": True,
        }  # fmt: skip
        left, width = (margin_px, town.width) if blocks["tiled"] else (0, side_px)
        columns = (np.arange(left, left + width) - margin_px) % town.width
        with rasterio.Env(GDAL_CACHEMAX=64 << 20), rasterio.open(path, "w", **profile, **blocks) as scene:
            for top in range(0, town.height, _BLOCK_PX):
                rows = town.read(window=Window(0, top, town.width, min(_BLOCK_PX, town.height - top)))
                scene.write(rows.take(columns, 2), window=Window(left, margin_px + top, width, rows.shape[1]))
