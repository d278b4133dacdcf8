"""From the operator's words to an intent."""

import re
from dataclasses import replace

from talkdown import limits
from talkdown.dialog import lexicon, replies, stops, topic
from talkdown.dialog.distances import ambiguous_distance
from talkdown.dialog.intents import (
    Command,
    Confirm,
    Control,
    Describe,
    ExactMove,
    Intent,
    NoMove,
    NotUnderstood,
    Seek,
    Stages,
)
from talkdown.dialog.mood import why_no_order
from talkdown.dialog.moves import parse_mistyped_move, parse_move, what_is_missing, why_unclear
from talkdown.dialog.negation import Negation, order_after_a_bare_no, split_negation
from talkdown.dialog.phrases import FIRM_STOP, REQUEST, agrees, set_phrase
from talkdown.dialog.rejections import is_rejection
from talkdown.dialog.spelling import WORD, correct_spelling
from talkdown.dialog.streets import Senses, landmark, read_directions
from talkdown.dialog.text import normalise

_STOP = Control(Command.STOP)
_LEADING_NO = re.compile(r"^(?:(?:no+|nope|nah) ?[,.!;-]+ ?)+")
_HAS_A_VERB = re.compile(r"\b(?:go|fly|move|head|climb|descend|turn|rotate|face|rise|drop|ascend|come|nudge)\b")
_POLITE = re.compile(rf"\b(?:(?!\w+ we (?:land|take ?off)){REQUEST}|please)\b")
_CHAINED_CONTROL = re.compile(r"\b(?:take ?off|land|(?:come|go|return|fly) home)\b")


def interpret(text: str, answering: bool = False, senses: Senses = Senses.CAMERA) -> Intent:
    """Never raises. `answering` says that the navigator has asked a question and waits for the answer."""
    if stops.is_stop(text):  # Before spelling, whose dictionary takes a moment to load.
        return _STOP
    if len(text) > limits.MAX_TEXT_CHARS or len(plain := normalise(text)) > limits.MAX_TEXT_CHARS:
        return NotUnderstood(replies.TOO_LONG)
    if not plain:
        return NotUnderstood(replies.EMPTY)
    plain = correct_spelling(plain)
    intent = _reading(plain, text, answering, senses)
    if _moves(intent) and (order := order_after_a_bare_no(plain)):
        return NoMove(replies.AMBIGUOUS_NO.format(order), forbids=True)
    if _moves(intent) and (doubt := _doubt(intent, plain, answering)):
        intent = NotUnderstood(doubt)
    return _STOP if isinstance(intent, NotUnderstood) and stops.says_stop(plain) else intent


def _moves(intent: Intent) -> bool:
    return isinstance(intent, Seek | Stages | ExactMove | Control) and intent != _STOP


def _doubt(intent: Intent, plain: str, answering: bool) -> str | None:
    if distance := ambiguous_distance(plain):
        return replies.AMBIGUOUS_NUMBER.format(distance)
    if not (answering and isinstance(intent, Seek)) and (unclear := why_unclear(plain)):
        return unclear
    is_an_answer = answering and lexicon.ORDER_VERBS.isdisjoint(WORD.findall(plain))
    return why_no_order(plain) if isinstance(intent, Seek | Stages) and not is_an_answer else None


def _reading(plain: str, text: str, answering: bool, senses: Senses) -> Intent:
    if stops.retracts(plain):
        return _STOP
    if stop := stops.opening_stop(plain):
        return _after_a_stop(stop, plain[len(stop) :], text, answering, senses)
    return _meaning(plain, text, answering, senses)


def _after_a_stop(stop: str, rest: str, text: str, answering: bool, senses: Senses) -> Intent:
    """A new order replaces a stop ("wait, the other one"); a reason does not ("stop, there's a tree")."""
    if not re.match(r"[,.;:!]| -| (?:and|then|no)\b", rest):
        return _STOP
    rest = re.sub(r"^\W*(?:(?:and|then) )*", "", rest)
    intent = _meaning(rest, text, answering, Senses.CAMERA)
    if isinstance(intent, Seek | NotUnderstood) and isinstance(directions := read_directions(rest, senses), Stages):
        return directions
    if isinstance(intent, Seek):
        corrects = not re.search(FIRM_STOP, stop) and re.match(r"(?:no\W+)?(?:the|not|i meant?)\b", rest)
        return intent if corrects or topic.is_travel_order(rest) else _STOP
    return intent if isinstance(intent, Control | ExactMove) and intent != Control(Command.RESUME) else _STOP


def _meaning(plain: str, text: str, answering: bool, senses: Senses) -> Intent:
    if answering and agrees(plain):
        return Confirm()
    if order := _whole_order(plain, answering):
        return order
    if is_rejection(plain):
        return Seek(text)
    must_stop = stops.gives_a_reason_to_stop(plain)
    if not must_stop and (directions := read_directions(text, senses)):
        if not (isinstance(directions, Stages) and directions.otherwise):
            return directions
        otherwise = _meaning(plain, text, answering, Senses.CAMERA)
        if isinstance(otherwise, Seek | NotUnderstood):
            return replace(directions, otherwise=otherwise)
        return replace(directions, otherwise=None) if otherwise == _STOP else otherwise
    if negation := split_negation(plain):
        return _despite_negation(negation, plain, text, answering)
    if must_stop:
        return _STOP
    if topic.asks_what_is_visible(plain):
        return Describe()
    if topic.names_a_place(plain):
        return Seek(text) if answering else landmark(text, senses)
    points = topic.points_at_something(plain)
    if stops.has_firm_stop(plain, may_be_a_goal=points):
        return _STOP
    if _CHAINED_CONTROL.search(plain) and re.search(r"\b(?:and|then)\b", plain):
        return NotUnderstood(replies.ONE_AT_A_TIME)
    if answering and topic.could_be_an_answer(plain):
        return Seek(text)
    if points and not stops.has_mild_stop(plain):
        return Seek(text)
    return NotUnderstood(what_is_missing(plain) or replies.NOT_UNDERSTOOD)


def _whole_order(plain: str, answering: bool) -> Intent | None:
    order = _LEADING_NO.sub("", plain)
    intent = set_phrase(plain)
    if intent is None and isinstance(after_no := set_phrase(order), Control):
        intent = after_no
    # As an answer, "80 m north" says where the landmark is.
    if intent is None and (not answering or _HAS_A_VERB.search(order)):
        intent = parse_move(order) or parse_mistyped_move(order)
    if intent and _moves(intent) and "?" in plain and not _POLITE.search(plain):
        return NotUnderstood(replies.ORDER_OR_QUESTION)
    return intent


def _despite_negation(negation: Negation, plain: str, text: str, answering: bool) -> Intent:
    if set_phrase(negation.asked) == _STOP:
        return _STOP
    if negation.forbids:
        wants_a_place = topic.asks_for_a_place(negation.asked)
    else:  # "Not the red one" picks the other of two, but says nothing of where to go unless the drone has asked.
        wants_a_place = topic.names_a_place(negation.asked) or (answering and topic.could_be_an_answer(plain))
    # Of "the wise shepherd never trusts a wolf", what is not negated looks like a description.
    if wants_a_place and (answering or topic.is_travel_order(negation.asked) or not topic.is_a_saying(plain)):
        return Seek(text)
    if all(map(stops.forbids_stopping, negation.parts)):
        return NoMove(replies.NOT_STOPPING)
    return NoMove(replies.WILL_NOT, forbids=True)
