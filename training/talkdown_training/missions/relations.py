"""True statements about where a goal lies among its neighbours, with the other regions that each also holds of."""

from dataclasses import dataclass

import numpy as np
import shapely

from talkdown.arrays import Array
from talkdown.frames import bearing_deg, turn_deg
from talkdown.perception.boxes import distance_outside
from talkdown_training.missions import lexicon
from talkdown_training.missions.atlas import Atlas
from talkdown_training.missions.bearings import compass_point, say_distance
from talkdown_training.missions.dice import Dice

_BESIDE = (
    "next to @|beside @|by @|right next to @|near @|alongside @|close to @|adjacent to @|just by @|at the edge of @"
    "|next door to @|bordering @|touching @|up against @|at the (corner|end) of @|backing onto @"
    "|with @ (next to|beside) it"
)
_WORDS = {
    "beside": _BESIDE,
    "beyond": "(just|) (past|beyond|behind|after) @|on the (far|other) side of @|at the back of @",
    "before": "(just|) (before|short of|in front of) @|on the near side of @|this side of @|with @ (behind|beyond) it",
    "across": "across the (road|street|lane) from @|opposite @|facing @|over the (road|street) from @|across from @",
    "inside": "in @|in the middle of @|inside @|on @|in a corner of @|surrounded by @",
    "compass": "(just||directly|a little) <from_next_reference:#> of @|on the <from_next_reference:#> (side|edge) of @"
    "|to the <from_next_reference:#> of @|at the <from_next_reference:#> (end|corner) of @",
    "flanked": "with @ (on its <to_last_reference:#> side|to its <to_last_reference:#>"
    "|just <to_last_reference:#> of it)",
}
_BY_LINE = "(by|next to|beside|on|along|right on|alongside|facing|at the edge of|fronting|just off|on the side of) @"


@dataclass(frozen=True)
class Relation:
    words: str
    holds: Array
    """A mask over the rivals that were asked about."""


class Relator:
    def __init__(self, atlas: Atlas, dice: Dice, start_en: Array) -> None:
        self.atlas, self.dice, self.start_en = atlas, dice, start_en

    def reference(self, index: int) -> tuple[str, Array]:
        description = self.atlas.describe(index, self.dice, 0.6)
        return f"{{{index}:{self.dice.say('the|the|the|a|that')} {description.words}}}", description.fits

    def line(self, kind: str) -> str:
        return f"{{the {self.dice.say(lexicon.LINE_NOUNS[kind])}}}"

    def relate(self, goal: int, rivals: Array) -> Relation | None:
        kinds = ["beside", "beyond", "before", "across", "inside", "compass", "flanked", "between", "line"]
        for kind in self.dice.choices(kinds, weights=[8, 3, 1.2, 3, 1, 3.5, 1.2, 2, 3.5], k=4):
            if kind == "between":
                relation = self._between(goal, rivals)
            elif kind == "line":
                relation = self._by_line(goal, rivals)
            else:
                relation = self._to_landmark(kind, goal, rivals)
            if relation:
                return relation
        return None

    def _gaps(self, goals: Array, others: Array) -> Array:
        goal_boxes, other_boxes = self.atlas.boxes[goals, None], self.atlas.boxes[None, others]
        gaps = np.minimum(
            distance_outside(other_boxes, goal_boxes) - goal_boxes[..., 3] / 2,
            distance_outside(goal_boxes, other_boxes) - other_boxes[..., 3] / 2,
        )
        return np.where(goals[:, None] == others, np.inf, gaps)

    def _neighbours(self, goal: int) -> Array:
        return np.flatnonzero(np.abs(self.atlas.centres - self.atlas.centres[goal]).max(1) < 75)

    def _test(self, kind: str, goals: Array, others: Array, slack: float, stated_deg: float | None = None) -> Array:
        """(goals, others). A listener applies a relation with more `slack` than the speaker did."""
        centres = self.atlas.centres
        gaps, bearings = self._gaps(goals, others), bearing_deg(centres[goals, None] - centres[others])
        within = distance_outside(self.atlas.boxes[None, others], centres[goals, None]) == 0
        if kind == "inside":
            return within & (self.atlas.areas[others] > 3 * self.atlas.areas[goals, None])
        if kind in ("beside", "across"):
            return (gaps < (8 if kind == "beside" else 22) * slack) & (~within | (slack > 1))
        if kind in ("beyond", "before"):
            onward = bearing_deg(centres[others] - self.start_en) + 180 * (kind == "before")
            return (gaps < 22 * slack) & (np.abs(turn_deg(onward, bearings)) < 32 * slack) & ~within
        aimed = True if stated_deg is None else np.abs(turn_deg(stated_deg, bearings)) < 32 * slack
        return (gaps < 20 * slack) & aimed & (~within | (slack > 1))

    def _to_landmark(self, kind: str, goal: int, rivals: Array) -> Relation | None:
        atlas, others = self.atlas, self._neighbours(goal)
        pick = self.dice.index(self._test(kind, np.array([goal]), others, 1)[0] * atlas.salience[others] ** 1.5)
        if pick is None:
            return None
        other = others[pick]
        link = shapely.LineString(atlas.centres[[goal, other]])
        if kind == "across" and not any(
            atlas.lines[k].intersects(link) for k in ("road", "highway") if k in atlas.lines
        ):
            return None
        stated_deg = round(float(bearing_deg(atlas.centres[goal] - atlas.centres[other])) / 45) * 45
        name, fits = self.reference(other)
        words = self.dice.say(_WORDS[kind]).replace(
            "#", compass_point(stated_deg + 180 * (kind == "flanked"), self.dice)
        )
        if kind == "compass" and words.startswith("<") and self.dice.chance(0.3):
            words = f"{say_distance(link.length, self.dice, 'nothing')} {words}"
        return Relation(
            words.replace("@", name), np.asarray(self._test(kind, rivals, np.flatnonzero(fits), 1.9, stated_deg).any(1))
        )

    def _between(self, goal: int, rivals: Array) -> Relation | None:
        atlas, others = self.atlas, self._neighbours(goal)
        weights = (self._gaps(np.array([goal]), others)[0] < 14) * atlas.salience[others] ** 1.5
        bearings = bearing_deg(atlas.centres[others] - atlas.centres[goal])
        first = self.dice.index(weights)
        second = (
            None if first is None else self.dice.index(weights * (np.abs(turn_deg(bearings[first], bearings)) > 135))
        )
        if first is None or second is None:
            return None
        (one, one_fits), (two, two_fits) = self.reference(others[first]), self.reference(others[second])
        near = [(self._gaps(rivals, np.flatnonzero(fits)) < 25).any(1) for fits in (one_fits, two_fits)]
        words = self.dice.say("between|in between|sandwiched between|wedged between|halfway between|tucked between")
        return Relation(f"{words} {one} and {two}", np.asarray(near[0] & near[1]))

    def _by_line(self, goal: int, rivals: Array) -> Relation | None:
        atlas = self.atlas
        gaps = {kind: np.hypot(*way.T) - atlas.boxes[:, 3] / 2 for kind, way in atlas.to_line.items()}
        near = [kind for kind in gaps if 2 < gaps[kind][goal] < (10 if "road" in kind else 20)]
        if not near:
            return None
        kind = near[-1]
        # Any sort of road may be called "the road".
        alike = [other for other in gaps if other == kind or {kind, other} <= {"road", "highway", "dirt-road"}]
        holds = np.min([gaps[other][rivals] for other in alike], 0) < 35
        if self.dice.chance(0.7):
            return Relation(self.dice.say(_BY_LINE).replace("@", self.line(kind)), holds)
        point = compass_point(float(bearing_deg(-atlas.to_line[kind][goal])), self.dice)
        words = self.dice.say("on the <from_next_reference:#> side of @|just <from_next_reference:#> of @")
        return Relation(words.replace("#", point).replace("@", self.line(kind)), holds)

    def way(self, goal: int) -> tuple[str, str] | None:
        """Something to pass, cross or follow on the way, as a phrase and as a command."""
        atlas, dice = self.atlas, self.dice
        route = shapely.LineString([self.start_en, atlas.centres[goal]])
        points = shapely.line_interpolate_point(route, [0.3, 0.5, 0.7, 0.95], normalized=True)
        options = []
        for kind, line in atlas.lines.items():
            if kind != "road" or dice.chance(0.3):
                if shapely.dwithin(line, points, 28).all():
                    options.append(
                        (self.line(kind), "(along|following|down|up) @", "(follow|stay with|run along|track) @")
                    )
                elif line.intersects(route):
                    options.append((self.line(kind), "(across|over|beyond|on the far side of) @", "(cross|go over) @"))
        offset = atlas.centres[goal] - self.start_en
        along = (atlas.centres - self.start_en) @ offset / route.length**2
        off_route = distance_outside(atlas.boxes, self.start_en + along[:, None] * offset)
        passed = dice.index(((along > 0.2) & (along < 0.85) & (off_route < 14)) * atlas.salience**2)
        if passed is not None:
            phrases = "(past|over|beyond|passing|well past|across|after) @", "(pass|go past|fly over|cross|pass over) @"
            options += [(self.reference(passed)[0], *phrases)] * max(1, len(options))
        if not options:
            return None
        name, phrase, order = dice.choice(options)
        return dice.say(phrase).replace("@", name), dice.say(order).replace("@", name)
