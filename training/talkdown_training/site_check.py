"""Missions on a part of a user's site that training leaves out: the check of whether adapting to it helped."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from talkdown.errors import InputError
from talkdown.geojson import to_lon_lat
from talkdown.outputs import replacing
from talkdown_training.labels import held_out_path, read_held_out
from talkdown_training.missions.atlas import Atlas
from talkdown_training.missions.brief import Start
from talkdown_training.missions.dice import Dice
from talkdown_training.missions.generator import generate
from talkdown_training.missions.sets import mission_record
from talkdown_training.sites import Site, load_site

_KINDS = ("appearance", "ground", "relation", "ordinal", "far", "metric", "ambiguous")
"""Not `absent`: a site's labels are too incomplete to prove that a thing is not there."""
_HELD_OUT_SHARE = 1 / 3
_TRIES_A_MISSION = 60


def site_missions(scene: Path, labels: Path | None, side: str | None, count: int) -> list[dict[str, Any]]:
    """Each starts and ends on held-out ground. If the scene has none yet, the third on that `side` becomes so."""
    is_new = not held_out_path(scene).exists()
    if side and not is_new:
        raise InputError(f"{held_out_path(scene)} already says what is held out: delete it, or leave out --hold-out")
    site = load_site(scene, "validation", labels=labels)
    labelled = shapely.GeometryCollection([region.outline for region in site.regions]).envelope
    ground = _strip(labelled, side or "east") if is_new else read_held_out(scene, site.frame)
    west, south, east, north = (ground & labelled).bounds
    atlas, dice = Atlas(site), Dice(0)
    missions: list[dict[str, Any]] = []
    for kind in itertools.islice(itertools.cycle(_KINDS), count * _TRIES_A_MISSION * ground.intersects(labelled)):
        position = np.array([dice.uniform(west, east), dice.uniform(south, north)])
        if shapely.contains_xy(ground, *position) and site.shows(position):
            brief = generate(atlas, Start(position, dice.randrange(360), dice.randrange(60, 121, 10)), dice, kind)
            if brief and ground.contains(brief.goal):
                missions.append(mission_record(f"{scene.stem}-{len(missions):03d}", brief, site))
        if len(missions) == count:
            if is_new:
                _write_held_out(site, ground)
            return missions
    raise InputError(f"the held-out ground of {scene} has too few labelled landmarks: it gave {len(missions)} missions")


def _strip(labelled: shapely.Polygon, side: str) -> shapely.Polygon:
    west, south, east, north = labelled.bounds
    width, height = _HELD_OUT_SHARE * (east - west), _HELD_OUT_SHARE * (north - south)
    strips = {
        "east": (east - width, south, east, north),
        "west": (west, south, west + width, north),
        "north": (west, north - height, east, north),
        "south": (west, south, east, south + height),
    }
    return shapely.box(*strips[side])


def _write_held_out(site: Site, ground: shapely.Polygon) -> None:
    outline = to_lon_lat(ground, site.frame)
    feature = {"type": "Feature", "properties": {}, "geometry": shapely.geometry.mapping(outline)}
    with replacing(held_out_path(site.path)) as draft:
        draft.write_text(
            json.dumps({"type": "FeatureCollection", "talkdown_version": 1, "features": [feature]}), "utf-8"
        )
