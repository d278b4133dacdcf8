"""Directions and distances in words, as loosely as people give them."""

from dataclasses import dataclass

from talkdown.frames import turn_deg
from talkdown_training.missions.dice import Dice

_POINTS = ("north", "north east", "east", "south east", "south", "south west", "west", "north west")
_HOURS = ("twelve", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven")
_BODY_PLACES = (
    "ahead|straight ahead|in front of you|dead ahead|up ahead|directly ahead",
    "ahead and to the SIDE|ahead on the SIDE|ahead and SIDE|to your front SIDE|ahead to your SIDE",
    "on your SIDE|to your SIDE|off to the SIDE|to the SIDE|on your SIDE-hand side|off to your SIDE",
    "behind you and to the SIDE|behind you on the SIDE|back and to the SIDE|to your rear SIDE|over your SIDE shoulder",
    "behind you|directly behind you|right behind you|to your rear",
)
_BODY_ORDERS = (
    "(go|fly|head|keep going|carry on) (straight ahead|forward|straight on|straight)",
    "(go|head|fly) (ahead and to the SIDE|forward and SIDE)|(bear|veer) slightly SIDE",
    "(turn|go|head|swing|fly) (SIDE|to your SIDE|to the SIDE)",
    "(go|head|fly) back and to the SIDE",
    "turn around|turn round|(go|fly) backwards",
)


@dataclass(frozen=True)
class Bearing:
    degrees: float
    """What the words say, from north."""
    slack_deg: float
    """How far from that a listener would still look."""
    place: str
    """As in "the shed ...": "to the north"."""
    order: str
    """As a command: "head north"."""


def compass_point(degrees: float, dice: Dice) -> str:
    return _POINTS[round(degrees / 45) % 8].replace(" ", dice.say("|-|-|_")).replace("_", " ")


def say_bearing(true_deg: float, heading_deg: float, dice: Dice) -> Bearing:
    degrees = true_deg + dice.gauss(0, 5)
    turn = float(turn_deg(heading_deg, degrees))
    style = dice.random()
    if style < 0.38:
        stated, words = round(degrees / 45) * 45.0, compass_point(degrees, dice)
        if dice.chance(0.15) and round(degrees / 22.5) % 2:
            stated = round(degrees / 22.5) * 22.5
            words = f"{compass_point(round(stated / 90) * 90, dice)}-{compass_point(stated // 90 * 90 + 45, dice)}"
        elif stated % 90 and dice.chance(0.1):
            words = "".join(word[0] for word in _POINTS[round(degrees / 45) % 8].split()).upper()
        point = f"<goal:{words}>"
        place = dice.say("to the @|@ of you|@|off to the @|to your @|@ of here|(due|roughly|just|over) @|out to the @")
        order = dice.say(
            "(head|go|fly|move|proceed|travel|keep|turn|push|track) (@|@|to the @|roughly @|towards the @)"
        )
        return Bearing(stated, 38, place.replace("@", point), order.replace("@", point))
    if style < 0.76:
        hour = round(turn / 30) % 12
        number = _HOURS[hour] if dice.chance(0.4) else str(hour or 12)
        clock = f"<goal:{number} " + dice.say("o'clock|o'clock|o'clock|oclock|o clock") + ">"
        place = dice.say("at (|your|about|around|roughly|about your) @|@|(around|about) @|in the @ direction|on your @")
        order = dice.say("(head|go|fly|turn|move|swing) (to|towards|toward|to your|at|to about) @ (||direction)")
        return Bearing(heading_deg + 30 * hour, 32, place.replace("@", clock), order.replace("@", clock))
    octant = round(abs(turn) / 45)
    side = "right" if turn > 0 else "left"
    place, order = (dice.say(table[octant]).replace("SIDE", side) for table in (_BODY_PLACES, _BODY_ORDERS))
    return Bearing(heading_deg + 45 * octant * (1 if turn > 0 else -1), 45, f"<goal:{place}>", f"<goal:{order}>")


def say_distance(metres: float, dice: Dice, use: str = "goal") -> str:
    units, per_metre = dice.choices(
        [("m|metres|meters", 1), ("feet|ft", 3.281), ("yards|yds", 1.094)], weights=[5, 2, 2]
    )[0]
    amount = metres * per_metre * dice.uniform(0.87, 1.15)
    step = 5 if amount < 70 else 10 if amount < 220 else 50
    hedge = dice.say("about|roughly||around|maybe|some|approximately|~")
    return f"{hedge} <{use}:{max(step, round(amount / step) * step)} {dice.say(units)}>".strip()
