"""Mends typos in the words that matter to a flight, and leaves every real word alone."""

import re
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq
from spellchecker import SpellChecker

from talkdown.dialog.lexicon import KNOWN_WORDS, RARE_WORDS

WORD = re.compile(r"[^\W\d_]+")

_TARGETS = sorted(word for word in KNOWN_WORDS - RARE_WORDS if len(word) >= 3)
_AMERICAN_SPELLINGS = (
    (re.compile(r"(?<=..)our(?=s?$|ed$|ing|ful|less|hood|ite|abl|er|ly)"), "or"),
    (re.compile(r"(?:(?<=cent)|(?<=met)|(?<=theat)|(?<=lit)|(?<=fib))re"), "er"),
    (re.compile(r"(?<=...)is(?=e[sdr]?$|ing$|ation)"), "iz"),
    (re.compile(r"(?<=..[ea])ll(?=ed$|ing$|ers?$)"), "l"),
    (re.compile(r"^grey"), "gray"),
)
"""The dictionary has no British spellings."""
_COMMON_MISSPELLINGS = {"fourty": "forty", "ninty": "ninety", "teh": "the", "bleu": "blue"}
"""Nearness alone does not settle these."""
_TWO_EDITS_FROM_LENGTH = 8
_RIVAL_FREQUENCY_RATIO = 20


def correct_spelling(text: str) -> str:
    """Changes nothing but misspelt words, which come back in lower case. Idempotent."""
    return WORD.sub(_correct_match, text)


def load_dictionary() -> None:
    """Otherwise the first word from outside the lexicon loads it, and a stop may wait behind that turn."""
    _english()


def is_word(word: str) -> bool:
    return word in KNOWN_WORDS or word in _english() or _american(word) in _english()


@lru_cache(maxsize=50_000)
def correct_word(word: str) -> str:
    """Takes lower case. A typo that could as well be another word is left as it is."""
    if word in _COMMON_MISSPELLINGS:
        return _COMMON_MISSPELLINGS[word]
    if len(word) < 3 or not word.isascii() or is_word(word):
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


def _correct_match(match: re.Match[str]) -> str:
    lower = match[0].lower()
    corrected = correct_word(lower)
    return match[0] if corrected == lower else corrected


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
