"""Directions by the compass. Each rule reads degrees clockwise from north, from 0 up to 360."""

import re

from talkdown.dialog.distances import UNIT
from talkdown.dialog.lexicon import COMPASS_WORDS
from talkdown.dialog.mentions import ANY_DIGIT, Rule, follows
from talkdown.dialog.numbers import DIGIT_WORD, NUMBER, NUMBER_START, number_value, spoken_digits

_POINTS = ("n", "nne", "ne", "ene", "e", "ese", "se", "sse", "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw")
_BEARING_DEG = {point: 22.5 * index for index, point in enumerate(_POINTS)}
_NAMES = {"n": "north", "e": "east", "s": "south", "w": "west"}
_CARDINAL = "(?:north|east|south|west)"
_LONGEST_FIRST = sorted(_POINTS, key=len, reverse=True)
_SPELT_OUT = "|".join("(?: ?[-/] ?| )?".join(_NAMES[letter] for letter in point) for point in _LONGEST_FIRST)
_ABBREVIATED = "|".join("[./-]?".join(point) for point in _LONGEST_FIRST)

SLIGHTLY = r"(?:slight(?:ly)?|(?:a )?(?:little bit|bit|touch|tad)|a (?:little|shade|hair)|somewhat)"
DEGREE_WORDS = ("degrees", "degree", "deg", "degs", "°")
DEGREES = rf"(?:'?[ -]?(?:{'|'.join(DEGREE_WORDS)})(?![a-z]))"
_BEARING = rf"(?P<bearing>{DIGIT_WORD}(?:[ -]{DIGIT_WORD}){{2}}|{NUMBER})(?![a-z0-9]|[.:,][0-9])"
_POINT_STARTS = r"(?<!th[ -])(?<![ae]st[ -])"
_POINT_ENDS = r"(?=$|[,.;!?]| (?:of (?:you|here)|to|until|till|across|over|past|along|there|is)\b)"
_LEADS_TO_A_LETTER = re.compile(rf"(?:[0-9 ]{UNIT}|\b(?:go|fly|head|move|face|due|further|to the)) $")
_A_DISTANCE = re.compile(rf" [0-9.,]+ ?{UNIT}")


def _named(match: re.Match[str]) -> float:
    return _BEARING_DEG["".join(name[0] for name in re.findall(_CARDINAL, match[0]))]


def _abbreviated(match: re.Match[str]) -> float | None:
    point = re.sub("[./-]", "", match[0])
    opens_a_move = match.start() == 0 and _A_DISTANCE.match(match.string, match.end())
    return _BEARING_DEG[point] if len(point) > 1 or opens_a_move or follows(match, _LEADS_TO_A_LETTER) else None


def _numbered(match: re.Match[str]) -> float | None:
    digits = spoken_digits(match["bearing"])
    bearing_deg = float(digits) if len(digits) == 3 else number_value(match["bearing"])
    return bearing_deg % 360 if bearing_deg <= 360 else None


def _off_a_point(match: re.Match[str]) -> float | None:
    base_deg = _BEARING_DEG[match["base"][0]]
    sense = {90: 1, 270: -1}.get(int(_BEARING_DEG[match["towards"][0]] - base_deg) % 360)
    said = match.groupdict()
    unstated_deg = 22.5 if said.get("slightly") else 45.0
    off_deg = number_value(said["angle"]) if "angle" in said else unstated_deg
    return None if sense is None else (base_deg + sense * off_deg) % 360


COMPASS_RULES = (
    Rule(
        DEGREE_WORDS,
        rf"{NUMBER_START}(?P<angle>{NUMBER}){DEGREES} (?P<towards>{_CARDINAL}) of (?P<base>{_CARDINAL})\b",
        _off_a_point,
    ),
    Rule(
        ("bearing", "heading", "hdg", "course", "azimuth"),
        rf"\b(?:bearing|heading|hdg|course|azimuth)(?: of| is| to|:)? ?{_BEARING}(?:{DEGREES}(?: true)?|(?! ?°| deg))"
        rf"(?![ -]?(?:{UNIT}|o\b|'|o?clock|[ap]m\b|hundred|{DIGIT_WORD}\b|blocks?\b)| (?:to (?:the|your) )?"
        r"(?:left|right))",
        _numbered,
    ),
    Rule(
        DEGREE_WORDS,
        rf"(?:(?<=\bat )|(?<=\bto )|(?<=\bon )|(?<=towards )|(?<=toward )|(?<=face )|\b(?=0[0-9]{{2}}|\S+ ?\S+ true))"
        rf"{_BEARING}{DEGREES}(?: true|(?! (?:angle|left|right|(?:to|on|off) (?:the |your )?(?:left|right)|to it)))",
        _numbered,
    ),
    Rule(
        (ANY_DIGIT,), r"(?:(?<=\bat )(?=0)|(?<=\bface ))(?P<bearing>[0-9]{3})(?=$|[,.;!](?![0-9])| [a-z]{3})", _numbered
    ),
    Rule(
        _NAMES.values(),
        rf"\b{_POINT_STARTS}(?P<towards>{_CARDINAL})(?P<slightly> of )(?:due )?(?P<base>{_CARDINAL}){_POINT_ENDS}",
        _off_a_point,
    ),
    Rule(
        _NAMES.values(),
        rf"\b{_POINT_STARTS}(?P<base>{_CARDINAL})(?:,? and |, (?={SLIGHTLY}))(?P<slightly>{SLIGHTLY} )?(?:to the )?"
        rf"(?P<towards>{_CARDINAL}){_POINT_ENDS}",
        _off_a_point,
    ),
    Rule(COMPASS_WORDS, rf"\b(?:{_SPELT_OUT})(?:ern|erly|wards?|bound)?(?:-?most|(?<=ern) most)?\b", _named),
    Rule(_POINTS, rf"(?<![a-z'])(?:{_ABBREVIATED})(?![a-z']|[ -]shape|[ -]bend|/|\.[a-z]\b)", _abbreviated),
)
