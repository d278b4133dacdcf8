"""Separates what the operator asks for from what they rule out.

In doubt a negation reaches further, not less far: an order missed costs a turn, and one invented costs a move.
"""

import re

_DONT = r"(?:do ?n[o'; ]?'?t|do'nt|dno'?t|do no|never)"
_NOT = (
    rf"(?:{_DONT}|not|cannot|no longer|no need|no point|no way|no circumstances?|no account|neither|nor"
    r"|(?:should|must|can|ca|wo|would|did|need|are|is|sha) ?n'?t)"
)
_ACTION = (
    r"(?:go|fly|move|head|land|climb|descend|turn|come|return|take|takeoff|proceed|continue|resume|keep|carry|approach"
    r"|cross|follow|hover|travel|rise|drop|ascend|rotate|face|launch|lift|touch|find|visit|get|pass|enter|bother|stop"
    r"|(?:go|fly|mov|head|land|climb|descend|turn|com|return|tak|proceed|continu|approach|cross|follow|hover)ing)\b"
)
_BRIDGE = (
    r"(?:(?:ever|even|you|to|want|wanna|need|like|try|think|should|allowed|permitted|supposed|meant|be|dare|say|tell|ask"
    r"|we|i|it|the|drone|for|have|a|good|idea|safe|ok|okay|yet|please|just|really|must|are|more|further|any) )*"
)
_OPENING = r"(?:^|(?<=[,.;:!?(\"-]) ?)(?:(?:and|but|then|so|no|nope|please|ok|okay|actually|just|definitely|wait) )*"
_FORBIDDEN = re.compile(
    rf"(?<!\bi )\b{_DONT}\b(?! (?:worry|forget|miss|hesitate|know|care|mind|stop (?:until|till)|(?:you )?see)\b)"
    rf"|\b{_NOT},? {_BRIDGE}{_ACTION}(?! (?:until|till)\b)|\b(?:{_DONT}|didn'?t|did not) (?:want|mean|say|need|ask)\b"
    rf"|\bno (?:more )?(?:(?=\w+ing\b){_ACTION}|land\b|take[ -]?off|[0-9]|further|higher|lower)"
    r"|\b(?:anywhere|anything) (?:but|except)\b|\bunder no\b|\bno need\b"
)
_SHUNNED = re.compile(
    r"\b(?:avoid|ignore|skip|forget(?! to)|disregard|refrain|(?:stay|keep|steer|get|move|fly|go) (?:well )?(?:away|clear|out of)"
    r"|(?:stay|keep) off)\b"
)
_RULED_OUT = re.compile(
    rf"{_OPENING}(?:(?:it|that|this)(?:'?s| is)? )?(?:not|isn'?t)\b"
    r"(?! (?:(?:this|that)(?: one)?|it|there|here|quite|sure|really)(?:$|[,.!])| (?:far|too|in|yet|visible|sure)\b)"
    r"|(?:^|(?<=[,.;!?]))[^,.;!?]{1,80}\b(?:(?:is|are) (?:not|n'?t)|isn'?t) (?:it|where|what|(?:the|your|our|my) (?:one|destination|target|goal))\b"
    r"|(?:^|(?<=[,.;!?]))[^,.;!?]{1,80}\b(?:forbidden|prohibited|off[ -]limits|not allowed|not permitted|no[ -]fly|no-go)\b"
)
_IMPERATIVE = r"(?:go|fly|head|move|take|find|try|pick|choose|use|continue|keep going|carry on|follow|turn|proceed|look for)\b"
_ASSERTION = (
    r"(?:i mean|i meant|i want|i said|it'?s (?!not)|it is (?!not)|(?:the |your )?(?:destination|target|goal) is (?!not))"
)
_NEW_CLAUSE = re.compile(
    rf"(?:[,;:]| -) ?(?:just |please |rather )?(?:{_IMPERATIVE}(?![^.;!?]*\bn?or\b)|{_ASSERTION})|[.!?;](?![0-9])"
    r"|\b(?:but|instead(?! of))\b|,(?=[^,.;!?]* instead\b(?! of))|,(?= the (?:other|next)\b)"
)
_NEXT_ORDER = re.compile(rf"\b(?:and|then) {_IMPERATIVE}")
_NEXT_PHRASE = re.compile(r",(?![^.;!?]*\bn?or\b)")
_TAKES_IT_BACK = re.compile(
    rf"(?:\w+ )?(?:{_NOT}|avoid|ignore|skip|forget|disregard|(?:stay|keep) away(?: from)?)"
    r"(?: (?:want|you|to|go|fly|head|move|approach|do|bother|near|over|there|it|that|this|them|yet|now|please|after all))*\W*"
)
_DANGLING = re.compile(rf"(?:{_NOT}|under no \w+)(?: ever| you dare)?\W")


def split_negation(text: str) -> tuple[str, list[str]]:
    """What is left of a normalised text without its negated parts, and those parts."""
    kept, negated = "", []
    while found := _first_negation(text):
        start, end = found
        part = text[start:end].strip()
        negated.append(part)
        # "The red roof? Don't go there" takes back what came before.
        kept = "" if _TAKES_IT_BACK.fullmatch(part) else kept + text[:start]
        text = text[end:]
    return kept + text, negated


def _first_negation(text: str) -> tuple[int, int] | None:
    kinds = ((_FORBIDDEN, []), (_SHUNNED, [_NEXT_ORDER]), (_RULED_OUT, [_NEXT_PHRASE]))
    found = [(match, ends) for pattern, ends in kinds if (match := pattern.search(text))]
    if not found:
        return None
    match, ends = min(found, key=lambda pair: pair[0].start())
    # In "do not, whatever happens, fly north" the order is still to come.
    dangling = _DANGLING.match(text, match.start())
    if dangling and not dangling[0].endswith(" "):
        return match.start(), len(text)
    stops = [stop.start() for pattern in (_NEW_CLAUSE, *ends) if (stop := pattern.search(text, match.end()))]
    return match.start(), min(stops, default=len(text))
