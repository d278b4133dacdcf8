"""A small scene with three roofs, and `talkdown fly` as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import rasterio

from talkdown.frames import LocalFrame, Pose

HOME = LocalFrame(-33.9, 151.2)
START = Pose(HOME.lat, HOME.lon, 60.0, 0.0)
BLUE_EN, WEST_RED_EN, EAST_RED_EN = (30, 40), (-20, -30), (20, -30)
TALKDOWN = [sys.executable, "-c", "import sys; from talkdown_app.main import main; sys.exit(main())"]


def write_scene(folder):
    """400 m square round HOME, a metre a pixel."""
    image = np.full((400, 400, 3), (90, 130, 80), np.uint8)
    for (east, north), colour in [(BLUE_EN, (0, 0, 255)), (WEST_RED_EN, (255, 0, 0)), (EAST_RED_EN, (255, 0, 0))]:
        image[195 - north : 205 - north, 195 + east : 205 + east] = colour
    path = folder / "trois toits: é #1.tif"
    place = {
        "crs": f"+proj=aeqd +lat_0={HOME.lat} +lon_0={HOME.lon}",
        "transform": rasterio.Affine(1, 0, -200, 0, -1, 200),
    }
    with rasterio.open(path, "w", driver="GTiff", width=400, height=400, count=3, dtype="uint8", **place) as raster:
        raster.write(image.transpose(2, 0, 1))
    return path


def miss_m(report, en):
    """How far from a point, in metres east and north of HOME, a flight ended."""
    return float(np.hypot(*(HOME.to_en(report["lat"], report["lon"]) - en)))


def environment(fakes=True):
    support = Path(__file__).parent
    path = os.pathsep.join(filter(None, [str(support / "site"), str(support), os.environ.get("PYTHONPATH")]))
    return os.environ | {"PYTHONPATH": path, "TALKDOWN_TEST_FAKES": "1" if fakes else ""}


def start_fly(*args, fakes=True, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*TALKDOWN, "fly", *map(str, args)], env=environment(fakes), text=True, **pipes | options)


def finish_fly(process, typed=None):
    """Returns the exit status, the report or the plain output, and the standard error."""
    try:
        out, err = process.communicate(typed, timeout=240)
    finally:
        process.kill()
    return process.returncode, json.loads(out) if out.startswith("{") else out, err


def fly(*args, typed=None, fakes=True):
    return finish_fly(start_fly(*args, "--json", fakes=fakes), typed)
