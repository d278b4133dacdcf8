"""Whether a text is about a place to fly to. Which place is for the navigator to decide."""

import re

from talkdown.dialog import lexicon
from talkdown.dialog.cues import find_directions, find_distances
from talkdown.dialog.phrases import bare_words, without_courtesy
from talkdown.dialog.spelling import WORD, is_word

_DETERMINERS = frozenset(["the", "a", "an", "that", "this", "those", "these", "some", "any", "your", "our", "my"])
_QUALITIES = lexicon.LOOKS | lexicon.CHOICES | lexicon.COMPASS_WORDS | {"left", "right", "hand"}
_LOCATING = lexicon.RELATIONS | {"by", "near", "next", "at", "on", "with", "in", "to", "closest", "nearest"}
_ON_TOPIC = lexicon.THINGS | _QUALITIES | lexicon.RELATIONS
_NOUN_ONLY_IF_DESCRIBED = frozenset(["land", "home", "side", "channel", "store", "block", "park", "train", "plant"])

_CLAUSE_START = r"(?:^|[,.;:!?-]|\b(?:and|then|no|but|first|next)\b)\W*"
_GO = (
    r"(?:go|fly|head|move|proceed|continue|travel|navigate|hover|come|return|get|stop|wait|hold|stay|land|park|aim"
    r"|(?:take|bring|get|put|fly) (?:me|us|it)|make your way|keep going|keep flying|carry on|position yourself|turn|climb"
    r"|descend|take off)"
)
_SEEK = r"(?:find|locate|(?:look|search|make) for|follow|approach|inspect|visit|check out|survey|overfly|circle|reach|cross|pass)"
_TRAVEL_ORDER = re.compile(rf"{_CLAUSE_START}(?:{_GO}|{_SEEK})\b(?! (?:on|off) (?:the|my|a)\b(?<!land on the))")
_TO_SOMETHING = re.compile(
    rf"{_CLAUSE_START}(?:{_GO}(?: [\w']+){{0,4}}? (?:to|towards?|over|above|near|at|by|past|beside|behind|along|across|reach|see)"
    rf"|{_SEEK}) (?:the|that|those|this|an?|some) (?P<name>[a-z-]+(?: [a-z-]+)?)"
)
_DESTINATION = re.compile(r"\b(?:destination|fate|target is|goal is|final point)\b")
_CORRECTION = re.compile(
    r"\b(?:the other|another one|wrong|not (?:this|that|it|there|here|quite)|isn'?t it|(?:try|look|search) again|too far"
    r"|overshot|(?:passed|missed|past) it|keep (?:looking|searching)|(?:the )?(?:next|previous|last) one)\b"
)
_IT_IS = re.compile(r"\b(?:it'?s|it is|it has|it looks|it should be|they are|they'?re|i meant?|something|somewhere)\b")
_UNDECIDED = re.compile(
    r"\b(?:(?:don'?t|do not) (?:know|care|mind)|dunno|not sure|no idea|whichever|whatever|either|any|anyone|guess"
    r"|you (?:choose|pick|decide)|up to you|(?:doesn'?t|does not) matter|none|can'?t (?:tell|say|remember))\b"
)
_QUESTION = re.compile(
    r"(?:what|whats|who|whose|why|when|where|how|which|is|are|was|were|do|does|did|have|has|should|shall|am|can i)\b"
    r"(?! about\b)"
)
_SIGHT_QUESTION = re.compile(r"(?:(?:do|can) you (?:see|spot)|(?:is|are) there|where(?:'?s| is| are))\b")
_SOME_ASSISTANT_TASK = re.compile(
    r"(?:tell|write|sing|play|make(?! for| your way)|order|call|buy|sell|book|rent|send|translate|calculate|compute|explain"
    r"|define|remind|draw|cook|give|recommend|list|name|set|read|print|delete|install|select|import|spell|summari[sz]e)\b"
)
_CHAT = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|love|hate|he|she|his|her|my|weather|favou?rite|price|cost|costs|was|were"
    r"|i (?:like|am|have|had|live|went|feel|bought|think(?! it| the))|i'm(?! looking| after))\b"
)
_NO_PLACE = frozenset(
    """
    moon sun stars hell heaven future past internet website web page menu settings answer meaning question recipe joke
    news time date root sum bug error file email song movie chapter rules instructions point toilet bathroom kitchen
    """.split()
)


def is_travel_order(text: str) -> bool:
    return bool(_TRAVEL_ORDER.search(_plain(text)))


def asks_what_is_visible(text: str) -> bool:
    """As in "do you see a pool?", which is no order to go there."""
    return bool(_SIGHT_QUESTION.match(text)) and _names_a_thing(WORD.findall(text)) and not is_travel_order(text)


def names_a_place(text: str) -> bool:
    """Takes normalised, corrected text."""
    plain = _plain(text)
    words = WORD.findall(plain)
    ordered = bool(_TRAVEL_ORDER.search(plain))
    if _DESTINATION.search(plain) and (len(words) > 8 or not _QUESTION.match(plain)):
        return True
    if target := _TO_SOMETHING.search(plain):
        name = WORD.findall(target["name"])
        if not _NO_PLACE.isdisjoint(name):
            return _names_a_thing(words) and name[-1] != "root"
        if any(is_word(word) and word not in lexicon.KNOWN_WORDS for word in name):
            return True
    if not ordered and _is_small_talk(plain, words):
        return False
    cues = len(find_directions(text)) + len(find_distances(text))
    refers = _names_a_thing(words) or _CORRECTION.search(plain) or _describes(plain, words, cues)
    return bool(refers) and _strangeness(words) <= (2 if ordered else 1) * (_relevance(words) + cues) + 1


def could_be_an_answer(text: str) -> bool:
    """The drone's question has set the topic, so "left", "the larger" and "no idea" are enough."""
    plain = _plain(text)
    words = WORD.findall(plain)
    if _UNDECIDED.search(plain) and not _SOME_ASSISTANT_TASK.match(plain):
        return True
    if _is_small_talk(plain, words) or not all(is_word(word) for word in words if len(words) < 3):
        return False
    if relevance := _relevance(words) + len(find_directions(text)) + len(find_distances(text)):
        return _strangeness(words) <= 2 * relevance + 1
    if not words:
        return plain.strip(" .") in ("1", "2", "3")
    starts_like_one = words[0] in _DETERMINERS | _LOCATING | {"one", "two", "it", "number", "option"}
    return all(map(is_word, words)) and starts_like_one and _strangeness(words) <= 3


def _plain(text: str) -> str:
    return " ".join(without_courtesy(text).split()).lstrip(" ,.!-\"'")


def _is_small_talk(plain: str, words: list[str]) -> bool:
    if _QUESTION.match(plain) or _SOME_ASSISTANT_TASK.match(plain):
        return True
    # An unknown verb with a direct object: "paint the house", but not "wander over to the house".
    if len(words) > 1 and words[0] not in lexicon.KNOWN_WORDS and words[1] in _DETERMINERS:
        return words[0] not in ("try", "pick", "choose", "nope", "spot", "film", "photograph")
    return len(_CHAT.findall(plain)) >= max(1, _relevance(words) - 1)


def _names_a_thing(words: list[str]) -> bool:
    return any(
        word in lexicon.THINGS and (word not in _NOUN_ONLY_IF_DESCRIBED or _qualifies(before))
        for before, word in zip(["", *words], words, strict=False)
    )


def _qualifies(word: str) -> bool:
    return word in _DETERMINERS or word in lexicon.LOOKS or word in lexicon.THINGS - {"land", "home"}


def _describes(plain: str, words: list[str], cues: int) -> bool:
    """Picks something out without a noun that the lexicon has: "the red one", "the zeppelin at 2 o'clock"."""
    if not _NO_PLACE.isdisjoint(words):
        return False
    described = not _QUALITIES.isdisjoint(words)
    if not lexicon.STAND_INS.isdisjoint(words) or _IT_IS.search(plain):
        return bool(described or cues or not lexicon.RELATIONS.isdisjoint(words) or re.search(r"\bone (?:by|with|you)\b", plain))
    phrase = bare_words(plain).removeprefix("no ").split()
    if len(phrase) < 2 or phrase[0] not in _DETERMINERS:
        return False
    if phrase[1] in lexicon.LOOKS | lexicon.CHOICES:
        return _strangeness(words) <= 2
    return bool(cues) and is_word(phrase[1]) and phrase[1] not in lexicon.KNOWN_WORDS


def _relevance(words: list[str]) -> int:
    return sum(word in _ON_TOPIC for word in words)


def _strangeness(words: list[str]) -> int:
    """Words from outside the lexicon; what is no word at all counts twice."""
    return sum(1 if is_word(word) else 2 for word in words if word not in lexicon.KNOWN_WORDS)
