"""The ways to state a distance. Each rule reads metres."""

import re

from talkdown.dialog.mentions import ANY_DIGIT, Rule, follows
from talkdown.dialog.numbers import BELOW_100, DIGIT_WORD, NUMBER, NUMBER_START, number_value, spoken_digits

_SPELLINGS = {
    1.0: "m metre metres meter meters mtr mtrs",
    0.3048: "ft foot feet",
    0.9144: "yd yds yard yards",
    1000.0: "km kms kilometre kilometres kilometer kilometers klick klicks",
    1609.344: "mi mile miles",
}
METRES_PER_UNIT = {unit: metres for metres, units in _SPELLINGS.items() for unit in units.split()}
METRES_PER_UNIT |= {"nautical mile": 1852.0, "nautical miles": 1852.0}
UNIT = rf"(?:{'|'.join(METRES_PER_UNIT)})(?![a-z0-9]|/[sh]| (?:per|an?) (?:sec|hour))"
_AMOUNT = rf"(?P<number>{NUMBER})(?:\+|[ -]?ish|[ -]odd| or so| more)?[ -]?(?P<unit>{UNIT})"
_LEADS_TO_A_NUMBER = re.compile(
    r"(?:^|[,.;:] |\b(?:(?:go|fly|move|head)(?: \w+)?|climb|descend|about|around|roughly|for|by|another|then) )$"
)
"""Elsewhere the first word is no digit: "the red one fifty metres on", "at two fifty metres out"."""
_AMBIGUOUS = re.compile(
    rf"{NUMBER_START}(?:[1-9][0-9]?\.[0-9]{{2}}0(?! ?(?:k|mi))|(?<!at )(?<!your )[1-9] (?!000)[0-9]{{3}}) ?{UNIT}"
)


def ambiguous_distance(text: str) -> str | None:
    """As "1.500 m", which is a kilometre and a half in much of the world. Takes normalised text."""
    return found[0] if (found := _AMBIGUOUS.search(text)) else None


def _spoken(match: re.Match[str]) -> float | None:
    """As on the radio: "one fifty", "one five zero"."""
    if not follows(match, _LEADS_TO_A_NUMBER):
        return None
    if match["digits"]:
        return float(spoken_digits(match["digits"])) * METRES_PER_UNIT[match["unit"]]
    return (100 * number_value(match["hundreds"]) + number_value(match["rest"])) * METRES_PER_UNIT[match["unit"]]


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
        rf"\b(?:(?P<digits>{DIGIT_WORD}(?:[ -]{DIGIT_WORD}){{1,3}})"
        rf"|(?P<hundreds>{DIGIT_WORD})[ -](?P<rest>{BELOW_100})) (?P<unit>{UNIT})",
        _spoken,
    ),
    Rule(
        METRES_PER_UNIT,
        rf"{NUMBER_START}(?=[a-z0-9]+[ a-z0-9,.]{{0,24}}?(?:-| or | to | and ))(?P<between>between )?(?P<low>{NUMBER})"
        rf"(?: ?(?P<low_unit>{UNIT}))?(?P<joint> ?- ?| or | to | and ){_AMOUNT}",
        _range,
    ),
    Rule(METRES_PER_UNIT, rf"{NUMBER_START}{_AMOUNT}(?: and a half)?", _single),
    # Not "a yard" or "a foot", which are mostly a garden and a footbridge.
    Rule(METRES_PER_UNIT, rf"\b(?P<number>a) (?=met|kilo|km|mile)(?P<unit>{UNIT})(?: and a half)?", _single),
    Rule(
        (ANY_DIGIT,),
        rf"(?<!['°]){NUMBER_START}(?=[0-9,]{{2}})(?P<number>{NUMBER})'(?!['a-z0-9]| ?(?:[o0]\b|o?clock|deg))",
        lambda match: number_value(match["number"]) * METRES_PER_UNIT["ft"],
    ),
)
