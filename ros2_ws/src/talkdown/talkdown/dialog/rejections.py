"""Turns that say only that the drone has the wrong landmark."""

import re

from talkdown.dialog import lexicon
from talkdown.dialog.phrases import bare_words

_ANY_KIND = frozenset({"one", "place", "roof", "building", "house"})
_DESCRIBING = lexicon.LOOKS | lexicon.THINGS | lexicon.STAND_INS
_NOUN = r"(?:(?:one|thing)\b ?){1,3}"
_THAT = rf"(?:that|this)(?: {_NOUN})?"
_IS = r"(?:'?s| is| ?was)?"
_THE_GOAL = (
    rf"(?:it|right|correct|(?:the (?:right |correct )?one|the (?:right|correct) {_NOUN}|what|where)"
    r"(?: ?(?:i|we) (?:meant?|want(?:ed)?|said|asked for))?)"
)
_REJECTION = re.compile(
    rf"(?:(?:it|{_THAT}){_IS} ?)?(?:not|isn'?t) (?:{_THE_GOAL}|{_THAT}|there|here)"
    rf"|(?:(?:(?:it|{_THAT}){_IS}|you(?:'ve| have|'re| are)?(?: got| picked| chose| over| at)?) ?)?"
    rf"(?:the )?wrong(?: {_NOUN})?"
    r"|(?:(?:(?:go|fly|head) to|try|take|find|pick|choose|i (?:meant?|want|said)|it(?:'?s| is)) )?"
    r"(?:(?:the other|another|(?:the )?next|(?:a )?different|other) one"
    r"|the other|another)(?: instead)?"
    r"|(?:neither|none)(?: one| of (?:them|those|these|the two))?"
    r"|(?:try|look|search) again|keep (?:looking|searching)"
)
_PADDING = re.compile(r"(?:\b(?:no+|nope|nah|negative|wait|still|but)\b| )*")


def is_rejection(text: str) -> bool:
    """Takes normalised text: "not that roof", "no, the other one", but not "the other blue roof"."""
    words = bare_words(text).split()
    rest = " ".join("one" if word in _ANY_KIND else "thing" if word in _DESCRIBING else word for word in words)
    rejected = False
    while rest := _PADDING.sub("", rest, count=1):
        rejection = _REJECTION.match(rest)
        if rejection is None:
            return False
        rest, rejected = rest[rejection.end() :], True
    return rejected
