"""Tells an order from talk about one: a question, a supposition, a plan for later, or what someone else said."""

import re

from talkdown.dialog import lexicon, replies, topic
from talkdown.dialog.phrases import REQUEST, without_courtesy
from talkdown.dialog.spelling import WORD

_VERBS = lexicon.ORDER_VERBS - {"stop"}
"""The patterns read a text in which § stands for each letter of these, so they are short and quick to compile."""
_WENT = r"(?:§+|flew|flown|went|gone)(?![\w§])"
_LEAD_IN = r"[^\w§]{0,3}(?:(?:and|but|so|ok|okay|hey|drone|now|just|maybe|let'?s),? ){0,4}"
_CLAUSE = rf"(?:^|(?<=[,.;:!?]) | - ){_LEAD_IN}"
_SENTENCE = rf"(?:^|(?<=[.;!?]) ){_LEAD_IN}"
_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|have|has|should|shall|would|will|can|could|may|might)(?:n'?t)?"
_ASKS = (
    rf"(?!{REQUEST}\b|do (?:that|this|it|you (?:see|mind))\b|can i (?:§+|have|see))"
    rf"(?:{_AUXILIARY} (?:you|we|i|it|he|she|they|the|that|this)|(?:can|could|does|did) \w+(?= §+)|why|whether|who)\b"
)
_SAYS = r"(?:said|says|saying|told \w+|tells \w+|asked(?: \w+)?|wrote|reads|shouted|yelled|typed|suggested)"
_DOUBTS = {
    replies.ONLY_A_QUESTION: re.compile(
        rf"{_CLAUSE}{_ASKS}[^.;!?]{{0,80}}? {_WENT}"
        r"|\b(?:wonder(?:ing)?|not sure|unsure|deciding) (?:whether|if(?! you (?:could|can|would)\b))\b"
        rf"|{_SENTENCE}§+ (?:back )?(?:to|towards?|over)\b(?![^?]*please)[^,.;:!?]{{0,80}}(?=\?\W*$)"
    ),
    replies.ONLY_SUPPOSED: re.compile(
        rf"{_CLAUSE}(?:what if|suppos(?:e|ing)|imagine|pretend|assum(?:e|ing)|say) (?:that )?(?:you|we|i)\b"
        rf"|\b(?:hypothetical(?:ly)?|theoretically|in theory)\b|{_SENTENCE}(?:for (?:example|instance)|e\.g\b)"
        # "If you go north you will see a barn" says where the barn is.
        rf"|{_SENTENCE}if (?:you|we|i) (?:were to|said|asked|told|{_WENT})"
        r"(?![^.;!?]*(?:\b(?:see|notice|spot|there(?:'?s| is| are)|destination)\b|(?:,|then|'ll|will) §+))"
    ),
    replies.ONLY_REPORTED: re.compile(
        rf"(?:(?<!\bi )(?<!\bwe )|(?<=earlier i ))\b{_SAYS}[ ,:\"']+(?:(?:you|we) (?:should|could|must) |to )?§+"
        r"|(?<![^ ])\"§+ (?:to|back|[0-9])"
        rf"|{_SENTENCE}(?:(?:\w+ ){{0,2}}?(?<!one )(?:i|we|he|she|they)(?: already| just| once)? "
        r"(?:went|flew|drove|walked|ran|parked)\b"
        r"|(?:last time |earlier |before )?you(?: already)? (?:went|flew) to\b(?![^.;!?]*wrong)"
        r"|(?:i'?ll|i will|i'?m|i am|he|she|they|the other \w+ is)(?: \w+)? "
        r"(?:§+|(?:walk|driv|run)(?:e|n?ing)?) (?:over )?to (?:the|an?|my)\b)"
    ),
}
_NOT_YET = re.compile(
    r"\b(?:tomorrow|next (?:time|week)|on my (?:mark|signal|command|word|go)|(?:get|be) (?:ready|prepared) to"
    r"|(?:when|once|after|if) (?:i|we) (?:say|tell you|give (?:you )?the)|(?:prepare|stand ?by) to"
    r"|in (?:\w+ )?(?:minutes?|mins?|hours?|a while)|in [0-9]+ ?(?:s|secs?|seconds)\b"
    r"|after (?:lunch|dinner|dark|sunset|sunrise)\b|not (?:yet|now)\W*$"
    r"|to (?:the|that)(?: \w+){1,3} later(?: on)?\W*$)|^(?:maybe )?later\b"
)
"""These put off the whole turn."""
_CONDITION = re.compile(
    r"\b(?:unless|only if|provided that|on condition)\b|\b(?:if|when|once|as long as|as soon as) (?:\S+ ){0,4}"
    r"(?:battery|windy?|weather|rain(?:s|ing)?|gps|permission|clearance)\b(?! (?:turbine|farm|station|mast))"
)
_CLAUSE_SO_FAR = re.compile(r"[^,.;:!?]{0,80}$")
_END_OF_DOUBT = re.compile(r"[.;!?](?![0-9])|,? (?:so|but)\b|$")
_EMBEDDED = re.compile(
    r"(?P<lead_in>[^,.;:!?]*?) (?:to|you|might|may|could|would|should) §+ (?:to|towards?|over) (?!is\b)[^,.;:!?]*"
)
_WANTS = re.compile(
    r"^(?:you|we|you're|you are)$|\bis$|\b(?:wants?|needs?|like|love|have|has|got|going|try|asking|telling|able|think"
    r"|suggest|recommend|remember|forget|hesitate|time|best|better|good|nice|safe|if|when|once|and|then)\b"
)


def why_no_order(plain: str) -> str | None:
    """Takes normalised, corrected text that names a place. None if any of it really asks to go there."""
    if _NOT_YET.search(plain) and "destination" not in plain:
        return replies.NOT_YET
    if _CONDITION.search(plain):
        return replies.NO_CONDITIONS
    rest, reason = plain, None
    for reply, pattern in _DOUBTS.items():
        while doubt := pattern.search(_mark_verbs(rest)):
            rest, reason = _without_its_clause(rest, doubt), reason or reply
    if reason is None:
        return None if _is_wanted(plain) else replies.NO_ORDER
    return None if topic.is_travel_order(rest) or topic.asks_for_a_place(rest) or topic.locates(rest) else reason


def _mark_verbs(text: str) -> str:
    """Keeps each word's place."""
    return WORD.sub(lambda word: "§" * len(word[0]) if word[0] in _VERBS else word[0], text)


def _without_its_clause(text: str, doubt: re.Match[str]) -> str:
    start, end = _CLAUSE_SO_FAR.search(text, 0, doubt.start()), _END_OF_DOUBT.search(text, doubt.end())
    assert start and end
    return f"{text[: start.start()]}. {text[end.end() :]}"


def _is_wanted(plain: str) -> bool:
    """In "it would be a shame to fly to the barn" all depends on the lead-in, so it must be one that is known."""
    bare = " ".join(without_courtesy(plain).split())
    embedded = _EMBEDDED.match(_mark_verbs(bare))
    if not embedded or topic.is_travel_order(plain):
        return True
    lead_in = bare[: embedded.end("lead_in")]
    return (
        bool(_WANTS.search(lead_in)) or topic.names_a_place(lead_in) or topic.asks_for_a_place(bare[embedded.end() :])
    )
