"""Mends typos in the words that matter to a flight, and leaves every real word alone."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq
from spellchecker import SpellChecker

from talkdown.dialog.lexicon import FUNCTION_WORDS, KNOWN_WORDS, ORDER_VERBS, RARE_WORDS

WORD = re.compile(r"[^\W\d_]+")

_COMMON_WORDS = KNOWN_WORDS - RARE_WORDS
_TARGETS = sorted(word for word in _COMMON_WORDS if len(word) >= 3)
_AMERICAN_SPELLINGS = (
    (re.compile(r"(?<=..)our(?=s?$|ed$|ing|ful|less|hood|ite|abl|er|ly)"), "or"),
    (re.compile(r"(?:(?<=cent)|(?<=met)|(?<=theat)|(?<=lit)|(?<=fib))re"), "er"),
    (re.compile(r"(?<=...)is(?=e[sdr]?$|ing$|ation)"), "iz"),
    (re.compile(r"(?<=..[ea])ll(?=ed$|ing$|ers?$)"), "l"),
    (re.compile(r"^grey"), "gray"),
)
"""The dictionary has no British spellings."""
_RESPELLINGS = {
    "fourty": "forty", "ninty": "ninety", "niner": "nine", "teh": "the", "bleu": "blue", "blu": "blue", "wite": "white",
    "ot": "to", "fo": "of", "og": "go", "wat": "what", "waht": "what", "ur": "your", "alt": "altitude",
    "bldg": "building", "brg": "bearing", "fwd": "forward", "ccw": "anticlockwise", "cw": "clockwise",
}  # fmt: skip
"""Shorthand, and typos that nearness alone does not settle."""
_RUNS_INTO_THE_NEXT = (
    ORDER_VERBS | {word for word in FUNCTION_WORDS if len(word) > 2}
    | {"to", "at", "do", "no", "dont", "never", "please", "metres", "meters", "feet"}
)  # fmt: skip
_RUNS_INTO_THE_LAST = ("roof", "lot")
"""Other pairs are mostly names, such as Northgate and Redhill."""
_ENDINGS = ("ll", "re", "ve", "th", "st", "nd", "rd")
_VETOES = ("don't", "donot", "never", "shouldn't", "mustn't", "didn't", "stop")
_AUXILIARY = re.compile(r"\b(?:do|mustn?|shouldn?|can|may|will) $")
_BEFORE_A_WORD = re.compile(r"(?<![\w'])(?P<word>\w[\w'\";]{1,9})(?= (?P<next>\w+))")
_CLAUSE_START = re.compile(r"(?:^|[,.;:!?] |\b(?:please|no|ok) )$")
_EVERYDAY_USES = 20_000
"""In the dictionary's counts: about 1 word in 80,000."""
_CACHED_WORDS = 10_000
_LONGEST_WORD = 24
_TWO_EDITS_FROM_LENGTH = 8
_RIVAL_FREQUENCY_RATIO = 20


@lru_cache(maxsize=256)
def correct_spelling(text: str) -> str:
    """Changes nothing but misspelt or run-together words, which come back in lower case. Idempotent."""
    return correct_words(_BEFORE_A_WORD.sub(_mend_veto, part_words(text)))


def correct_words(text: str) -> str:
    """One word for another, so that each keeps its place."""
    return _replace_words(text, correct_word)


def part_words(text: str) -> str:
    """Turns "goto the redroof" into "go to the red roof"."""
    return _replace_words(text, _parted)


def load_dictionary() -> None:
    """Otherwise the first word from outside the lexicon loads it, and a stop may wait behind that turn."""
    _english()


def is_word(word: str) -> bool:
    return word in KNOWN_WORDS or word in _english() or _american(word) in _english()


def is_everyday(word: str) -> bool:
    """Such as "money", but not "obelisk"."""
    return _english()[word] > _EVERYDAY_USES


@lru_cache(maxsize=_CACHED_WORDS)
def correct_word(word: str) -> str:
    """Takes lower case. A typo that could as well be another word is left as it is."""
    if word in _RESPELLINGS:
        return _RESPELLINGS[word]
    if not word.isascii():
        bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
        return bare if bare in KNOWN_WORDS else word
    if not 3 <= len(word) <= _LONGEST_WORD or is_word(word):
        return word
    max_edits = 2 if len(word) >= _TWO_EDITS_FROM_LENGTH else 1
    near = process.extract(word, _TARGETS, scorer=OSA.distance, score_cutoff=max_edits, limit=None)
    costs = {target: _cost(word, target) for target, _, _ in near}
    if not costs:
        return word
    lowest = min(costs.values())
    best, *tied = sorted((target for target in costs if costs[target] == lowest), key=len)
    if any(not _american(other).startswith(_american(best)) for other in tied) or _has_rival(word, best):
        return word
    # Short words lie so close together that only the commonest slips can be trusted.
    return best if len(word) > 3 or _is_common_slip(word, best) else word


def _replace_words(text: str, replacement: Callable[[str], str]) -> str:
    def replace(word: re.Match[str]) -> str:
        lower = word[0].lower()
        return word[0] if lower in KNOWN_WORDS or replacement(lower) == lower else replacement(lower)

    return WORD.sub(replace, text)


@lru_cache(maxsize=_CACHED_WORDS)
def _parted(word: str) -> str:
    pairs = [
        f"{first} {second}"
        for first, second in ((word[:cut], word[cut:]) for cut in range(2, min(len(word), _LONGEST_WORD) - 1))
        if (first in _RUNS_INTO_THE_NEXT and second in _COMMON_WORDS and second not in _ENDINGS)
        or (first in _COMMON_WORDS and second in _RUNS_INTO_THE_LAST)
    ]
    # "Befor" is a typo, not "be for".
    return word if not pairs or is_word(word) or OSA.distance(word, correct_word(word)) == 1 else pairs[0]


def _mend_veto(token: re.Match[str]) -> str:
    """Where it would change an order, one slip from a veto is taken for it, even in a real word: "font fly there"."""
    typed = token["word"].lower()
    word = re.sub(r"\W", "", re.sub(r"(.)\1\1+", r"\1", typed))
    if word in KNOWN_WORDS and word not in ("don", "dont"):
        return token[0]
    before = token.string[max(0, token.start() - 8) : token.start()].lower()
    before_an_order = correct_word(token["next"].lower()) in ORDER_VERBS
    if before_an_order and _AUXILIARY.search(before) and OSA.distance(word, "not") == 1:
        return "not"
    veto = next((each for each in _VETOES if OSA.distance(word, each.replace("'", "")) <= 1), None)
    if veto is None or typed in (veto, "dont"):
        return token[0]
    opens_a_clause = _CLAUSE_START.search(before)
    if before_an_order:
        return veto if opens_a_clause or word in ("don", "dont") or not is_word(word) else token[0]
    return veto if word == "dont" or (opens_a_clause and not is_word(correct_word(word))) else token[0]


def _american(word: str) -> str:
    for british, american in _AMERICAN_SPELLINGS:
        word = british.sub(american, word)
    return word


def _cost(typo: str, word: str) -> tuple[int, bool]:
    return OSA.distance(typo, word), not _is_common_slip(typo, word)


def _is_common_slip(typo: str, word: str) -> bool:
    """Letters swapped, left out or doubled, rather than a wrong key."""
    left_out = LCSseq.similarity(typo, word) == len(typo) and typo[0] == word[0]
    return left_out or sorted(typo) == sorted(word) or re.sub(r"(.)\1", r"\1", typo) == word


def _has_rival(typo: str, target: str) -> bool:
    """Whether a word outside the lexicon is the likelier meaning."""
    english, cost = _english(), _cost(typo, target)
    return any(
        _cost(typo, rival)[0] < cost[0]
        or (_cost(typo, rival) <= cost and english[rival] > _RIVAL_FREQUENCY_RATIO * english[target] > 0)
        for rival in english.known(english.edit_distance_1(typo)) - KNOWN_WORDS
    )


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en", distance=1)
