"""DOTA's label files (Xia et al., 2018): one for each image, with a quadrilateral on each line."""

import logging
import re
from pathlib import Path

import numpy as np
import shapely

from talkdown.errors import InputError
from talkdown.inputs import read_text
from talkdown_training.detector.examples import Example
from talkdown_training.survey.scale import MAX_GSD_M, MIN_GSD_M

_HEADER = re.compile(r"\s*([a-z][a-z ]*):\s*(.*?)\s*", re.IGNORECASE)
_MAX_COORDINATE_PX = 1e6
_log = logging.getLogger(__name__)


def read_dota(folder: Path, images: list[Path]) -> list[Example]:
    """An image with no label file is left out, since what it shows is not known to be background."""
    files = {path.stem.casefold(): path for path in folder.glob("*.[tT][xX][tT]")}
    examples = [_read(files[image.stem.casefold()], image) for image in images if image.stem.casefold() in files]
    if unpaired := len(images) + len(files) - 2 * len(examples):
        _log.warning("%s: skipped %d images without labels, or labels without an image", folder.parent, unpaired)
    return examples


def _read(path: Path, image: Path) -> Example:
    gsd_m, points, kinds, difficult = None, [], [], []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            if header := _HEADER.fullmatch(line):
                if header[1].lower() == "gsd" and header[2].lower() not in ("", "null", "none"):
                    gsd_m = float(header[2])
            elif words := line.split():
                kind, level = words[8:] if len(words) != 9 else (words[8], "0")
                points.append([float(word) for word in words[:8]])
                if not all(abs(value) < _MAX_COORDINATE_PX for value in points[-1]):
                    raise ValueError
                kinds.append(kind.lower())
                difficult.append(int(level) > 0)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: expected 'x1 y1 x2 y2 x3 y3 x4 y4 class difficult'") from error
    if gsd_m is not None and not MIN_GSD_M <= gsd_m <= MAX_GSD_M:
        _log.warning("%s: ignored gsd:%g, which is not %g to %g m", path, gsd_m, MIN_GSD_M, MAX_GSD_M)
        gsd_m = None
    corners = np.array(points, np.float32).reshape(-1, 4, 2)
    solid = shapely.area(shapely.convex_hull(shapely.polygons(corners))) > 0
    if not solid.all():
        _log.warning("%s: skipped %d boxes of no area", path, (~solid).sum())
    return Example(image, corners[solid], np.array(kinds, str)[solid], np.array(difficult, bool)[solid], gsd_m)
