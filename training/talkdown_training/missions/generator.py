"""Missions without limit, from a site's labels. Each instruction fits only its goal, unless it is meant not to."""

import re
from dataclasses import replace

import numpy as np

from talkdown.arrays import Array
from talkdown.frames import bearing_deg, en_from_rf, turn_deg, unit_en
from talkdown.perception.boxes import distance_outside
from talkdown_training.missions import lexicon
from talkdown_training.missions.atlas import Atlas, colour_words
from talkdown_training.missions.bearings import compass_point, say_bearing, say_distance
from talkdown_training.missions.brief import Brief, Start
from talkdown_training.missions.dice import Dice
from talkdown_training.missions.ranks import rank_words
from talkdown_training.missions.relations import Relator
from talkdown_training.missions.sentences import Facts, compose, finish

KINDS = {
    "appearance": 15, "ground": 16, "relation": 17, "ordinal": 18, "far": 14, "chained": 3, "metric": 8,
    "ambiguous": 5, "absent": 6, "revisit": 3,
}  # fmt: skip
"""How often each is drawn."""
_NEAREST_M, _FAR_M = 32.0, (150.0, 300.0)
_TRIES = 15
_RARE_KINDS = (
    "swimming-pool", "tennis", "basketball", "running-track", "football", "baseball", "tank", "boat", "roundabout",
    "cemetery", "solar-panels", "water", "level-crossing", "bridge", "greenhouse",
)  # fmt: skip
_KIND_OF = {"tennis": "court", "basketball": "court", "football": "sports-ground", "baseball": "sports-ground"}


def generate(atlas: Atlas, start: Start, dice: Dice, kind: str | None = None, held_out: bool = False) -> Brief | None:
    """None if the ground about the start offers no such mission. `held_out` words it as training never does."""
    kind = kind or dice.choices(list(KINDS), list(KINDS.values()))[0]
    author = _Author(atlas, start, dice, held_out)
    write = {"absent": author.absent, "chained": author.chained, "revisit": author.revisit}.get(kind, author.landmark)
    return next((brief for _ in range(_TRIES) if (brief := write(kind))), None)


class _Author:
    def __init__(self, atlas: Atlas, start: Start, dice: Dice, held_out: bool) -> None:
        self.atlas, self.start, self.dice, self.held_out = atlas, start, dice, held_out
        self.relator = Relator(atlas, dice, start.position_en)
        self.offsets = atlas.centres - start.position_en
        self.ranges, self.bearings = np.hypot(*self.offsets.T), bearing_deg(self.offsets)
        self.views = np.abs(self.offsets @ en_from_rf(start.heading_deg)).max(1) / start.height_m
        self.in_view = (self.views < 0.97) & (self.ranges > _NEAREST_M)

    def landmark(self, kind: str) -> Brief | None:
        atlas, dice = self.atlas, self.dice
        eligible = self.in_view
        if kind == "far":
            eligible = (self.views > 1.1) & (self.ranges > _FAR_M[0]) & (self.ranges < _FAR_M[1])
        elif kind == "metric" or dice.chance(0.04):
            eligible = (self.ranges > _NEAREST_M) & (self.ranges < max(170, 1.4 * self.start.height_m))
        if kind in ("appearance", "ground"):
            eligible = eligible & ((atlas.kinds == "building") == (kind == "appearance"))
        # Nobody points out a car from 200 m.
        eligible = eligible & (atlas.boxes[:, 2] > self.ranges / 22)
        goal = dice.index(eligible * atlas.salience ** (0.6 if kind in ("relation", "ordinal", "ambiguous") else 1.2))
        if goal is None:
            return None
        description = atlas.describe(goal, dice, {"relation": 0.45, "ambiguous": 0.45, "ordinal": 0.1}.get(kind, 1))
        reach_m = 1.25 * (_FAR_M[1] if kind == "far" else max(self.ranges[goal], self.start.height_m))
        rivals = np.flatnonzero(description.fits & ((self.ranges < reach_m) | (self.views < 1.1)))
        facts = Facts(self._name(description.words))
        if kind in ("far", "metric") or not self.in_view[goal] or dice.chance(0.7 if kind == "ambiguous" else 0.87):
            facts = replace(facts, bearing=(bearing := say_bearing(self.bearings[goal], self.start.heading_deg, dice)))
            rivals = rivals[
                (np.abs(turn_deg(bearing.degrees, self.bearings[rivals])) < bearing.slack_deg) | (rivals == goal)
            ]
        if kind == "metric" or dice.chance(0.5 if kind == "far" else 0.06):
            facts = replace(facts, distance=say_distance(self.ranges[goal], dice))
            rivals = rivals[np.abs(np.log(self.ranges[rivals] / self.ranges[goal] + 1e-9)) < 0.35]
        if dice.chance(0.9 if kind == "far" else 0.08):
            facts = replace(facts, way=self.relator.way(goal))
        if kind == "relation" or dice.chance(0.45 if kind == "far" else 0.15):
            if relation := self.relator.relate(goal, rivals):
                facts, rivals = replace(facts, relation=relation.words), rivals[relation.holds | (rivals == goal)]
            elif kind == "relation":
                return None
        # Parts of the goal, or what it is part of, are no rivals.
        rivals = rivals[(distance_outside(atlas.boxes[goal], atlas.centres[rivals]) > 0) | (rivals == goal)]
        if kind == "ordinal":
            words = rank_words(atlas, goal, rivals, self.start, dice, counting=bool(facts.bearing))
            if not words or len(rivals) > 6 or " with " in description.words:
                return None
            facts = self._ranked(facts, dice.choice(words), description.words, len(rivals))
        elif not (2 <= len(rivals) <= 3 if kind == "ambiguous" else len(rivals) == 1):
            return None
        answer = self._answer(goal, rivals, must_settle=kind == "ambiguous")
        return self._brief(kind, compose(facts, dice, self.held_out), answer, goal) if answer else None

    def chained(self, kind: str) -> Brief | None:
        atlas, dice = self.atlas, self.dice
        via = dice.index((self.ranges > 45) * (self.ranges < 170) * atlas.salience**2)
        if via is None:
            return None
        legs = atlas.centres - atlas.centres[via]
        lengths, turns = np.hypot(*legs.T), turn_deg(self.bearings[via], bearing_deg(legs))
        goal = dice.index((lengths > 35) * (lengths < 110) * (np.abs(np.abs(turns) - 85) < 30) * atlas.salience**1.2)
        if goal is None:
            return None
        description = atlas.describe(goal, dice)
        if np.count_nonzero(description.fits & (lengths < 160) & (np.abs(turn_deg(turns[goal], turns)) < 75)) > 1:
            return None
        turn = dice.say(
            f"{'right' if turns[goal] > 0 else 'left'}|{compass_point(float(bearing_deg(legs[goal])), dice)}"
        )
        first = say_bearing(self.bearings[via], self.start.heading_deg, dice).order
        middle = dice.say(
            "(to|over|as far as|until you reach) @ (, then|and then|. from there|, and there) (turn|go||head)"
        )
        last = dice.say("to|and find|until you see|towards|and stop at")
        middle = middle.replace("@", self.relator.reference(via)[0])
        say = f"{first} {middle} <leg:{turn}> {last} {self._name(description.words)}"
        return self._brief(kind, finish(say, dice), self._answer(goal, np.array([goal])), goal)

    def revisit(self, kind: str) -> Brief | None:
        atlas, dice = self.atlas, self.dice
        goal = dice.index(self.in_view * atlas.salience**0.6)
        if goal is None:
            return None
        description = atlas.describe(goal, dice, 0.3)
        colours = atlas.site.regions[goal].colours
        words = f"{colour_words(colours, dice)} one" if colours and dice.chance(0.4) else description.words
        if dice.chance(0.35):
            came_from = self.offsets[goal] * dice.uniform(1.3, 2.5) + [dice.gauss(0, 6), dice.gauss(0, 6)]
            frame = "(go back to|return to|back to|) G (you|we) (just|) (passed|flew over|went past|overflew|crossed)"
            say = dice.say(frame).replace("G", f"[the {words}]")
            return replace(self._brief(kind, finish(say, dice), "[that one]", goal), came_from_en=came_from)
        other = dice.index(~description.fits * (self.ranges < 150) * atlas.salience)
        visited = self.offsets[[goal] if other is None or dice.chance(0.4) else [goal, other]]
        frame = "(go|fly|head|come|) back to G|return to G|G (again|from before|from earlier|(you|we) were (at|over))"
        say = dice.say(frame).replace("G", f"[the {words}]")
        return replace(self._brief(kind, finish(say, dice), "[the same one]", goal), visited_en=visited)

    def absent(self, kind: str) -> Brief | None:
        atlas, dice = self.atlas, self.dice
        style = dice.random()
        colour = dice.choice(
            ["purple", "yellow", "pink", "orange", "teal"] if style > 0.8 else list(lexicon.COLOUR_WORDS)
        )
        tint = dice.say(lexicon.COLOUR_WORDS[colour])
        present = np.zeros(len(atlas.kinds), bool)
        if style < 0.3:
            words = f"{tint if dice.chance(0.3) else ''} {dice.choice(lexicon.NEVER_MAPPED.split('|'))}"
        elif style < 0.8:
            name = dice.choice(_RARE_KINDS)
            words, present = dice.say(lexicon.NOUNS[name]), atlas.kinds == _KIND_OF.get(name, name)
        else:
            words = f"{dice.say('|big|large|long|round')} {tint} {dice.say(lexicon.NOUNS['big building'])}"
            present = (atlas.kinds == "building") & atlas.has[colour] & (atlas.areas > 50)
        if (present & (self.ranges < 400)).any():
            return None
        bearing = say_bearing(dice.uniform(0, 360), self.start.heading_deg, dice) if dice.chance(0.8) else None
        near = dice.index(self.in_view * atlas.salience) if dice.chance(0.3) else None
        relation = "" if near is None else f"{dice.say('next to|behind|past|near')} {self.relator.reference(near)[0]}"
        distance = say_distance(dice.uniform(50, 220), dice) if dice.chance(0.15) else ""
        say = compose(Facts(self._name(words), relation, bearing, distance), dice, self.held_out)
        answer = dice.say("(yes,|it's|) @ (, it's there|, keep looking|, i'm sure|)|it must be there, look again")
        return self._brief(kind, say, finish(answer.replace("@", f"[the {words}]"), dice), None)

    def _name(self, words: str) -> str:
        return f"[{self.dice.say('the|the|the|the|a|that|')} {words}]".replace("[ ", "[").replace("[ ", "[")

    def _ranked(self, facts: Facts, rank: str, words: str, count: int) -> Facts:
        dice, plural = self.dice, words if words.endswith("s") else f"{words}s"
        number = ("two", "three", "four", "five", "six")[count - 2]
        if dice.chance(0.35) and not self.held_out:
            group = f"{{{dice.say(f'the {number}|{number}|the|a few|several')} {plural}}}"
            return replace(facts, goal=f"[the {rank}{dice.say('_one|').replace('_', ' ')}]", group=group)
        return replace(
            facts,
            goal=dice.say(f"[the @ #]|[the @ #]|[the @ of the ({number}|) %]")
            .replace("@", rank)
            .replace("#", words)
            .replace("%", plural),
        )

    def _answer(self, goal: int, rivals: Array, must_settle: bool = False) -> str:
        """More about the goal. Empty if it had to rule the rivals out and could not."""
        atlas, dice = self.atlas, self.dice
        left = rivals
        name = ""
        words = rank_words(atlas, goal, rivals, self.start, dice, counting=False)
        if words and dice.chance(0.65):
            name, left = f"[the {dice.choice(words)} {dice.say('one|one|of the two|of them|')}]", np.array([goal])
        elif dice.chance(0.5):
            description = atlas.describe(goal, dice)
            name, left = f"[the {description.words}]", left[description.fits[left]]
        relation = self.relator.relate(goal, left) if not name or len(left) > 1 or dice.chance(0.5) else None
        if relation:
            left = left[relation.holds | (left == goal)]
            name = name or dice.say("[the one]|it is|it's||it lies|[the one] that is")
            name += f"{dice.say('|,')} {relation.words}"
        if must_settle and len(left) > 1:
            return ""
        lead = dice.say("i mean|it's|i meant|no,|yes,|sorry,|go for") if name[:1] == "[" and dice.chance(0.25) else ""
        name = re.sub(r" +\]", "]", name)
        return finish(f"{lead} {name}" if name else f"[the {atlas.describe(goal, dice).words}]", dice)

    def _brief(self, kind: str, say: str, answer: str, goal: int | None) -> Brief:
        brief = Brief(kind, self.start, say, answer, None if goal is None else self.atlas.site.regions[goal].outline)
        if self.dice.chance(0.75):
            return brief
        # Earlier flights that have nothing to do with this one, so that a visit alone proves nothing.
        earlier = self.dice.index((self.ranges < 150) * self.atlas.salience)
        came_from = unit_en(self.dice.uniform(0, 360)) * self.dice.uniform(30, 150)
        return replace(brief, visited_en=self.offsets[[] if earlier is None else [earlier]], came_from_en=came_from)
