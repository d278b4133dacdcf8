"""Missions in free wording, each written for one view of a site.

`written.jsonl` holds them in the mission format, with their words marked as in `brief`. They are model-labelled.
"""

import json
from importlib.resources import files
from typing import Any

import numpy as np
import shapely

from talkdown_training.missions.brief import Brief, Start
from talkdown_training.sites import Site


def written_records() -> list[dict[str, Any]]:
    lines = (files("talkdown_training.missions") / "written.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def written_missions(site: Site, records: list[dict[str, Any]], *, anywhere: bool = False) -> list[Brief]:
    """Those whose goal lies on the site and, unless they may start `anywhere`, their start."""
    briefs = []
    starts: dict[tuple[float, ...], Start] = {}
    for record in records:
        if record["scene"] != site.path.name:
            continue
        pose = record["start"]
        start = Start(site.frame.to_en(pose["lat"], pose["lon"]), pose["heading_deg"], pose["height_m"])
        start = starts.setdefault(tuple(pose.values()), start)
        goal = None
        if record["goal"]:
            lon, lat = np.array(record["goal"]["coordinates"][0]).T
            goal = shapely.Polygon(site.frame.to_en(lat, lon))
        centre = start.position_en if goal is None else np.array(goal.centroid.coords[0])
        if site.shows(centre) and (anywhere or site.shows(start.position_en)):
            briefs.append(Brief(record["kind"], start, record["say"], record["answer"], goal))
    return briefs
