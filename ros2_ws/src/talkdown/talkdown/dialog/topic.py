"""Whether a normalised, corrected text is about a place to fly to. Which place is for the navigator to decide."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from talkdown.dialog import lexicon
from talkdown.dialog.cues import Direction, find_directions, find_distances
from talkdown.dialog.phrases import without_courtesy
from talkdown.dialog.spelling import WORD, is_everyday, is_word

_QUALITIES = lexicon.LOOKS | lexicon.CHOICES | lexicon.COMPASS_WORDS | {"left", "right"}
_ON_TOPIC = lexicon.THINGS | _QUALITIES | lexicon.RELATIONS
_ENDS_A_NAME = lexicon.FUNCTION_WORDS | lexicon.RELATIONS | lexicon.TRAVEL | lexicon.COMPASS_WORDS
_VISIBLE = lexicon.THINGS | lexicon.LOOKS
_NOUNS = lexicon.THINGS | lexicon.STAND_INS
_LOCATING = lexicon.RELATIONS | {"by", "near", "next", "with", "closest", "nearest"}
_JOINS = _LOCATING | {"in", "on", "to", "into", "of", "and", "up"}
_SPARE_WORDS_IN_AN_ORDER = _WORDS_FOR_A_FIRM_CUE = 4

_STARTS_AN_ANSWER = {"one", "two", "number", "on", "at", "in", "it", "its", "has", "where", "there"}

_CLAUSE_START = r"(?:^|[,.;:!?-]|\b(?:and|then|no|but|first|next)\b)[^\w]{0,4}"
_GO = (
    r"(?:go|fly|head|move|proceed|continue|travel|navigate|hover|come|return|get|stop|wait|hold|stay|land|park|aim|turn"
    r"|(?:take|bring|get|put|fly) (?:me|us|it)|make your way|keep going|keep flying|carry on|position yourself|climb"
    r"|descend|take off|set (?:down|yourself|(?:a )?course)|send it|make a beeline"
    r"|(?:give me|get me|have) a (?:view|look|shot))"
)
_SEEK = (
    r"(?:find|locate|(?:look|search|make) for|follow|approach|inspect|visit|check(?: out)?|survey|overfly|circle|reach"
    r"|cross|pass|show me|try|pick|choose|take(?= the)|film|photograph|orbit)"
)
_TRAVEL_ORDER = re.compile(rf"{_CLAUSE_START}(?!turn o(?:n|ff) )(?:{_GO}|{_SEEK})\b")
_TO_SOMETHING = re.compile(
    rf"{_CLAUSE_START}(?:{_GO}(?: [\w']+){{0,6}}? (?:to|towards?|over|above|near|at|by|past|beside|behind|along|across"
    r"|reach|see|find|hit|as far as|onto|into)"
    r"|find|locate|(?:look|search|head|make) for|follow|approach|inspect|visit)"
    r" (?:the|that|those|this|an?|some) (?P<name>[a-z-]+(?: [a-z-]+)?)"
)
_NAME = r"(?P<article>(?:the|that|those|an?|some) )?(?:very )?(?P<name>[a-z-]+(?: [a-z-]+){0,4})"
_NAME_OF_A_GOAL = re.compile(
    r"\b(?:to|towards?|at|over|above|as far as|reach|hit|find|locate|see|spot|inspect|visit"
    r"|orbit|check(?: out)?|show me"
    r"|(?:look|search|head|make|aim) for|there(?:'?s| is| are)|stands|sits|lies|eyes on"
    rf"|what'?s(?= that)|(?:target|stop|waypoint) is)(?= {_NAME})"
)
_NAME_AS_A_CLAUSE = re.compile(
    rf"(?:^|(?<=[,.;:!?] ))(?=(?:the|an?) |[a-z-]+(?: [a-z-]+){{0,3}}(?:[,.;:]|$| (?:to|at|on|off|out|about) ))"
    rf"(?={_NAME})"
)
_DESTINATION = re.compile(r"\b(?:destination|your (?:fate|destiny)|(?:target|goal|fate) is|final point|to reach it)\b")
_WISH = re.compile(r"\b(?:(?:i|we) (?:want|need|meant?|said)|i'm (?:after|looking for)|it(?:'?s| is) the|instead)\b")
_WANTED = (
    r"(?:i|we)(?: (?:want|need|would like|came|have)|'d like)"
    rf"(?:(?: you)? to (?:{_SEEK}|(?:go|fly|head|get)(?: to| over)?|be|see|look at))?"
)
_CLEFT = re.compile(
    rf"(?:(?:what|where) {_WANTED}|(?:our|your|the) next (?:job|task)) is (?P<last>the .*)"
    rf"|(?P<first>(?:the|that) [^,.;:!?]*?) (?:(?:is|are) (?:what|where|the (?:thing|place)) {_WANTED}"
    r"|needs? (?:inspecting|checking|surveying|a look))(?: next| first| now)?[.! ]*"
)
"""A wish told the other way round: "the bridge is what I want to inspect"."""
_NO_THING = re.compile(r"\b(?:a lot(?= of| to be)|one(?= hundred| thousand))\b")
_GOING_TO = re.compile(r"\b(?:go|fl[ye]w?|head)(?:ing)? (?:to|towards?|over)\b")
_PRESENTS = re.compile(
    r"\b(?:there(?:'?s| is| are)|it(?:'?s| is| has)|you(?:'ll| will| should) (?:see|find)|'d like)\b"
)
_CORRECTION = re.compile(
    r"\b(?:the other|(?:another|a different) one|wrong (?:one|place|spot)"
    r"|not (?:this|that|it|there|here|quite)|isn'?t it|too far"
    r"|(?:try|look|search) again|overshot|(?:passed|missed|past) it|keep (?:looking|searching)"
    r"|the one (?:you|we|i|from|that))\b"
)
_IT_IS = re.compile(r"\b(?:it'?s|it (?:is|has|looks|should be|will be)|they are|they'?re|i meant?|something)\b")
_UNDECIDED = re.compile(
    r"\b(?:(?:don'?t|do not) (?:know|care|mind)|dunno|not sure|no idea|whichever|whatever|either|any one|guess"
    r"|you (?:choose|pick|decide)|up to you|(?:doesn'?t|does not) matter|none|can'?t (?:tell|say|remember))\b|^any\W*$"
)
_QUESTION = re.compile(
    r"(?:what|whats|who|whose|why|when|where(?! (?:the|an?|two|it|they)\b)|how|which|is|are|was|were|do(?! an? )|does"
    r"|did|(?:have|has)(?= (?:you|we|i|it|they|the|this|that|there|any\w+)\b)|should|shall|am|can i(?! get| have| see))"
    r"\b(?! about\b| i (?:want|need|mean))"
)
_NEEDS_A_LOOK = re.compile(r"(?:(?:is|are) (?:the|that|those)|what(?:'?s| is) (?:at|on|in|that)|how many)\b")
"""Questions about a place that can be answered only from above it."""
_SIGHT_QUESTION = re.compile(r"(?:(?:do|can) you (?:see|spot)|(?:is|are) there|where(?:'?s| is| are))\b")
_REPORT = re.compile(r"\b(?:seen|spotted|reported|waiting) (?:at|by|near|in|on)\b")
_CHORE = re.compile(
    r"(?:tell|write|sing|play|make|order|call|buy|sell|book|rent|send|translate|calculate|compute|explain|define|remind"
    r"|draw|cook|give|recommend|list|name|set|read|print|delete|install|select|import|spell|summari[sz]e)\b"
)
_CHAT = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|love|hate|he|she|his|her|my|weather|favou?rite|price|cost|costs"
    r"|(?:leaves|arrives|opens|closes|starts|me up)(?= at)"
    r"|(?<!that )(?<!which )(?<!you )(?<!we )(?:was|were)"
    r"|(?:i (?:like|am|have|had|live|went|feel|bought)|i'm)(?! looking| after| (?:\w+ )?(?:sure|certain|positive)))\b"
    r"|^you(?:'re|'ll| will| are| may)?\b(?!.*\bwrong\b)"
    r"(?!.{0,12}\b(?:see|find|notice|reach|pass|miss|look|want|over|close|near|too))"
)
_POINTS_THE_WAY = re.compile(r"(?:[,.;:] |\b(?:(?:on|to|off|at) (?:the|your)|turn|go|head|fly|then|just) )$")
_ATTRIBUTION = re.compile(r"[.!?\"] -- ?[a-z]")
_GENERALITY = re.compile(
    r"\b(?:always|never(?! mind)|often|ever|nobody|every(?:body|one|thing)?|things|life|wise|fool|luck|lucky|happiness"
    r"|worth|friends?|m[ae]n|wom[ae]n|people|soul|nature|truth|world|money|god|tend|better (?:to|than)|ain'?t"
    r"|who|their|themselves|yourself|no (?:one|matter)|years?|days?)\b"
)


@dataclass(frozen=True)
class _Evidence:
    plain: str
    """Without courtesy."""
    words: list[str]
    cues: int
    """Directions and distances."""
    firm_cues: int
    """Those that can mean nothing else: "to your right", but not "the right time"."""
    relevance: int
    """Cues, and words for things, their looks and their relations."""
    strangeness: int
    """Words from outside the lexicon; what is no word at all counts twice."""
    ordered: bool

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)


def is_travel_order(text: str) -> bool:
    return bool(_TRAVEL_ORDER.search(_plain(text)))


def asks_what_is_visible(text: str) -> bool:
    """As in "do you see a pool?", which is no order to go there."""
    is_only_a_question = _SIGHT_QUESTION.match(text) and not re.search(r"[?.!] \w", text) and not is_travel_order(text)
    return bool(is_only_a_question) and _names_a_thing(WORD.findall(text))


def names_a_place(text: str) -> bool:
    if (cleft := _CLEFT.fullmatch(text)) and names_a_place(cleft["first"] or cleft["last"]):
        return True
    seen = _weigh(text)
    target = _TO_SOMETHING.search(seen.plain)
    name = WORD.findall(target["name"]) if target else []
    if target and target.start() == 0 and _names_a_thing(name) and lexicon.NOT_PLACES.isdisjoint(name):
        return True
    if _is_a_saying(seen):
        return False
    if _DESTINATION.search(seen.plain) and (len(seen.words) > 8 or not _QUESTION.match(seen.plain)):
        return True
    if not lexicon.NOT_PLACES.isdisjoint(name):
        return seen.cues > 0 and _names_a_thing(seen.words)
    if any(is_word(word) and word not in lexicon.KNOWN_WORDS for word in name):
        return True
    if not _is_legible(seen) or _is_small_talk(seen):
        return False
    if not (_names_a_thing(seen.words) or _CORRECTION.search(seen.plain) or _describes(seen)):
        return False
    if seen.ordered or seen.cues or _is_a_noun_phrase(seen):
        return seen.strangeness <= 2 * max(seen.relevance, 1) + (seen.relevance > 1)
    return seen.strangeness <= seen.relevance + 1


def points_at_something(text: str) -> bool:
    """Looser than `names_a_place`: a noun that the lexicon lacks, with a direction or an order to travel."""
    seen = _weigh(text)
    if not (seen.cues or seen.ordered) or seen.has(lexicon.NOT_PLACES) or _is_a_saying(seen):
        return False
    if not _is_legible(seen) or _is_small_talk(seen):
        return False
    # With no article and no cue, the word may as well be a verb: "go to sleep".
    goals = _NAME_OF_A_GOAL.finditer(seen.plain)
    names = [goal for goal in goals if seen.cues or goal["article"]]
    # After an order, a clause on its own is mostly an aside: "80 m north, nice and easy".
    if not seen.ordered and not seen.has(lexicon.SENTENCE_WORDS - {"you"}) and find_directions(text):
        names += _NAME_AS_A_CLAUSE.finditer(seen.plain)
    return any(_starts_with_a_name(match["name"]) for match in names)


def asks_for_a_place(text: str) -> bool:
    """Stricter than `names_a_place`: "the roof is unsafe" names one, but as a reason to stay away."""
    for sentence in filter(names_a_place, re.split(r"[.;!?](?![0-9])", text)):
        seen = _weigh(sentence)
        if seen.ordered or _DESTINATION.search(sentence) or _WISH.search(sentence):
            return True
        if not seen.has(lexicon.SENTENCE_WORDS) and (seen.words[0] == "the" or "one" in seen.words or seen.cues):
            return True
    return False


def is_a_saying(text: str) -> bool:
    return _is_a_saying(_weigh(text))


def locates(text: str) -> bool:
    """Whether it says in which direction something lies."""
    return bool(find_directions(text)) and (names_a_place(text) or bool(_IT_IS.search(text)))


def could_be_an_answer(text: str) -> bool:
    """The drone's question has set the topic, so "left", "the larger" and "no idea" are enough."""
    seen = _weigh(text)
    if _UNDECIDED.search(seen.plain) and seen.strangeness <= 4 and not _CHORE.match(seen.plain):
        return True
    if _is_small_talk(seen) or (seen.has(lexicon.NOT_PLACES) and not seen.cues):
        return False
    if seen.relevance:
        return _is_legible(seen) and seen.strangeness <= 2 * seen.relevance + 1
    if re.fullmatch(r"[123](?:st|nd|rd)?\.?", seen.plain):
        return True
    if not seen.words:
        return False
    starts_like_one = seen.words[0] in lexicon.DETERMINERS | _LOCATING | _STARTS_AN_ANSWER
    return starts_like_one and all(map(is_word, seen.words)) and seen.strangeness <= 3


def _starts_with_a_name(phrase: str) -> bool:
    """Whether a real word from outside the lexicon comes before the first word that cannot be part of a name."""
    name = list(takewhile(lambda word: word not in _ENDS_A_NAME, WORD.findall(phrase)))
    strange = [word for word in name if word not in lexicon.KNOWN_WORDS and is_word(word)]
    return bool(strange) and strange[-1] not in lexicon.MANNERS and not strange[-1].endswith("ly")


def _plain(text: str) -> str:
    return " ".join(_NO_THING.sub("some", without_courtesy(text)).split()).lstrip(" ,.!-\"'")


@lru_cache(maxsize=256)
def _weigh(text: str) -> _Evidence:
    plain = _plain(text)
    words = WORD.findall(plain)
    directions = find_directions(text)
    cues = len(directions) + len(find_distances(text))
    firm_cues = cues - sum(_may_be_figurative(text, direction) for direction in directions)
    relevance = cues + sum(word in _ON_TOPIC for word in words)
    strangeness = sum(1 if is_word(word) else 2 for word in words if word not in lexicon.KNOWN_WORDS)
    return _Evidence(plain, words, cues, firm_cues, relevance, strangeness, bool(_TRAVEL_ORDER.search(plain)))


def _may_be_figurative(text: str, direction: Direction) -> bool:
    is_bare = text[direction.start : direction.end] in ("left", "right", "behind", "back")
    return is_bare and not _POINTS_THE_WAY.search(text, max(0, direction.start - 16), direction.start)


def _is_mostly_about_something_else(seen: _Evidence) -> bool:
    """Weighs the words from outside the lexicon against those for what can be seen, and where."""
    visible = sum(word in _VISIBLE for word in seen.words)
    strange = [word for word in seen.words if word not in lexicon.KNOWN_WORDS]
    if seen.firm_cues and visible:  # People give their reasons: "the council wants photos of the dump to the west".
        return False
    if strange and not (seen.cues or seen.has(_NOUNS)) and all(map(_is_seldom_seen, strange)):
        return True
    if seen.ordered or "destination" in seen.words or _GOING_TO.search(seen.plain):
        return len(strange) > visible + seen.cues + _SPARE_WORDS_IN_AN_ORDER
    is_a_statement = _has_a_verb(seen) and not (_WISH.search(seen.plain) or _PRESENTS.search(seen.plain))
    spare_words = -1 if is_a_statement else 0 if _has_a_verb(seen) else 2
    return len(strange) > max(0, visible + _WORDS_FOR_A_FIRM_CUE * seen.firm_cues + spare_words)


def _is_seldom_seen(word: str) -> bool:
    return is_everyday(word) and word not in lexicon.SIGHTS


def _has_a_verb(seen: _Evidence) -> bool:
    """An auxiliary, or a strange word in a verb's form and place: "the farm sells eggs"."""
    return seen.has(lexicon.SENTENCE_WORDS | {"always", "never", "often"}) or any(
        noun in lexicon.THINGS
        and word not in lexicon.KNOWN_WORDS
        and word.endswith(("s", "ed"))
        and after not in _JOINS
        for noun, word, after in zip(seen.words, seen.words[1:], seen.words[2:], strict=False)
    )


def _is_legible(seen: _Evidence) -> bool:
    return 2 * sum(not is_word(word) for word in seen.words) < max(1, len(seen.words))


def _is_a_saying(seen: _Evidence) -> bool:
    """A remark on life in general, which may well mention a road or a house."""
    if _ATTRIBUTION.search(seen.plain) and not seen.firm_cues:
        return True
    if _DESTINATION.search(seen.plain) and not _GENERALITY.search(seen.plain):
        return False
    if not _CORRECTION.search(seen.plain) and _is_mostly_about_something_else(seen):
        return True
    if seen.ordered or "destination" in seen.words or not _has_a_verb(seen):
        return False
    return len(_GENERALITY.findall(seen.plain)) > seen.firm_cues + (seen.relevance >= 4)


def _is_small_talk(seen: _Evidence) -> bool:
    if seen.ordered:
        return False
    if _QUESTION.match(seen.plain) and not re.search(r"[?.!] \w", seen.plain):
        return not (seen.cues and _NEEDS_A_LOOK.match(seen.plain) and seen.relevance > seen.cues)
    if seen.cues and (seen.relevance >= 3 or _REPORT.search(seen.plain)):
        return False
    # A strange verb with a direct object: "paint the house", but not "wander over to the house".
    verb, following = [*seen.words, "", ""][:2]
    if following in lexicon.DETERMINERS and verb not in lexicon.KNOWN_WORDS and is_word(verb) and seen.relevance < 4:
        return bool(re.match(r"\w+ \w", seen.plain)) and not (seen.cues or re.search("(?:[^s]s|ing)$", verb))
    if _CHORE.match(seen.plain) and verb not in lexicon.THINGS and following not in lexicon.THINGS:
        return seen.relevance < 4
    return len(_CHAT.findall(seen.plain)) >= max(1, seen.relevance - 1)


def _is_a_noun_phrase(seen: _Evidence) -> bool:
    return not seen.has(lexicon.SENTENCE_WORDS) and not seen.has(lexicon.NOT_PLACES)


def _names_a_thing(words: list[str]) -> bool:
    return any(
        word in lexicon.THINGS and (word not in lexicon.VERBS_TOO or _qualifies(before))
        for before, word in zip(["", *words], words, strict=False)
    )


def _qualifies(word: str) -> bool:
    return word in lexicon.DETERMINERS or word in lexicon.LOOKS or word in lexicon.THINGS - lexicon.VERBS_TOO


def _describes(seen: _Evidence) -> bool:
    """Picks something out without a noun that the lexicon has: "the red one", "the zeppelin at 2 o'clock"."""
    if seen.has(lexicon.NOT_PLACES) or not seen.words:
        return False
    if seen.has(lexicon.STAND_INS) or _IT_IS.search(seen.plain):
        return bool(seen.cues or seen.has(_QUALITIES) or seen.has(_LOCATING))
    if re.search(r"\b(?:take|try|pick|choose) the ", seen.plain) and seen.has(_QUALITIES):
        return True
    words = seen.words[1:] if seen.words[0] == "no" else seen.words
    looks = sum(word in lexicon.LOOKS for word in words)
    if looks >= 2 and seen.cues + _is_a_noun_phrase(seen) and "little" not in words:
        return True
    if len(words) < 2 or not _is_a_noun_phrase(seen):
        return False
    if words[0] in ("the", "that", "those"):
        named = all(map(is_word, words)) and words[1] not in lexicon.KNOWN_WORDS
        return words[1] in lexicon.LOOKS | lexicon.CHOICES or (named and (len(words) <= 3 or seen.relevance > 0))
    if words[0] in lexicon.ORDINALS:
        return seen.relevance >= 2 and not seen.ordered
    return words[0] in lexicon.COLOURS and (seen.cues > 0 or (len(words) == 2 and is_word(words[1])))
