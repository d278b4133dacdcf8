"""Words that pick one of several look-alikes by order."""

import numpy as np

from talkdown.arrays import Array
from talkdown.frames import bearing_deg, turn_deg, unit_en
from talkdown_training.missions.atlas import Atlas
from talkdown_training.missions.brief import Start
from talkdown_training.missions.dice import Dice

_POINTS = ("north", "east", "south", "west")


def rank_words(atlas: Atlas, goal: int, rivals: Array, start: Start, dice: Dice, *, counting: bool) -> list[str]:
    """Every adjective that clearly singles the goal out. Counting from the drone needs them all to lie one way."""
    others, start_en, heading_deg = rivals[rivals != goal], start.position_en, start.heading_deg
    if not len(others):
        return []
    pair = len(others) == 1 and dice.chance(0.7)
    words = []

    def add(margins: Array, least: float, superlative: str, comparative: str) -> None:
        if margins.min() > least:
            words.append(dice.say(comparative if pair else superlative))

    ranges = np.hypot(*(atlas.centres - start_en).T)
    farther = ranges[others] - ranges[goal]
    add(farther / ranges[goal], 0.25, "nearest|closest|first" if counting else "nearest|closest", "nearer|closer|near")
    add(-farther, 12, "farthest|last|furthest|most distant" if counting else "farthest|furthest", "farther|further|far")
    nearer = np.count_nonzero(farther < 0)
    if counting and nearer in (1, 2, 3) and np.abs(farther).min() > 8:
        words += [dice.say(("second|2nd", "third|3rd", "fourth|4th")[nearer - 1])] * 3
    ways = atlas.centres[others] - atlas.centres[goal]
    if len(others) == 2 and ways[0] @ ways[1] < -0.8 * np.hypot(*ways.T).prod():
        words += [dice.say("middle|middle|centre|central")] * 2
    rightwards = ways @ unit_en(bearing_deg(atlas.centres[goal] - start_en) + 90)
    if counting and abs(turn_deg(heading_deg, bearing_deg(atlas.centres[goal] - start_en))) < 50:
        for side, margins in (("left", rightwards), ("right", -rightwards)):
            add(margins, 10, f"<axis:{side}most>", f"<axis:{side}>|<axis:{side}-hand>")
    add(atlas.areas[goal] / atlas.areas[others], 1.5, "biggest|largest", "bigger|larger|big")
    add(atlas.areas[others] / atlas.areas[goal], 1.5, "smallest|tiniest", "smaller|small|little")
    add(atlas.boxes[goal, 2] / atlas.boxes[others, 2], 1.5, "longest", "longer")
    point = dice.randrange(4)
    name = _POINTS[point]
    beyond = (atlas.centres[goal] - atlas.centres[others]) @ unit_en(90 * point)
    add(beyond, 12, f"<axis:{name}ernmost>|most <axis:{name}erly>|<axis:{name}ern>", f"<axis:{name}ern>|<axis:{name}>")
    return words
