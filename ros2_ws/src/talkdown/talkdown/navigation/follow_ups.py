"""Tells a new instruction from a correction of the last one, and reads the answers that need no network."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from talkdown.dialog import lexicon
from talkdown.dialog.cues import Kind, find_directions, find_distances, normalise
from talkdown.dialog.negation import split_negation
from talkdown.dialog.phrases import bare_words
from talkdown.dialog.rejections import is_rejection
from talkdown.dialog.spelling import WORD, correct_spelling

_ANOTHER = re.compile(r"\b(?:the other|another|a different)\b(?! (?:side|end|bank|way|direction|corner))")
_REJECTS = re.compile(
    r"^\W*(?:no|nope|nah|negative|neither)\b(?! (?:rush|hurry|problem|worries|further|more|need))"
    r"|\bwrong (?:one|place|roof|building|house)\b|\b(?:not|isn't) (?:that|this) (?:one|roof|house|building)\b"
    rf"|\b(?:that|this)(?:'s not| is not| isn't) (?:it|the one)\b|{_ANOTHER.pattern}"
)
_AMENDS = re.compile(r"\bi (?:meant|mean|said)\b")
_STARTS_AFRESH = re.compile(r"\b(?:never ?mind|forget (?:it|that)|instead|scratch that|new (?:target|goal|plan))\b")
_REFERS_BACK = re.compile(r"\b(?:one|ones|them|two)\b(?! ?(?:o'? ?clock|hundred|thirty))")
_RETURNS = re.compile(
    r"\b(?:back to|return to|again|passed|earlier|from before|previous|(?:you|we) (?:just )?(?:were|flew|went))\b"
)
_GO_TO = r"(?:no )?(?:(?:go|fly|head|move|take (?:me|us))(?: over)? to|find|look for|show me)"
_NEW_ORDER = re.compile(rf"{_GO_TO} (?:the|that|an?) ")
_ORDER_TO_RETURN = re.compile(r"(?:no )?(?:(?:go|fly|head) back|return) to ")
_COMPARING = lexicon.CHOICES | {"bigger", "larger", "smaller", "longer", "shorter", "darker", "lighter"}
_ONE_OF_THEM = re.compile(rf"(?:{_GO_TO} |take |try )?the (?:(?:{'|'.join(sorted(_COMPARING))}) )?one\b")
_SAYS_NOTHING = (
    _COMPARING | lexicon.FUNCTION_WORDS | lexicon.TRAVEL
    | {"one", "back", "again", "earlier", "before", "flew", "went", "past", "over", "meant", "mean", "said", "try"}
)  # fmt: skip
_NOUNS = (lexicon.THINGS | lexicon.STAND_INS) - lexicon.LOOKS
_BUILDINGS = frozenset({"roof", "house", "building"})
_FILLERS = _BUILDINGS.union(
    re.findall(
        r"\S+",
        "no nope nah negative neither not isn't is it it's that that's this the a an one ones wrong other another "
        "different place i meant mean said please sorry go to fly try take of them two both those these option you "
        "your mentioned yes yeah yep ok okay correct right thanks m",
    )
)
_BY_ORDER = (frozenset({"first", "former", "1st", "1"}), frozenset({"second", "latter", "2nd", "2", "other"}))
_NUMBERS = {"one": 0, "two": 1}
_INDIFFERENT = re.compile(
    r"(?:either|any|whichever|whatever)(?: one| of them)?(?: is fine| will do)?|you (?:choose|pick|decide)|up to you"
    r"|(?:i )?(?:don'?t|do not) (?:care|mind)|(?:it )?(?:doesn'?t|does not) matter"
)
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
    stands_alone: bool = False
    """Whether it could be followed with no instruction before it."""
    wants_another: bool = False
    """Whether it says so outright, and not just with a "no" that might be about something else."""
    returns: bool = False
    """Whether it is about a place that the drone has been to or passed."""


def read_follow_up(text: str, *, answering: bool, topic: str = "") -> FollowUp:
    """`topic` is the instruction and the question that an answer would belong to."""
    text = correct_spelling(normalise(text))
    wants_another, returns = bool(_ANOTHER.search(text)), bool(_RETURNS.search(text))
    if is_rejection(text):
        return FollowUp(text, True, True, False, False, wants_another=wants_another)
    describes = bool(_content(text))
    stands_alone = not _SAYS_NOTHING.issuperset(WORD.findall(bare_words(text)))
    rejects = bool(_REJECTS.search(text)) and (wants_another or not returns)
    if answering:
        continues = not (_STARTS_AFRESH.search(text) or _changes_the_subject(text, topic))
        # "No, the bigger one" may only deny the question's first half.
        rejects &= not describes
    else:
        about_it = bool(_REFERS_BACK.search(text)) and not returns
        amends = rejects or bool(_AMENDS.search(text)) or _picks_one_of_them(text)
        continues = (rejects and not describes) or (about_it and amends)
    negation = split_negation(text)
    if negation and (_content(negation.asked) or not continues):
        text = negation.asked if _content(negation.asked) else text
    elif negation and describes:
        rejects, describes = True, False
    from_nose = any(direction.kind is not Kind.COMPASS for direction in find_directions(text))
    from_here = from_nose or bool(re.search(r"\b(?:you|your|here)\b", text))
    return FollowUp(text, rejects, continues, describes, from_here, stands_alone, wants_another, returns)


def _picks_one_of_them(text: str) -> bool:
    """As "the bigger one" does. "The one 80 m north" needs nothing said before."""
    placed = find_distances(text) or any(direction.kind is Kind.CLOCK for direction in find_directions(text))
    return bool(_ONE_OF_THEM.match(bare_words(text))) and not placed


def _changes_the_subject(text: str, topic: str) -> bool:
    """Whether it is an order to go back, or to go to a kind of thing that has not been spoken of."""
    bare = bare_words(text)
    if _ORDER_TO_RETURN.match(bare):
        return True
    known = set(WORD.findall(topic.lower()))
    if known & _BUILDINGS:
        known |= _BUILDINGS
    goal = next((word for word in WORD.findall(bare) if word in _NOUNS), None)
    return bool(_NEW_ORDER.match(bare)) and goal in lexicon.THINGS and goal not in known


def picked_option(answer: str, options: Sequence[str]) -> int | None:
    """The option that an answer repeats, counts out or agrees to. None if it says something new."""
    answer = correct_spelling(normalise(answer))
    bare = bare_words(answer)
    if is_rejection(answer):
        return 1 if len(options) == 2 and re.search(r"\bother\b", answer) else None
    if _INDIFFERENT.fullmatch(bare):
        return 0
    if (number := _NUMBERS.get(re.sub("^(?:number|option) ", "", bare))) is not None:
        return number if number < len(options) else None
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
