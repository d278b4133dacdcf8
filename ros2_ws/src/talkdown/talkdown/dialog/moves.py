"""Exact moves. Each direction and distance becomes a numbered mark, and the marked text must parse to its end."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import OSA

from talkdown.dialog import lexicon, replies
from talkdown.dialog.body import BACK_UP, SLIGHT_DEG
from talkdown.dialog.compass import DEGREES, SLIGHTLY
from talkdown.dialog.cues import Direction, Distance, Kind, find_directions, find_distances
from talkdown.dialog.intents import Command, Control, ExactMove, NotUnderstood, Step
from talkdown.dialog.numbers import NUMBER, NUMBER_START
from talkdown.dialog.phrases import TAKE_OFF, without_courtesy
from talkdown.dialog.spelling import WORD, is_word
from talkdown.dialog.topic import names_a_place

NUDGE_M = 15.0
NUDGE_HEIGHT_M = 10.0
MAX_STEP_M = 100_000.0
"""Far outside any envelope, and far short of going round the Earth and back inside it."""

_GO = (
    r"(?:(?:go|fly|move|head|proceed|travel|continue|keep going|keep flying|carry on|come|drift|slide|shift|strafe"
    r"|advance|scoot|take (?:me|us|it)) (?:, )*)"
)
_HERE = r"(?:here|there|you|where you are|(?:your )?(?:current |present )?(?:position|location))"
_GLUE = (
    r"(?:(?:about|around|roughly|approximately|approx|like|exactly|precisely|another|further|farther|more|again|for|by"
    r"|to|towards?|the|your|in|on|a|due|true|direction|of|distance|straight|directly|over|off|side|only|some"
    rf"|from {_HERE}) )*"
)
_AFTERWORD = rf"(?:(?:direction|side|more|further|farther|again|ish|(?:of|from) {_HERE}) )*"
_WAY = rf"(?:at (?:about |around |your |the )*)?(?P<way>@[0-9]+|{BACK_UP}|back) "
_LENGTH = r"(?P<length>#[0-9]+) "
_LITTLE = rf"(?:(?:{SLIGHTLY}|a tiny bit|a smidge|a hair|little|bit) )"
_UP = r"climb|ascend|rise|gain|up|upwards?|higher|raise|increase"
_DOWN = r"descend|drop|sink|lose|down|downwards?|lower|reduce|decrease"
_VERTICAL = (
    rf"(?:{_GO}|get )?(?:straight |back )?(?P<sense>{_UP}|{_DOWN}) (?:back )?(?:(?:up|down|higher|lower) )?"
    r"(?:(?:your |the )?(?:height|altitude) )?"
)
_LEVEL = r"(?:(?:a|an|the|your) )?(?:height|altitude) (?:(?:of|to) )?"
_HIGH = r"(?:(?:high|up|agl|(?:of |in )?(?:height|altitude)|above (?:the )?(?:ground|terrain)(?: level)?) )"
_ABOUT = r"(?:(?:about|around|roughly|exactly) )?"
_TURN = (
    r"(?:(?:turn|rotate|yaw|spin|pivot|face|point|look|(?:turn|rotate) to face|(?:make|take|do) a"
    r"|(?:set|change) (?=@)) ?)"
)
_TAKE_OFF_TO = re.compile(
    rf"(?:, )*{TAKE_OFF} (?:, )?(?:and )?(?:climb |hover |go up )?(?:to |at )?(?:{_LEVEL})?{_ABOUT}{_LENGTH}"
    rf"{_HIGH}?(?:, )*"
)
_JOINT = re.compile(r"(?:(?:,|and|then|than|first|next|finally|after that|afterwards|followed by|also) )*")
_ADDS = re.compile(r"\b(?:another|more|further|farther|again)\b")
_ENDING = re.compile(r"(?:(?:stop|hold|hover|wait|stay)(?: there| position)? )?(?:, )*")
_ABOUT_TURN = re.compile(r"turn|spin|u[ -]?turn|about[ -]|(?:do|make) a 180")
_STRAY_NUMBER = re.compile(rf"(?<![@#]){NUMBER_START}{NUMBER}(?![a-z])")
_COORDINATES = re.compile(r"[0-9]\.[0-9]{2}[0-9]*[ ,°ns-]{1,5}[0-9]{1,3}\.[0-9]{2}")
_NEVER_MISTYPED = lexicon.KNOWN_WORDS | lexicon.MANNERS
_MOVE_WORDS = sorted(lexicon.KNOWN_WORDS - lexicon.THINGS - lexicon.LOOKS)
_SAFE_TO_GUESS = {"go", "fly", "move", "head", "turn", "the", "your", "and", "then", "for", "about"}
_LONGEST_MISTYPED_CHARS = 120
_SECOND_TRY = re.compile(
    r"\b(?:sorry|actually|(?:wh)?oops|i meant?|rather|make (?:that|it)|correction|no|oh|uh+|um+|er+m?|hm+|well(?=,))\b"
    r"(?!\W*(?:and|then)\b)"
)
_MAX_SECOND_TRIES = 8
"""Each costs a reading of the whole text."""
_SEA_LEVEL = re.compile(r"\b(?:sea[ -]level|a?msl|asl)\b")
_MINUS = re.compile(r"(?:(?<![0-9a-z])-|\bminus )$")


@dataclass(frozen=True)
class _Marked:
    text: str
    """Words, commas, `@i` for `directions[i]` and `#i` for `distances[i]`, each followed by a space."""
    source: str
    directions: list[Direction]
    distances: list[Distance]
    has_minus: bool

    def metres(self, match: re.Match[str], group: str = "length") -> float:
        return self.distances[int(match[group][1:])].metres

    def way(self, match: re.Match[str]) -> tuple[float, Kind, str]:
        """Degrees, kind and wording."""
        if match["way"].startswith("back"):
            return 180.0, Kind.BODY, match["way"]
        direction = self.directions[int(match["way"][1:])]
        return direction.degrees, direction.kind, self.source[direction.start : direction.end]


def parse_move(text: str) -> ExactMove | Control | NotUnderstood | None:
    """Takes normalised, corrected text. None unless the whole of it is a move, or a take-off to a height."""
    marked = _mark(text)
    take_off = _TAKE_OFF_TO.fullmatch(marked.text)
    steps = () if take_off else _steps(marked)
    if not (take_off or steps):
        return None
    if marked.has_minus:
        return NotUnderstood(replies.NEGATIVE_DISTANCE)
    if any(distance.metres > MAX_STEP_M for distance in marked.distances):
        return NotUnderstood(replies.TOO_FAR)
    return Control(Command.TAKE_OFF, marked.metres(take_off)) if take_off else ExactMove(steps)


def why_unclear(text: str) -> str | None:
    """For a move that would be misread: "50 m north, sorry, 30 m north" is neither 80 m nor a landmark."""
    if _COORDINATES.search(text) and not names_a_place(text):
        return replies.NO_COORDINATES
    if _SEA_LEVEL.search(text) and find_distances(text):
        return replies.NO_SEA_LEVEL
    for slip in islice(_SECOND_TRY.finditer(text), _MAX_SECOND_TRIES):
        before, after = text[: slip.start()], text[slip.end() :]
        amends = find_directions(after) or find_distances(after) or parse_move(after)
        if amends and parse_move(before) and not names_a_place(after):
            return replies.CORRECTED_MOVE
    return None


def parse_mistyped_move(text: str) -> ExactMove | NotUnderstood | None:
    """For a typo that only the move round it explains. A guess that decides where to go is not flown."""
    strange = [word for word in WORD.findall(without_courtesy(text)) if word not in _NEVER_MISTYPED]
    if len(strange) != 1 or len(text) > _LONGEST_MISTYPED_CHARS:
        return None
    near = process.extract(strange[0], _MOVE_WORDS, scorer=OSA.distance, score_cutoff=1, limit=None)
    mended = {word: re.sub(rf"(?<![a-z]){strange[0]}\b", word, text) for word, _, _ in near}
    moves = {word: move for word, guess in mended.items() if isinstance(move := parse_move(guess), ExactMove)}
    if not moves:
        return None
    word, move = next(iter(moves.items()))
    is_sure = len(set(moves.values())) == 1 and word in _SAFE_TO_GUESS and not is_word(strange[0])
    return move if is_sure else NotUnderstood(replies.MISTYPED.format(strange[0]))


def what_is_missing(text: str) -> str | None:
    """Why a text that looks like a move is not one; None if it does not look like one."""
    if _COORDINATES.search(text):
        return replies.NO_COORDINATES
    marked = _mark(text)
    vertical = re.search(rf"\b(?:{_UP}|{_DOWN}|height|altitude)\b", marked.text)
    ordered = re.match(rf"(?:, )*(?:{_GO}|{_TURN}|{_UP}|{_DOWN}|[@#0-9])", marked.text)
    if not ordered:
        return None
    if _STRAY_NUMBER.search(marked.text):
        if re.match(_TURN, marked.text):
            return replies.NO_SIDE
        return replies.UNCLEAR_MOVE if re.search(DEGREES, marked.text) else replies.NO_UNIT
    if marked.distances:
        return replies.UNCLEAR_MOVE if marked.directions or vertical else replies.NO_DIRECTION
    if marked.directions:
        return replies.NO_DISTANCE
    return replies.NO_HEIGHT if vertical else None


def _mark(text: str) -> _Marked:
    directions, distances = find_directions(text), find_distances(text)
    marks = [(cue.start, cue.end, f"@{index} ") for index, cue in enumerate(directions)]
    marks += [(cue.start, cue.end, f"#{index} ") for index, cue in enumerate(distances)]
    unmarked = re.sub("[@#]", "_", text.replace(" @ ", "   "))
    pieces, position = [], 0
    for start, end, mark in sorted(marks):
        pieces += [unmarked[position:start], mark]
        position = max(position, end)
    joined = re.sub(r"minus (?=#)|(?<=approx)\.", "", "".join([*pieces, unmarked[position:]]).replace("&", " and "))
    words = re.findall(r"[@#][0-9]+|[\w'°]+|,", re.sub("[.;!]", ",", without_courtesy(joined)))
    marked = "".join(f"{word} " for word in words if word != "'")
    has_minus = any(_MINUS.search(text, 0, distance.start) for distance in distances)
    return _Marked(marked, text, directions, distances, has_minus)


def _steps(marked: _Marked) -> tuple[Step, ...]:
    steps: list[Step] = []
    position = 0
    while True:
        joint = _JOINT.match(marked.text, position)
        run_on = bool(steps) and not (joint and joint[0])
        position = joint.end() if joint else position
        if _ENDING.fullmatch(marked.text, position):
            return tuple(steps)
        for pattern, read in _FORMS:
            match = pattern.match(marked.text, position)
            # "Climb to 20 m higher" is not a climb and then a nudge.
            if match and run_on and "#" not in match[0] and read is not _turn:
                continue
            if match and (step := read(marked, match, steps[-1] if steps else None)):
                is_in_sequence = re.search(r"[a-z]", joint[0] if joint else "") or _ADDS.search(match[0])
                if steps and not is_in_sequence and _restates(step, steps[-1]):
                    return ()
                steps.append(step)
                position = match.end()
                break
        else:
            return ()


def _restates(step: Step, previous: Step) -> bool:
    """As "50 m north, 30 m north" may."""
    same_way = (step.direction_deg, step.from_nose) == (previous.direction_deg, previous.from_nose)
    return bool(same_way and step.distance_m and previous.distance_m) or step.climb_m * previous.climb_m > 0


def _across(marked: _Marked, match: re.Match[str], _: Step | None) -> Step | None:
    degrees, kind, wording = marked.way(match)
    if _ABOUT_TURN.match(wording):
        return None
    height_m = marked.metres(match, "height") if match["height"] else None
    return Step(marked.metres(match), degrees, kind is not Kind.COMPASS, to_height_m=height_m)


def _nudge(marked: _Marked, match: re.Match[str], _: Step | None) -> Step | None:
    degrees, kind, wording = marked.way(match)
    slight = re.match(SLIGHTLY, wording)
    if _ABOUT_TURN.match(wording) or not (slight or re.search(rf"{_LITTLE}|further|farther|more|nudge", match[0])):
        return None
    return Step(NUDGE_M, math.copysign(90, degrees) if slight else degrees, kind is not Kind.COMPASS)


def _onward(marked: _Marked, match: re.Match[str], previous: Step | None) -> Step | None:
    """The second half of "face east and fly 50 m"."""
    turned = previous and (previous.turn_deg or previous.to_heading_deg is not None)
    return Step(marked.metres(match), from_nose=True) if turned else None


def _to_height(marked: _Marked, match: re.Match[str], _: Step | None) -> Step:
    return Step(to_height_m=marked.metres(match))


def _climb(marked: _Marked, match: re.Match[str], _: Step | None) -> Step | None:
    if re.search(rf"\b(?:{_UP})\b", match[0]) and re.search(rf"\b(?:{_DOWN})\b", match[0]):
        return None
    metres = marked.metres(match) if "length" in match.re.groupindex else NUDGE_HEIGHT_M
    return Step(climb_m=metres if re.fullmatch(_UP, match["sense"]) else -metres)


def _turn(marked: _Marked, match: re.Match[str], _: Step | None) -> Step | None:
    degrees, kind, wording = marked.way(match)
    by_an_angle = kind is Kind.BODY and re.search(DEGREES, wording) and not marked.distances
    if not (match["verb"] or match["noun"] or by_an_angle or _ABOUT_TURN.match(wording) or "turn" in wording):
        return None
    if kind is Kind.COMPASS:
        return None if match["little"] else Step(to_heading_deg=degrees)
    return Step(turn_deg=math.copysign(SLIGHT_DEG, degrees) if match["little"] else degrees)


_AT_HEIGHT = rf"(?:at (?:{_LEVEL})?(?P<height>#[0-9]+) {_HIGH}?)?"
_Reader = Callable[[_Marked, re.Match[str], Step | None], Step | None]
_GRAMMAR: tuple[tuple[str, _Reader], ...] = (
    # "80 m north", "north for 80 m"
    (rf"{_GO}?{_GLUE}{_LENGTH}(?:, (?=(?:at )?@[0-9]+ (?:, )*$))?{_GLUE}{_WAY}{_AFTERWORD}{_AT_HEIGHT}", _across),
    (rf"{_GO}?{_GLUE}{_WAY}(?:, (?=(?:about )?#[0-9]+ (?:, )*$))?{_GLUE}{_LENGTH}{_AFTERWORD}{_AT_HEIGHT}", _across),
    # "descend to 40 m", "set altitude 40 m", "fly at 40 m"
    (rf"{_VERTICAL}(?:to |and maintain )(?:{_LEVEL})?{_ABOUT}{_LENGTH}{_HIGH}?", _to_height),
    (rf"(?:{_GO}|set |change |get |hover |hold |maintain )?(?:to |at )?{_LEVEL}{_ABOUT}{_LENGTH}", _to_height),
    (rf"(?:(?:fly|hover|level off) at|(?:{_GO}|get )to(?= #[0-9]+ {_HIGH})) {_ABOUT}{_LENGTH}{_HIGH}?", _to_height),
    # "climb 10 m", "10 m higher"
    (
        rf"{_VERTICAL}(?:by )?{_ABOUT}(?:another )?{_LENGTH}"
        r"(?:(?:more|higher|lower|of height|of altitude|(?:up|down)(?! #)) )?",
        _climb,
    ),
    (
        rf"{_GO}?{_ABOUT}(?:another )?{_LENGTH}(?:straight |further )?"
        r"(?P<sense>up|upwards?|higher|down|downwards?|lower) ",
        _climb,
    ),
    # "turn left", "face east"
    (
        rf"(?P<verb>{_TURN})?{_GLUE}(?:sharp |hard )?{_WAY}(?P<little>{_LITTLE})?"
        rf"(?P<noun>turn (?!{_GLUE}@))?{_AFTERWORD}",
        _turn,
    ),
    # "a bit further north", "a bit higher", "climb a little", "lower"
    (rf"(?:{_GO}|nudge (?:it )?)?{_LITTLE}?{_GLUE}{_WAY}{_LITTLE}?{_AFTERWORD}", _nudge),
    (rf"{_GO}?{_LITTLE}(?:further |more )?(?P<sense>up|higher|down|lower) ", _climb),
    (rf"{_VERTICAL}{_LITTLE}(?:(?:more|higher|lower|further) )?", _climb),
    (rf"(?:{_GO}|climb |drop |get )?(?P<sense>higher|lower) ", _climb),
    (rf"{_GO}(?:for )?{_ABOUT}{_LENGTH}", _onward),
)  # fmt: skip
_FORMS = tuple((re.compile(pattern), read) for pattern, read in _GRAMMAR)
