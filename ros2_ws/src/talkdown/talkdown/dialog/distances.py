"""The ways to state a distance. Each rule reads metres."""

import re

from talkdown.dialog.mentions import Rule
from talkdown.dialog.numbers import NUMBER, NUMBER_START, number_value

_SPELLINGS = {
    1.0: "m metre metres meter meters mtr mtrs",
    0.3048: "ft foot feet",
    0.9144: "yd yds yard yards",
    1000.0: "km kms kilometre kilometres kilometer kilometers klick klicks",
    1609.344: "mi mile miles",
}
METRES_PER_UNIT = {unit: metres for metres, units in _SPELLINGS.items() for unit in units.split()}
UNIT = rf"(?:{'|'.join(METRES_PER_UNIT)})(?![a-z0-9]|/[sh]| (?:per|an?) (?:sec|hour))"
_AMOUNT = rf"(?P<number>{NUMBER})(?:\+|[ -]?ish|[ -]odd| or so| more)?[ -]?(?P<unit>{UNIT})"


def _single(match: re.Match[str]) -> float:
    halves = 0.5 if match[0].endswith(" and a half") else 0.0
    count = 1.0 if match["number"] == "a" else number_value(match["number"])
    return (count + halves) * METRES_PER_UNIT[match["unit"]]


def _range(match: re.Match[str]) -> float | None:
    if (match["joint"] == " and " and not match["between"]) or (match["low"], match["joint"]) == ("one", " to "):
        return None
    if match["low_unit"] and METRES_PER_UNIT[match["low_unit"]] != METRES_PER_UNIT[match["unit"]]:
        return None
    low, high = number_value(match["low"]), number_value(match["number"])
    if low < 10 and high % 100 == 0:  # "two or three hundred"
        low *= 100
    return (low + high) / 2 * METRES_PER_UNIT[match["unit"]] if low < high <= 3 * low else None


DISTANCE_RULES = (
    Rule(
        METRES_PER_UNIT,
        rf"{NUMBER_START}(?=[a-z0-9]+[ a-z0-9,.]{{0,24}}?(?:-| or | to | and ))(?P<between>between )?(?P<low>{NUMBER})"
        rf"(?: ?(?P<low_unit>{UNIT}))?(?P<joint> ?- ?| or | to | and ){_AMOUNT}",
        _range,
    ),
    Rule(METRES_PER_UNIT, rf"{NUMBER_START}{_AMOUNT}(?: and a half)?", _single),
    # Not "a yard" or "a foot", which are mostly a garden and a footbridge.
    Rule(METRES_PER_UNIT, rf"\b(?P<number>a) (?=met|kilo|km|mile)(?P<unit>{UNIT})(?: and a half)?", _single),
)
