"""Tells a stop from a place to stop at. In doubt, it is a stop. Most functions take normalised text."""

import re

from rapidfuzz.distance import OSA

from talkdown import limits
from talkdown.dialog import lexicon, topic
from talkdown.dialog.intents import Command, Control
from talkdown.dialog.mentions import follows
from talkdown.dialog.negation import split_negation
from talkdown.dialog.phrases import FIRM_STOP, MILD_STOP, bare_words, set_phrase
from talkdown.dialog.text import normalise

_SHORT_STOPS = ("stop", "halt", "hold", "wait", "abort")
_STOP_WORD = rf"(?:{FIRM_STOP}|{MILD_STOP})\b"
_OPENING_STOPS = re.compile(
    rf"(?:\W*(?:(?:no|hey|oh|please|drone|ok|okay)\W+){{0,4}}{_STOP_WORD}(?: (?:that|position|for me)\b)?)+"
)
_HERE_AND_NOW = (
    r"(?:before (?:you|it) (?!reach|get to)|at once|(?:right )?where (?:you|u) (?:are|r)\b|in (?:place|mid|the air)"
    r"|in your|on the spot|away|(?:when|once) (?:i|we)\b|[0-9]+ ?(?:s|secs?|seconds?|mins?|minutes?)\b)"
)
_WHERE_TO_STOP = re.compile(
    rf" (?!{_HERE_AND_NOW})(?:(?:right|just|directly|exactly|somewhere|a bit|a little) )?"
    r"(?:(?:at|when|where|once|by|near|on|in|next|short|half(?:way)?|midway|about|sign|(?:\w+ ){1,3}(?:steps?|blocks?)"
    rf"|{lexicon.any_of(lexicon.RELATIONS | lexicon.COMPASS_WORDS)})\b|[0-9])"
)
_RETRACTION = re.compile(
    r"\b(?:no|actually|oh)\W+(?:(?:wait|stop|cancel)(?: that| it)?\W*){1,3}$|\b"
    r"(?:never ?mind|(?:scratch|cancel|belay) that|abort)\W*$"
)
_AS_A_THING = re.compile(r"\b(?:(?:bus|tram|train|truck|taxi|rest) stop|stop (?:line|sign)s?)\b")
_AS_A_GOAL = re.compile(
    rf"{_AS_A_THING.pattern}|\b(?:your|our|the|next|first|last|final) stop(?= ?:| is\b)"
    r"|\bstop(?= (?:at|over|above) (?!once))"
)
_AS_A_CLAUSE = re.compile(rf"[,.;!?-] ?(?:please |so )?{_STOP_WORD}(?: now| please)?(?:$|[,.;!])")
_ON_ITS_OWN = re.compile(rf"\b(?:{FIRM_STOP}|(?:wait|hold)(?=\W*$))\b(?! there(?!'s| is| are)| ?:| is\b)")
_ENDS_SOMETHING_ELSE = re.compile(
    rf"\b(?:{lexicon.any_of(lexicon.DETERMINERS | lexicon.CHOICES)}"
    r"|and|then|final|not|never|dont|\w+n't|where [\w' ]*) ?$"
)
"""As in "the next stop" and "that is where you stop"."""
_STOP_DOING = re.compile(rf"\b(?:{FIRM_STOP}|quit) (?:going|flying|moving|heading|searching|looking|following)\b")
_ANY_FIRM = re.compile(rf"\b(?:{FIRM_STOP})\b")
_ANY_MILD = re.compile(rf"(?<!and )(?<!then )(?<!where to )\b(?:{MILD_STOP})\b")
_NOT_STOPPING = re.compile(rf"[\w' ]*?(?:n'?t|not|never|no need to) {_STOP_WORD}\W*(?:now|yet|there|here|please)?\W*")


def is_stop(text: str) -> bool:
    """Whether the whole turn is one, however hastily typed. Takes any text, and needs no dictionary."""
    text = normalise(text[: limits.MAX_TEXT_CHARS])
    if set_phrase(text) == Control(Command.STOP):
        return True
    hurried = re.sub(r"^(.{3,5}?)\1+$", r"\1", bare_words(text).replace(" ", ""))
    if hurried in lexicon.KNOWN_WORDS:
        return hurried in _SHORT_STOPS
    return any(OSA.distance(hurried, stop) == 1 for stop in _SHORT_STOPS)


def opening_stop(text: str) -> str | None:
    """The stop words that open a turn, unless it goes on to say where."""
    stops = _OPENING_STOPS.match(text)
    return stops[0] if stops and not _WHERE_TO_STOP.match(text, stops.end()) else None


def retracts(text: str) -> bool:
    """As "go to the barn, no wait" does."""
    return bool(_RETRACTION.search(text)) and not split_negation(text)


def gives_a_reason_to_stop(text: str) -> bool:
    """As "there's a crane, stop" does. After an order to travel, "stop" is only how that ends."""
    if _AS_A_CLAUSE.search(text) and not topic.is_travel_order(_AS_A_CLAUSE.sub("", text)):
        return True
    if (stop := _STOP_DOING.search(text)) and not topic.is_travel_order(text[: stop.start()]):
        return True
    text = _AS_A_THING.sub("", text)
    return any(
        not (_WHERE_TO_STOP.match(text, stop.end()) or follows(stop, _ENDS_SOMETHING_ELSE))
        for stop in _ON_ITS_OWN.finditer(text)
    ) and not topic.is_travel_order(_ON_ITS_OWN.sub("_", text))


def says_stop(text: str) -> bool:
    """For a turn that is otherwise refused."""
    return bool(_OPENING_STOPS.match(text) or _AS_A_CLAUSE.search(text))


def has_firm_stop(text: str, may_be_a_goal: bool) -> bool:
    return bool(_ANY_FIRM.search((_AS_A_GOAL if may_be_a_goal else _AS_A_THING).sub("", text)))


def has_mild_stop(text: str) -> bool:
    return bool(_ANY_MILD.search(text))


def forbids_stopping(text: str) -> bool:
    return bool(_NOT_STOPPING.fullmatch(text))
