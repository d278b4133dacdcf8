"""Tells a new instruction from a correction of the last one, and reads the answers that need no network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from talkdown.dialog.cues import Kind, find_directions, normalise
from talkdown.dialog.negation import split_negation
from talkdown.dialog.spelling import correct_spelling

_REJECTS = re.compile(
    r"^\W*(?:no|nope|nah|negative|neither)\b(?! (?:rush|hurry|problem|worries|further|more|need))"
    r"|\bwrong (?:one|place|roof|building|house)\b|\b(?:not|isn't) (?:that|this) (?:one|roof|house|building)\b"
    r"|\b(?:that|this)(?:'s not| is not| isn't) (?:it|the one)\b"
    r"|\b(?:the other|another|a different)\b(?! (?:side|end|bank|way|direction|corner))"
)
_AMENDS = re.compile(r"\bi (?:meant|mean|said)\b")
_STARTS_AFRESH = re.compile(r"\b(?:never ?mind|forget (?:it|that)|instead|scratch that|new (?:target|goal|plan))\b")
_REFERS_BACK = re.compile(r"\b(?:one|ones|them|two)\b(?! ?(?:o'? ?clock|hundred|thirty))")
_RETURNS = re.compile(r"\b(?:back to|return to|again|passed|earlier|from before)\b")
_FILLERS = frozenset(
    [
        "no",
        "nope",
        "nah",
        "negative",
        "neither",
        "not",
        "isn't",
        "is",
        "it",
        "it's",
        "that",
        "that's",
        "this",
        "the",
        "a",
        "an",
        "one",
        "ones",
        "wrong",
        "other",
        "another",
        "different",
        "place",
        "roof",
        "building",
        "house",
        "i",
        "meant",
        "mean",
        "said",
        "please",
        "sorry",
        "go",
        "to",
        "fly",
        "try",
        "take",
        "of",
        "them",
        "two",
        "both",
        "those",
        "these",
        "option",
        "you",
        "your",
        "mentioned",
        "yes",
        "yeah",
        "yep",
        "ok",
        "okay",
        "correct",
        "right",
        "thanks",
        "m",
    ]
)
_BY_ORDER = (frozenset({"first", "former", "1st"}), frozenset({"second", "latter", "2nd", "other"}))
_AGREES = re.compile(
    r"^\W*(?:yes|yeah|yep|yup|correct|affirmative|ok|okay|sure|exactly|that's (?:it|right)|that one)\b"
)
_SAME_WORDS = {
    "bigger": "larger",
    "big": "larger",
    "large": "larger",
    "small": "smaller",
    "closer": "nearer",
    "gray": "grey",
}


@dataclass(frozen=True)
class FollowUp:
    text: str
    """What is asked for, without what is ruled out."""
    rejects: bool
    """Whether the landmark last chosen or offered is wrong."""
    continues: bool
    """Whether it is about the last instruction."""
    describes: bool
    """Whether it says anything that the network could use."""
    from_here: bool
    """Whether it is worded from where the drone is now."""


def read_follow_up(text: str, *, answering: bool) -> FollowUp:
    text = correct_spelling(normalise(text))
    describes = bool(_content(text))
    rejects = bool(_REJECTS.search(text))
    if answering:
        continues = not _STARTS_AFRESH.search(text)
        # "No, the bigger one" may only deny the question's first half.
        rejects &= not describes
    else:
        about_it = bool(_REFERS_BACK.search(text)) and not _RETURNS.search(text)
        continues = (rejects and not describes) or (about_it and (rejects or bool(_AMENDS.search(text))))
    negation = split_negation(text)
    if negation and (_content(negation.asked) or not continues):
        text = negation.asked if _content(negation.asked) else text
    elif negation and describes:
        rejects, describes = True, False
    from_nose = any(direction.kind is not Kind.COMPASS for direction in find_directions(text))
    return FollowUp(text, rejects, continues, describes, from_nose or bool(re.search(r"\b(?:you|your|here)\b", text)))


def picked_option(answer: str, options: Sequence[str]) -> int | None:
    """The option that an answer repeats, counts out or agrees to. None if it says something new."""
    answer = normalise(answer)
    negation = split_negation(answer)
    if negation and len(options) == 2 and not _content(negation.asked):
        denied = _repeated(_content(" ".join(negation.parts)), options)
        return None if denied is None else 1 - denied
    words = _content(answer) or set(re.findall(r"\bother\b", answer))
    if not words:
        return 0 if _AGREES.search(answer) else None
    return None if negation else _repeated(words, options)


def _repeated(words: set[str], options: Sequence[str]) -> int | None:
    matching = [index for index, option in enumerate(options) if words <= _content(option) | _BY_ORDER[index]]
    return matching[0] if len(matching) == 1 else None


def _content(text: str) -> set[str]:
    text = re.sub(r"\b(north|south)[- ](east|west)", r"\1\2", text.lower())
    words = {_SAME_WORDS.get(word, word) for word in re.findall(r"[\w']+", text)} - _FILLERS
    # Alone, "right" agrees; in "on the right" it points.
    return words | set(re.findall(r"(?<=the )right\b|(?<=your )right\b", text))
