"""Separates what the operator asks for from what they rule out.

In doubt a negation reaches further, not less far: an order missed costs a turn, and one invented costs a move.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from talkdown.dialog import lexicon

_DONT = r"(?:do ?n[o'; ]?'?t|do[.!,-]+ ?not|do no|don [to][ot]|never)"
_NOT = (
    rf"(?:{_DONT}|not|cannot|no longer|no need|no point|no way|no circumstances?|no account|neither|nor"
    r"|(?:should|must|can|ca|wo|[wc]ould|did|does|need|are|is|was|were|ai|sha) ?n'?t"
    r"|[a-z]+(?:'t|n''t|n'[ry])|(?:ca|did|should|must)n'|(?:must|should) no)"
)
_ACTION = rf"{lexicon.any_of(verb.removesuffix('e') for verb in lexicon.ORDER_VERBS)}(?:e|ing)?\b"
_ANY_ACTION = rf"(?:{_ACTION}|\w+ (?:over )?to the\b)"
"""After "to" or "you", even a verb that the lexicon lacks."""
_MUST_NOT = (
    rf"(?:(?<!\bi )(?<!why ){_DONT}"
    r"|(?:you|we) (?:(?:should|must|can|may|need|shall|will) ?not|(?:should|must|ca|did|need) ?n'?t)"
    r"|(?:let'?s|better|rather|(?:can|could|would|will) you) not"
    r"|(?:try )?not (?:(?:allowed|permitted|safe|supposed) )?to)"
)
_HARMLESS = (
    r"(?:worry|forget|miss|hesitate|know|care|mind|be|confuse|mistake|mix|(?:you )?see"
    r"|stop (?:until|till)|go (?:too )?far(?=[,.;:]))"
)
_BRIDGE = (
    r"(?:(?:ever|even|you|to|want|wanna|need|like|try|think|should|allowed|permitted|supposed|meant|be|dare|say|tell"
    r"|ask|we|i|it|the|drone|for|have|a|good|idea|safe|ok|okay|yet|please|just|really|must|are|more|further|any) )*"
)
_OPENING = r"(?:^|(?<=[,.;:!?(\"-]) ?)(?:(?:and|but|then|so|no|nope|please|ok|okay|actually|just|definitely|wait) )*"
_NOT_DESCRIBING = r"(?<!that )(?<!that's )(?<!that is )(?<!which is )(?<!why )"
_FAR_FROM_ITS_VERB = (
    rf"\b{_NOT_DESCRIBING}(?:{_NOT}|nobody|no one)\b(?! (?:{_HARMLESS}|(?:too )?far|easy|hard|difficult)\b)"
    rf"(?:(?! (?:so|but|and|then|please)\b| (?:i|we) (?:need|want)\b)[^,.;:!?]){{1,80}}? (?:to|you|we|should) "
    rf"{_ANY_ACTION}(?! (?:too )?far[,.;:])"
)
_UNWISE = (
    r"(?:illegal|dangerous|unsafe|risky|unwise|mistake|bad idea|denied|banned|too \w+|last thing (?:i|we) want is)"
)
_SECOND_THOUGHTS = r"(?:(?:absolutely|definitely|certainly) not|no+|nope|nah|no way|(?:just |only )?(?:kidding|joking))"
_SUBJECT = r"(?:^|(?<=[,.;!?]))[^,.;!?]{1,80}\b"
_FORBIDDEN = re.compile(
    rf"\b{_MUST_NOT}\b(?! {_HARMLESS}\b)"
    rf"|{_NOT_DESCRIBING}\b(?!can(?:'?t|not) find\b|ha(?:s|d|ve)n't){_NOT},? {_BRIDGE}{_ACTION}"
    r"(?! (?:until|till)\b| (?:too )?far[,.;:])"
    rf"|\b(?:{_DONT}|didn'?t|did not) (?:want|mean|say|need|ask|tell)\b"
    rf"|\bno (?:more )?(?:(?=\w+ing\b){_ACTION}|land\b|take[ -]?off|[0-9]|(?:further|higher|lower)(?! than))"
    r"|\b(?:anywhere|anything) (?:but|except)\b|\bunder no\b|\bno need\b"
    r"|^(?!(?:i|we|you|u|ya|now|so|ok|and|but)\b)\w{1,3} need to\b"
    rf"|{_SUBJECT}(?:forbidden|prohibited|off[ -]limits|out of bounds|not allowed|not permitted|no[ -]fly|no-go"
    r"|(?<=\ba )no go|no go (?:zone|area)|(?<=is )restricted|no longer (?:needed|wanted|required))\b"
    r"|\bno longer (?:need|want)\b|\bnothing (?:more )?to (?:see|do|inspect|check)\b"
    rf"|{_FAR_FROM_ITS_VERB}|\b{_UNWISE} (?:for \w+ )?to {_ANY_ACTION}"
    rf"|\b(?:without|rather than|instead of|short of|no \w+ in) (?=\w+ing\b){_ACTION}|\bno \w+ to (?:go|fly|climb)\b"
    rf"|(?:^|(?<=[,.;!?] ))(?=\w+ing\b){_ACTION}[^,.;!?]{{1,80}} (?:is|would be) (?:not|(?:an? )?{_UNWISE})\b"
    rf"|(?<=[,.;!?-] ){_SECOND_THOUGHTS}(?:,? (?:please|yet|thanks))?[.! ]*$"
)
_SHUNNED = re.compile(
    r"\b(?:avoid|refrain|beware|careful|(?:watch|look) out|(?:watch|mind) the|too (?:close|near)"
    r"|(?:stay|keep|steer|get|move|fly|go|back|pull) (?:well )?(?:away|clear|out of)|(?:stay|keep) off|back off from)\b"
)
_RULED_OUT = re.compile(
    r"\b(?:ignore|skip|forget(?! to)|disregard|negative on)\b"
    rf"|{_OPENING}(?:(?:it|that|this)(?:'?s| is)? )?(?:not|isn'?t)\b"
    r"(?! (?:(?:this|that)(?: one)?|it|there|here|quite|sure|really)(?:$|[,.!])"
    r"| (?:far|too|in|yet|visible|sure|easy|hard)\b)"
    rf"|{_SUBJECT}(?:is not|isn'?t) (?:it|where|what|(?:the|your|our|my) (?:one|destination|target|goal))\b"
)
_IMPERATIVE = (
    r"(?:go|fly|head|move|take|find|try|pick|choose|use|continue|keep going|carry on|follow|turn|proceed|look for"
    r"|hover|hold)\b"
)
_ASSERTION = (
    r"(?:i mean|i meant|i want|i said|it'?s (?!not)|it is (?!not)"
    r"|(?:the |your )?(?:destination|target|goal) is (?!not))"
)
_NEW_CLAUSE = re.compile(
    rf"(?:[,;:]| -) ?(?:just |please |rather )?(?:{_IMPERATIVE}(?![^.;!?]*\bn?or\b)|{_ASSERTION})|[.!?;](?![0-9])"
    r"|\b(?:but|instead(?! of))\b|,(?=[^,.;!?]* instead\b(?! of))|,(?= the (?:other|next)\b)"
    rf"|\b(?:as|because) {_ASSERTION}"
)
_NEXT_ORDER = re.compile(rf"\b(?:(?:and|then) {_IMPERATIVE}|until\b|till\b)")
_NEXT_PHRASE = re.compile(r",(?![^.;!?]*\bn?or\b)")
_TAKES_IT_BACK = re.compile(
    rf"(?:\w+ ){{0,2}}(?:{_NOT}|{_SECOND_THOUGHTS}|avoid|ignore|skip|forget|disregard|(?:stay|keep) away(?: from)?)"
    r"(?: (?:want|you|to|go|fly|head|move|approach|do|bother|near|over|there|it|that|this|them|yet|now|please"
    r"|after all))*\W*"
)
_DANGLING = re.compile(rf"(?:{_NOT}|under no \w+)(?: ever| you dare)? ?[^\w ]")
_BARE_NO = re.compile(rf"{_OPENING}no ({_ACTION})(?!.*\b(?:the other|instead(?! of))\b)")
_SCOPES = {_FORBIDDEN: (), _SHUNNED: (_NEXT_ORDER,), _RULED_OUT: (_NEXT_ORDER, _NEXT_PHRASE)}
"""What ends each kind of negation, besides a new clause."""


@dataclass(frozen=True)
class Negation:
    asked: str
    """What is left of the text."""
    parts: tuple[str, ...]
    forbids: bool
    """True of "don't go to the barn", and false of "not the barn"."""


@lru_cache(maxsize=256)
def split_negation(text: str) -> Negation | None:
    """Takes normalised text. None if nothing in it is negated."""
    kept, negated, forbids = "", [], False
    while matches := [match for pattern in _SCOPES if (match := pattern.search(text))]:
        first = min(matches, key=re.Match.start)
        overlapping = [match for match in matches if match.start() < _end_of_scope(first)]
        start, end = first.start(), max(map(_end_of_scope, overlapping))
        forbids |= any(match.re is not _RULED_OUT for match in overlapping)
        part = text[start:end].strip()
        negated.append(part)
        # "The red roof? Don't go there" takes back what came before.
        kept = "" if _TAKES_IT_BACK.fullmatch(part) else f"{kept}{text[:start]}. "
        text = text[end:]
    return Negation(kept + text, tuple(negated), forbids) if negated else None


def order_after_a_bare_no(text: str) -> str | None:
    """The verb of "no go to the barn", which lacks either a comma or a "do". Takes normalised text."""
    return found[1] if (found := _BARE_NO.search(text)) else None


def _end_of_scope(negation: re.Match[str]) -> int:
    text = negation.string
    # In "do not, whatever happens, fly north" the order is still to come.
    if _DANGLING.match(text, negation.start()):
        return len(text)
    ends = (pattern.search(text, negation.end()) for pattern in (_NEW_CLAUSE, *_SCOPES[negation.re]))
    return min((end.start() for end in ends if end), default=len(text))
