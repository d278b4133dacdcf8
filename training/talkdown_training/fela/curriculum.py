"""Where training missions come from, and in what shares."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from talkdown.arrays import Array
from talkdown.dialog.cues import Kind, find_directions
from talkdown.errors import InputError
from talkdown.frames import unit_en
from talkdown.inference.bundle import Bundle
from talkdown.inputs import explain, read_json
from talkdown_training.avdn import is_held_out, read_episodes
from talkdown_training.fela.views import View, Views, views_of
from talkdown_training.missions.atlas import Atlas
from talkdown_training.missions.brief import Brief, Start
from talkdown_training.missions.dice import Dice
from talkdown_training.missions.generator import generate
from talkdown_training.missions.written import written_missions, written_records
from talkdown_training.sites import Site

_AVDN_SHARE, _REAL_SHARE = 0.05, 0.5
_WRITTEN_SHARES = (0.15, 0.45)
"""At the start and at the end. They are few, so they wait until generated missions have taught the basics."""
_AVDN_SAY = str.maketrans("", "", "[]{}<>")


@dataclass(frozen=True)
class Direction:
    """A real instruction with no imagery: all that it can teach is which way to go."""

    say: str
    heading_deg: float
    goal_en: Array


class _Round(BaseModel):
    instruction: str


class _Dialog(BaseModel):
    map_name: str
    rounds: list[_Round] = Field(min_length=1)


def avdn_directions(folder: Path) -> list[Direction]:
    """Episodes give true goals. An opening gives only its words, so it counts if all its directions agree."""
    directions = [
        Direction(episode.instruction, episode.angle, goal_en)
        for path in sorted(folder.glob("annotations/*.json"))
        for episode in read_episodes(path)
        if (goal_en := episode.goal_benchmark_en) is not None
        and 30 < np.hypot(*goal_en) < 450
        and not is_held_out(episode.map_name)
    ]
    rng = np.random.default_rng(0)
    for dialog in _read_dialogs(folder / "dialogs.json"):
        say = dialog.rounds[0].instruction
        stated = {(cue.kind, cue.degrees) for cue in find_directions(say) if cue.kind is not Kind.BODY}
        if len(stated) == 1 and not is_held_out(dialog.map_name):
            directions.append(Direction(say, 0, unit_en(rng.normal(stated.pop()[1], 12)) * rng.uniform(70, 260)))
    if not directions:
        raise InputError(f"{folder} has no annotations/*.json or dialogs.json of AVDN's that give a direction")
    return directions


def _read_dialogs(path: Path) -> list[_Dialog]:
    """AVDN's own download has no such file."""
    try:
        return TypeAdapter(list[_Dialog]).validate_python(read_json(path)) if path.exists() else []
    except ValidationError as error:
        raise InputError(f"{path} is not a list of AVDN dialogs: {explain(error)}") from error


class Curriculum:
    def __init__(self, sites: list[Site], bundle: Bundle, cache: Path, directions: list[Direction]) -> None:
        self._directions = directions
        self._written: list[tuple[Brief, Views]] = []
        self._grounds: dict[bool, list[tuple[Atlas, Views]]] = {True: [], False: []}
        records = written_records()
        for site in sites:
            briefs = written_missions(site, records)
            views = views_of(site, bundle, list({id(brief.start): brief.start for brief in briefs}.values()), cache)
            self._written += [(brief, views) for brief in briefs for _ in range(2 if brief.kind == "ordinal" else 1)]
            self._grounds[site.generated].append((Atlas(site), views))

    def draw(self, dice: Dice, progress: float) -> tuple[Brief, Views, View]:
        if self._written and dice.chance(np.interp(progress, [0.2, 0.8], _WRITTEN_SHARES)):
            brief, views = dice.choice(self._written)
            return brief, views, views.nearest(brief.start.position_en, brief.start.height_m)
        while True:
            atlas, views = dice.choice(self._grounds[not (self._grounds[False] and dice.chance(_REAL_SHARE))])
            if self._directions and dice.chance(_AVDN_SHARE):
                direction = dice.choice(self._directions)
                start = Start(
                    np.zeros(2), direction.heading_deg, min(dice.uniform(40, 120), np.hypot(*direction.goal_en) / 1.5)
                )
                goal = shapely.Point(direction.goal_en).buffer(10, quad_segs=2)
                return Brief("avdn", start, direction.say.translate(_AVDN_SAY), "", goal), views, views.blank(start)
            view = dice.choice(views.all)
            # Most stored views are for searching, from higher up than most missions start.
            if (view.start.height_m < 119 or dice.chance(0.2)) and (generated := generate(atlas, view.start, dice)):
                return generated, views, view
