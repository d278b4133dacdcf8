"""Chooses between the map and the camera, and splits a turn that needs first one and then the other."""

import re
from enum import Enum

from talkdown.dialog import lexicon, replies, topic
from talkdown.dialog.cues import Kind, find_directions
from talkdown.dialog.distances import UNIT
from talkdown.dialog.intents import ByStreets, Command, Control, ExactMove, Intent, NotUnderstood, Seek, Stages
from talkdown.dialog.moves import parse_move
from talkdown.dialog.negation import split_negation
from talkdown.dialog.numbers import NUMBER
from talkdown.dialog.phrases import bare_words, set_phrase
from talkdown.dialog.spelling import WORD, correct_spelling, part_words
from talkdown.dialog.text import normalise


class Senses(Enum):
    """What the drone can find its way by."""

    CAMERA = "camera"
    MAP = "map"
    BOTH = "both"


_NTH = r"(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|\d{1,2}(?:st|nd|rd|th)|next|following)"
_MANY = r"(?:an?|one|two|three|four|five|six|seven|eight|nine|ten|\d{1,2}|another|a couple of)"
_SIDE = r"(?:left|right)"
_CLAUSE_GOES_ON = (
    r"(?=\s*(?:$|[.,;:!?]|(?:and|then|turn|go|take|make|hang|head|with|at|on|in|to|ahead|stop|you|where|by|near|after"
    r"|before|past|passing|there|until|left|right|please)\b))"
)
_LIGHT = re.compile(
    r"\b(?:to|at|through|thru|past|until|till|pass|passing|reach|after|before|cross|hit|as)"
    rf"(?: (?:the|{_NTH}|{_MANY}|more|sets? of|traffic|stop))+ (?:(?:stop)?lights?|signals?){_CLAUSE_GOES_ON}"
)
_BLOCKS = re.compile(
    r"\b(?:go|fly|head|walk|continue|proceed|travel|move|straight|ahead|on|for|after|down|north|south|east|west)"
    rf" {_MANY}(?: more)? blocks?(?:{_CLAUSE_GOES_ON}|(?= (?:north|south|east|west|down|along)\b))"
)
_NTH_TURN = re.compile(
    rf"(?:\b(?:take|make|hang) (?:the|your) |(?:^|[,.;] |\bthen )(?:the )?){_NTH} {_SIDE}(?: turn)?"
    rf"(?:{_CLAUSE_GOES_ON}| onto| into)"
    rf"|\btake (?:the|your) {_NTH} (?:side )?(?:street|road|turn|turning) (?:on|to) (?:the|your) {_SIDE}\b"
)
_NO_NAME = rf"(?!{lexicon.any_of(lexicon.FUNCTION_WORDS | lexicon.COLOURS)}\b|dirt|main road|paved|gravel)"
_STREET_NAME = re.compile(
    rf"\b{_SIDE}(?: turn)? (?:onto|on to|into) {_NO_NAME}\w"
    rf"|\b(?:onto|into|on|along|follow|down|up|take|at|to) {_NO_NAME}[\w'-]+(?: {_NO_NAME}[\w'-]+)?"
    r" (?:street|st|road|rd|lane|avenue|ave|highway|boulevard)\b"
)
_SURE = (_LIGHT, _BLOCKS, _NTH_TURN, _STREET_NAME)
_TURN = re.compile(
    rf"\b(?:turn(?:ing)?|go|head|bear|veer|(?:take|make|hang) (?:a|another)(?: \w+)?) {_SIDE}\b"
    rf"|(?:^|[,.;] |\bthen |\ba ){_SIDE} (?:at|on|onto|into)\b"
)
_ORDER_TO_TURN = re.compile(rf"\b(?:turn|(?:take|make|hang) (?:a|another)(?: \w+)?) {_SIDE}\b|\bgo {_SIDE} at\b")
_OTHER_STEP = re.compile(r"\b(?:stop|pass|passing|through|go straight)\b")
_JUNCTION = re.compile(r"\b(?:junctions?|intersections?|crossroads?|corner|end of the (?:street|road))\b")
_TURN_AT = re.compile(
    rf"\b{_SIDE}(?: turn)? (?:at|on|after|by|when)\b|\bstop (?:just )?(?:at|by|outside|in front of|before|after|past)\b"
)
_BY_NAME = re.compile(r"(?:go|fly|head|take (?:me|us)|navigate|get|follow|continue|stop)\b.*?\b(?:to|at|until) \w")
_TO_A_MEASURE = re.compile(rf"\b(?:to|at) (?:about )?{NUMBER} ?{UNIT}")
"""A height, as in "fly at 30 m or thereabouts", is no name."""
_AT_A_RATE = re.compile(
    r"\bat (?:\S+ ){0,2}?[0-9]*(?:speed(?! (?:bump|camera|limit|sign))|pace|throttle|mph|kph|km/?h|m/s|knots?|kts?"
    r"|(?:a|per) second)\b"
)
_ALONG_THE_STREETS = re.compile(r"\b(?:along|by|via|follow(?:ing)?) (?:the streets|street|road)\b(?! [a-su-z])")

_SECOND_TRY = re.compile(
    rf"\b(?:{_SIDE}|{_NTH})(?: \w+)?\W+(?:sorry|(?:wh)?oops|i meant?|make that|correction|no,)\W+(?:\w+ ){{0,2}}"
    rf"(?:{_SIDE}|{_NTH})\b"
)

_ROOF = re.compile(r"\broof")
_SEEN_FROM_ABOVE = re.compile(
    rf"\broof|\b{lexicon.any_of(lexicon.COLOURS)}(?: \w+)? "
    r"(?:building|house|shed|barn|hall|warehouse|one|car|van|truck)s?\b"
    r"|\b(?:the|an?)(?: \w+)? (?:pool|pond|field|trees?|grove|greenhouses?|solar|tanks?|boats?|barn|shed"
    r"|tennis|running track|van|truck)\b"
    r"(?! (?:market|shop|store|cafe|bar|pub|inn|hotel|restaurant|tavern|street|road|lane|avenue))"
)
_ONLY_ON_A_MAP = frozenset({
    "bank", "cafe", "church", "cinema", "hospital", "hotel", "library", "museum", "office", "pub", "restaurant",
    "school", "shop", "station", "store", "supermarket", "theatre",
})  # fmt: skip
"""Things of the lexicon that a camera cannot tell from other buildings."""
_OF_THE_STREET = frozenset({
    "street", "streets", "road", "roads", "block", "blocks", "corner", "junction", "junctions", "intersection",
    "intersections", "crossroads", "avenue", "lane",
})  # fmt: skip
_FOR_THE_CAMERA = (lexicon.THINGS | lexicon.LOOKS | lexicon.STAND_INS) - _OF_THE_STREET - _ONLY_ON_A_MAP
_BREAK = re.compile(r"[,;.]? (?:and )?(?:then|after that|afterwards|from there),? |[;.] |,? and (?=\w+ )|, (?=the )")


def read_directions(text: str, senses: Senses) -> Intent | None:
    """None unless the turn gives directions along streets."""
    if senses is Senses.CAMERA:
        return None
    typed = part_words(normalise(text))
    if (negation := split_negation(correct_spelling(typed))) and not _is_directions(negation.asked, senses):
        return None
    if _SECOND_TRY.search(typed) and (_is_sure(typed) or _FOR_THE_CAMERA.isdisjoint(WORD.findall(typed))):
        return NotUnderstood(replies.CORRECTED_MOVE)
    breaks = list(_BREAK.finditer(typed))
    starts, ends = [0, *(cut.end() for cut in breaks)], [*(cut.start() for cut in breaks), len(typed)]
    parts = [correct_spelling(typed[start:end]) for start, end in zip(starts, ends, strict=True)]
    on_streets = [index for index, part in enumerate(parts) if _is_sure(part) or _TURN.search(part)]
    if not on_streets:
        return _by_name(text, " ".join(parts), senses)
    apart = [index for index, part in enumerate(parts) if _climb(part) or _is_aerial(part, senses)]
    first = max((index + 1 for index in apart if index < on_streets[0] and "then" in breaks[index][0]), default=0)
    last = min((index - 1 for index in apart if index > on_streets[-1]), default=len(parts) - 1)
    before, after = (
        typed[: ends[first - 1]] if first else "",
        typed[starts[last + 1] :] if last + 1 < len(parts) else "",
    )
    directions = typed[starts[first] : ends[last]]
    plain = correct_spelling(directions)
    if not _is_directions(plain, senses):
        return None
    is_sure = senses is Senses.MAP or _is_sure(plain)
    # "Turn left at the junction, the red roof is on your right" only says where to look.
    in_sequence = not before and re.match(r"\W*(?:and )?(?:then|after that)", typed[ends[last] :])
    if not is_sure and (before or after) and not in_sequence:
        return None
    if any(_is_a_control(part) for part in parts):
        return NotUnderstood(replies.ONE_AT_A_TIME)
    return Stages((*_stage(before), ByStreets(directions), *_stage(after)), None if is_sure else Seek(text))


def landmark(text: str, senses: Senses) -> Seek | Stages:
    """With no camera, only the map can show a place."""
    on_the_map = senses is Senses.MAP and not _is_aerial(correct_spelling(normalise(text)), senses)
    return Stages((ByStreets(text),)) if on_the_map else Seek(text)


def _by_name(text: str, plain: str, senses: Senses) -> Intent | None:
    """As "take me to Stockmann", which only the map can tell from a landmark or from nonsense."""
    words, bare = set(WORD.findall(plain)), bare_words(plain)
    if not _BY_NAME.match(bare) or _is_aerial(plain, senses) or not lexicon.NOT_PLACES.isdisjoint(words):
        return None
    if senses is Senses.MAP or _ALONG_THE_STREETS.search(bare):
        return Stages((ByStreets(text),))
    if _TO_A_MEASURE.search(bare) or not _BY_NAME.match(bare_words(_AT_A_RATE.sub("", plain))):
        return None
    names_something = not words <= lexicon.KNOWN_WORDS - _ONLY_ON_A_MAP
    if names_something and not find_directions(plain) and words.isdisjoint(_FOR_THE_CAMERA | _OF_THE_STREET):
        return Stages((ByStreets(text),), Seek(text))
    return None


def _is_sure(plain: str) -> bool:
    return any(pattern.search(plain) for pattern in _SURE)


def _is_directions(plain: str, senses: Senses) -> bool:
    turns = _TURN.search(plain) or _NTH_TURN.search(plain)
    if not (turns or topic.is_travel_order(plain) or re.search(r"(?:^|[,.] )(?:walk|keep|stay|take)\b", plain)):
        return False
    if senses is Senses.MAP:
        return not _is_aerial(plain, senses) or _is_sure(plain)
    signs = sum(len(pattern.findall(plain)) for pattern in _SURE)
    if _is_aerial(plain, senses) and (signs < 2 or _ROOF.search(plain)):
        return False
    if turns and not signs:
        says_where = _JUNCTION.search(plain) or _TURN_AT.search(_AT_A_RATE.sub("", plain))
        steps = len(_ORDER_TO_TURN.findall(plain)) + len(_OTHER_STEP.findall(plain))
        is_plain = steps > 2 or _FOR_THE_CAMERA.isdisjoint(WORD.findall(plain))
        return bool(says_where and is_plain and _ORDER_TO_TURN.search(plain))
    if turns:
        return True
    # With no turn, a light or a street may only say where a landmark is: "go to the house by the lights".
    sign = min((found.start() for pattern in _SURE if (found := pattern.search(plain))), default=None)
    return sign is not None and (lexicon.THINGS - _OF_THE_STREET).isdisjoint(WORD.findall(plain[:sign]))


def _is_aerial(plain: str, senses: Senses) -> bool:
    looks = _SEEN_FROM_ABOVE if senses is Senses.BOTH else _ROOF
    return bool(looks.search(plain)) or any(cue.kind is Kind.CLOCK for cue in find_directions(plain))


def _is_a_control(plain: str) -> bool:
    order = set_phrase(plain)
    return isinstance(order, Control) and order.command not in (Command.STOP, Command.RESUME, Command.GO_BACK)


def _climb(plain: str) -> ExactMove | None:
    move = parse_move(plain)
    is_upright = isinstance(move, ExactMove) and all(step.climb_m or step.to_height_m for step in move.steps)
    return move if isinstance(move, ExactMove) and is_upright else None


def _stage(typed: str) -> tuple[Seek | ExactMove, ...]:
    return (_climb(correct_spelling(typed)) or Seek(typed),) if typed else ()
