"""Directions by the clock. Each rule reads degrees clockwise from the nose, negative to the left."""

import re

from talkdown.dialog.lexicon import THINGS
from talkdown.dialog.mentions import ANY_DIGIT, Rule, follows
from talkdown.dialog.numbers import number_value

_HOUR_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_START = r"(?:(?<![0-9])(?<![0-9][.,:])(?=[0-9])|\b)"
_HOUR = rf"(?:1[0-2]|0?[1-9]|{'|'.join(_HOUR_WORDS)})"
_MINUTES = r"(?:[:.][0-5][0-9]|\.5|[ -](?:thirty|fifteen|forty[ -]five)| 30(?= o)| and a half)"
_TIME = rf"{_HOUR}{_MINUTES}?(?![0-9])"
_OCLOCK = r"(?:[ ',.-]{0,3}(?:[o0][ '\".-]{0,3}clock(?:-?ish)?|clock(?! tower)|o'?c|[ap]m|[ap]\.m)\b)"
_NO_NOUN_NEXT = (
    r"(?=$|[,;!?)]|[.:](?![0-9])|-?ish| -| (?:and|then|or|is|there|you|about|around|roughly|maybe|the|an?|in|on|at|by"
    r"|to|with|past|just|near|next|beside|behind|beyond|across|over|for|until|direction|position|please|it|that)\b"
    r"| [0-9]{2})"
)
_CLOCK_WORDS = ("clock", "oclock", "oc", "am", "pm", "p", "your")
_LEADS_TO_AN_HOUR = re.compile(r"\b(?:your|our|at|towards?)(?: about| around| roughly)? $")
_AROUND = re.compile(r"(?:,|\b(?P<word>\w+)) around $")
_LEADS_TO_HOURS = re.compile(r"\b(?:direction(?: of| is| to)?|towards?|turn(?: to| on)?|at|your) $")
_PAST = {"half past": 0.5, "quarter past": 0.25, "quarter to": -0.25}


def _hours(time: str) -> float:
    hour, minutes, *_ = [*re.split("[:. -]", time, maxsplit=1), "0"]
    return number_value(hour) + (0.5 if minutes in ("5", "and a half") else number_value(minutes) / 60)


def _degrees(hours: float) -> float:
    return 180 - (180 - 30 * hours) % 360


def _time(match: re.Match[str]) -> float:
    return _degrees(_hours(match["time"]))


def _bare_hour(match: re.Match[str]) -> float | None:
    ends_a_clause = match.string[match.end() : match.end() + 1] in ",.;"
    around = ends_a_clause and follows(match, _AROUND)
    places_a_thing = around and (around["word"] is None or around["word"] in THINGS)
    return _time(match) if places_a_thing or follows(match, _LEADS_TO_AN_HOUR) else None


def _in_hours(match: re.Match[str]) -> float | None:
    is_direction = follows(match, _LEADS_TO_HOURS) or match.string.startswith(" direction", match.end())
    return _time(match) if is_direction else None


def _between(match: re.Match[str]) -> float | None:
    if not match["between"] and (match["joint"] == " and " or (match["joint"] == " to " and match["first"] == "one")):
        return None
    if not (match["oclock"] or match["between"] or follows(match, _LEADS_TO_AN_HOUR)):
        return None
    first = _hours(match["first"])
    gap = _degrees(_hours(match["time"]) - first) / 30
    return _degrees(first + gap / 2) if abs(gap) <= (3 if match["between"] else 1) else None


CLOCK_RULES = (
    Rule(
        ("left", "right"),
        rf"\b(?P<side>left|right) of (?:your )?(?:twelve|12)(?:{_OCLOCK}|{_NO_NOUN_NEXT})",
        lambda match: _degrees(0.5 if match["side"] == "right" else -0.5),
    ),
    Rule(
        (*_CLOCK_WORDS, "between"),
        rf"{_START}(?P<between>between (?:your )?)?(?P<first>{_TIME}){_OCLOCK}?"
        r"(?P<joint> ?[-/] ?| or | to | and )"
        rf"(?:your )?(?P<time>{_TIME})(?:(?P<oclock>{_OCLOCK})|{_NO_NOUN_NEXT})",
        _between,
    ),
    Rule(
        ("half", "quarter"),
        rf"\b(?P<part>half[ -]past|quarter[ -](?:past|to))[ -](?P<time>{_HOUR})\b{_OCLOCK}?",
        lambda match: _degrees(_hours(match["time"]) + _PAST[match["part"].replace("-", " ")]),
    ),
    Rule(
        ("half",),
        rf"(?:(?<=\bat )|(?<=\byour ))half (?P<time>{_HOUR})(?:{_OCLOCK}|{_NO_NOUN_NEXT})",
        lambda match: _degrees(_hours(match["time"]) + 0.5),
    ),
    Rule(_CLOCK_WORDS, rf"{_START}(?P<time>{_TIME}){_OCLOCK}", _time),
    Rule(
        ("thirty", "fifteen", "forty"),
        rf"\b(?!one )(?P<time>{_HOUR}[ -](?:thirty|fifteen|forty[ -]five))(?:-?ish)?{_NO_NOUN_NEXT}",
        _time,
    ),
    Rule(("hour", "hours"), rf"{_START}(?P<time>{_TIME}) ?hours?\b", _in_hours),
    Rule((ANY_DIGIT,), r"(?<![0-9.:])(?P<time>(?:1[0-2]|0?[1-9])(?::[0-5][0-9]|\.30(?= direction)))(?![0-9:])", _time),
    Rule((ANY_DIGIT, *_HOUR_WORDS), rf"(?<= )(?P<time>{_TIME})(?:-?ish)?{_NO_NOUN_NEXT}", _bare_hour),
)
