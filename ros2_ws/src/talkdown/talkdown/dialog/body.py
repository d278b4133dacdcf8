"""Directions by the drone's body. Each rule reads degrees clockwise from the nose, negative to the left."""

import re

from talkdown.dialog.compass import DEGREE_WORDS, DEGREES, SLIGHTLY
from talkdown.dialog.distances import UNIT
from talkdown.dialog.lexicon import LOOKS, any_of
from talkdown.dialog.mentions import Rule, follows
from talkdown.dialog.numbers import NUMBER, NUMBER_START, number_value

SLIGHT_DEG = 30.0
_OFF_THE_NOSE_DEG = 15.0
BACK_UP = r"(?<!go )(?<!fly )(?<!come )(?<!move )(?<!climb )back up"
"""To reverse; "go back up" is a climb."""
_SIDES = ("left", "right", "port", "starboard")
_SIDE_WORDS = (*_SIDES, *(side + end for side in _SIDES[:2] for end in ("most", "ward", "wards", "hand")))
_AHEAD_WORDS = ("ahead", "forward", "forwards", "front", "infront", "straight", "top", "upper", "nose", "onward")
_BEHIND_WORDS = ("behind", "back", "backward", "backwards", "rear", "astern", "bottom", "lower", "reverse")

_YOU = r"(?:you|u|yourself|us|me|(?:the )?drone|your (?:current |present )?(?:position|location))\b"
_NOT_OF_A_THING = rf"(?! of (?!{_YOU}))"
_TO_THE = r"(?:(?:off |over |out )?(?:to|on|towards?|at) (?:the |your )?|off )?"
_SENSE = r"(?P<side>left|right|port|starboard|(?:anti|counter)?[ -]?clockwise)"
_AHEAD = (
    r"(?:(?:straight |dead |directly )?(?:ahead|forwards?)|in ?front|straight on\b(?! the\b| your\b))"
    rf"(?: of {_YOU})?"
)
_BEHIND = rf"(?:behind(?: {_YOU})?|backwards?|astern)"
_NOSE = r"(?:(?:(?:straight|dead) )?(?:ahead|centre|center)|straight(?: on)?(?! \w)|(?:the|your) (?:nose|heading))\b"
_PICTURE = r"(?:the|your) (?:view|image|picture|screen|frame)\b"
_CLAUSE_END = r"(?=$|[,.;:!?)]| (?:and|then|but|about|around|roughly|is|there|at|on|please)\b| [0-9])"
_ADVERB_NEXT = re.compile(
    r" (?:next|there|here|now|away|after|before|behind|beside|by|in|past|across|below|beneath|under|underneath|above"
    r"|over|at|on|up|against|between|opposite|where|when|near|along|alongside|ahead|down|outside|inside|around|off"
    r"|beyond|through|to|onto|into|back|adjacent|north|south|east|west)\b"
)
_CLOSE_NEXT = re.compile(r" (?:next|there(?!'| is| are)|here|now|away|after|before|behind|beside|by|in front)\b")
_EMPHATIC_NEXT = re.compile(r" (?:next|there|here|now|away|up to|over|above|behind|in front|ahead|back|on top)\b")
_ON_THE_WAY = re.compile(r" (?:over|past|across|along|through) the [^,.;]+(?:,| to | until | till | for [0-9])")
"""In "go right over the field to the barn" the field is not the goal, so "right" does not mean "exactly"."""
_LONE_DESCRIPTION = re.compile(
    rf", (?:the|an?|{any_of(LOOKS)})\b(?!.*(?:left|right|ahead|front|behind you|clock|north|south|east|west))"
)
"""After this, an opening "right," is the only direction given, and so more than "OK"."""
_SURELY_A_SIDE = re.compile(
    r"\b(?:turn|turning|swing|bank|from there,?|your|the|a|take|hard|sharp|far|immediate"
    r"|then|to|on|towards?|further|more) $"
)
_MOTION = re.compile(
    rf"(?:\b(?:go|going|fly|flying|move|moving|head|heading|proceed|continue|keep|travel|look|drift|slide|run"
    r"|carry on)"
    rf"|{UNIT}) $"
)
_CORRECT = re.compile(r"\b(?:that'?s|that is|you'?re|you are|all|not|not quite|looks?|sounds|seems|is that|exactly) $")
_CORRECT_ONE = re.compile(r"(?:\bthat'?s|\bthat is|\bthis is|\bnot|n't|\bis that|\bis this) the $")
_ON_COURSE = re.compile(r"\b(?:you'?re|you are|u r) (?:\w+ing )?(?:(?:in|on) )?the $")
_OVER_NOTHING = re.compile(r"[ -]over(?! the\b)")
_A_WAY = re.compile(r"left|right|north|south|east|west|clock|back|around|[0-9]")
_DEPARTED = re.compile(r"\b(?:you|we|i|they|have|has|had|battery|time|charge|nothing)(?: just)? $")


def _sign(match: re.Match[str]) -> int:
    return 1 if match["side"].strip(" -") in ("right", "starboard", "clockwise") else -1


def _angle(match: re.Match[str]) -> float | None:
    angle_deg = number_value(match["angle"])
    return 180 - (180 - _sign(match) * angle_deg) % 360 if angle_deg <= 360 else None


def _diagonal(match: re.Match[str]) -> float:
    from_axis_deg = 45.0
    if match["slightly"]:
        from_axis_deg = SLIGHT_DEG if match.start("axis") < match.start("side") else 90 - SLIGHT_DEG
    behind = match["axis"].startswith(("behind", "back", "rear", "astern", "bottom", "lower"))
    return _sign(match) * (180 - from_axis_deg if behind else from_axis_deg)


def _axis_then_side(match: re.Match[str]) -> float | None:
    """Rejects "ahead, right next to the barn"."""
    bare = not (match["slightly"] or match["to_the"]) and match["side"] == "right"
    adverb = _ADVERB_NEXT if "," in match[0] else _CLOSE_NEXT
    return None if bare and adverb.match(match.string, match.end()) else _diagonal(match)


def _is_a_side(match: re.Match[str]) -> bool:
    """Tells "on the right" from "right next to", "that's right" and "left over"."""
    text, end = match.string, match.end()
    if match["side"] == "left":
        leftover = _OVER_NOTHING.match(text, end) and not follows(match, _MOTION)
        return bool(follows(match, _SURELY_A_SIDE)) or not (leftover or follows(match, _DEPARTED))
    if text.startswith((" angle", "-angle"), end) or follows(match, _CORRECT_ONE):
        return False
    if follows(match, _ON_COURSE) and text.startswith((" direction", " way", " track", " path", " course"), end):
        return False
    if follows(match, _SURELY_A_SIDE) or text.startswith(" of ", end):
        return True
    if follows(match, _CORRECT):
        return False
    if match.start() == 0 and text.startswith(",", end):
        return bool(_LONE_DESCRIPTION.match(text, end))
    if (match.start() == 0 or follows(match, _MOTION)) and _ON_THE_WAY.match(text, end):
        return True
    return not (_EMPHATIC_NEXT if follows(match, _MOTION) else _ADVERB_NEXT).match(text, end)


def _side(match: re.Match[str]) -> float | None:
    return _sign(match) * 90.0 if match["ending"] or _is_a_side(match) else None


def _moving(degrees: float, match: re.Match[str]) -> float | None:
    """For words that are directions only as a way to go: "go straight", but not "the straight road"."""
    return degrees if match.start() == 0 or follows(match, _MOTION) else None


BODY_RULES = (
    Rule(
        DEGREE_WORDS,
        rf"{NUMBER_START}(?P<angle>{NUMBER}){DEGREES} (?:turn )?(?:off )?{_TO_THE}{_SENSE}\b",
        _angle,
    ),
    Rule(
        DEGREE_WORDS,
        rf"\b{_SENSE}(?: side| turn)?(?: by| about| around| of)? \(?(?P<angle>{NUMBER}){DEGREES}",
        _angle,
    ),
    Rule(
        _SIDES,
        rf"\b(?:{SLIGHTLY} {_TO_THE})?(?P<side>left|right) of {_NOSE}",
        lambda match: _sign(match) * _OFF_THE_NOSE_DEG,
    ),
    Rule(
        _SIDES,
        rf"\b(?P<axis>{_AHEAD}|{_BEHIND}|front|back|rear|top|upper|bottom|lower)(?:,? (?:and |but )?|-)(?:just )?"
        rf"(?P<slightly>{SLIGHTLY} )?(?P<to_the>{_TO_THE})(?P<side>left|right)\b(?: of {_PICTURE}|{_NOT_OF_A_THING})",
        _axis_then_side,
    ),
    Rule(
        _SIDES,
        rf"\b(?P<side>left|right)(?: side| of you)?"
        rf"(?:,? and |,? (?={SLIGHTLY})|[ -](?=front|rear)|(?<=your left) |(?<=your right) )"
        rf"(?P<slightly>{SLIGHTLY} )?(?P<axis>{_AHEAD}|behind(?: {_YOU}|{_CLAUSE_END})|back(?:wards?)?|front|rear)\b"
        rf"{_NOT_OF_A_THING}(?! to\b)",
        _diagonal,
    ),
    Rule(("shoulder",), r"\b(?:back )?over your (?P<side>left|right) shoulder", lambda match: _sign(match) * 135.0),
    Rule(
        _SIDES,
        rf"\b{SLIGHTLY} {_TO_THE}(?P<side>left|right)\b{_NOT_OF_A_THING}",
        lambda match: _sign(match) * SLIGHT_DEG,
    ),
    Rule(
        ("bear", "veer", "half", "diagonally"),
        rf"\b(?:bear|veer|half|diagonally)[ -]{_TO_THE}(?P<side>left|right)\b",
        lambda match: _sign(match) * 45.0,
    ),
    Rule(_SIDE_WORDS, r"\b(?P<side>left|right)(?P<ending>[ -]?(?:most|hand)|wards?)?\b", _side),
    Rule(
        ("port", "starboard"),
        r"\b(?P<side>starboard|(?<=to )port|(?<=your )port|port(?= side))\b",
        lambda match: _sign(match) * 90.0,
    ),
    Rule(
        ("turn", "spin", "uturn", "face", "opposite", "came", "shoulder"),
        rf"\b(?:(?:turn|spin) (?:a?round|about(?=$|[,.;!]| and| then)|back(?!\w| to\b)|180{DEGREES}?(?![0-9]))"
        rf"|180{DEGREES} turn|u[ -]?turn|about[ -](?:face|turn)|opposite (?:direction|way)|(?:back )?the way you came"
        r"|over your shoulder)(?![a-z])",
        lambda _: 180.0,
    ),
    Rule(
        _BEHIND_WORDS,
        rf"\b(?:(?:straight |directly )?(?:behind(?: {_YOU}|{_CLAUSE_END})|backwards?|astern)"
        rf"|your (?:back|rear)|(?:to|at) the rear{_NOT_OF_A_THING}|bottom of {_PICTURE}|^reverse"
        rf"|(?:{BACK_UP}|back)(?= (?:by |about )?[0-9]))\b",
        lambda _: 180.0,
    ),
    Rule(("do", "make"), r"\b(?:do|make) a 180(?= and\b| then\b|[,.;]|$)", lambda _: 180.0),
    Rule(("back",), rf"\b(?:straight back|{BACK_UP}(?= to the| along))\b(?! home| up| down)", lambda _: 180.0),
    Rule(
        ("back",),
        r"\b(?:straight )?back\b(?! (?:to|towards?|home|there|here|up|down|of|where|north|south|east|west))",
        lambda match: _moving(180.0, match),
    ),
    Rule(
        _AHEAD_WORDS,
        rf"\b(?!(?<=go )ahead,? (?:and )?(?:fly|go|head|move|take|find|land)\b)"
        rf"(?:{_AHEAD}|straight on|your front|(?:on|off) (?:your|the) nose|top of {_PICTURE})\b{_NOT_OF_A_THING}",
        lambda _: 0.0,
    ),
    Rule(
        ("heading", "course"),
        r"\b(?:(?:hold|maintain) |(?:hold|maintain|keep|on) (?:(?:your|this|the same|current|present) )+)"
        r"(?:heading|course)\b(?! (?:of )?(?:[0-9]{3}(?! ?[a-z])|north|south|east|west))",
        lambda _: 0.0,
    ),
    Rule(
        ("keep",),
        r"\bkeep (?:on )?(?:going|moving|flying)(?= (?:until|till|up to) the\b| (?:until|till) you\b)",
        lambda match: None if _A_WAY.search(match.string, 0, match.start()) else 0.0,
    ),
    Rule(
        ("straight",),
        r"\bstraight\b(?! (?:up|down)\b(?! (?:the|this|that|past)\b))(?! (?:to|towards?|"
        r"home|there|back|left|right|road|line|north|south|east|west))",
        lambda match: _moving(0.0, match),
    ),
)
