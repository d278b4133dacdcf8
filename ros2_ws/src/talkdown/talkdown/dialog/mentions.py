"""Finds the mentions of a quantity in a text by a list of rules, seeing through typos."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from talkdown.dialog.spelling import WORD, correct_word, correct_words
from talkdown.dialog.text import normalise

ANY_DIGIT = "0"
"""A keyword that stands for every digit."""
_DIGIT = re.compile("[0-9]")
_CONTEXT_CHARS = 24


class Rule:
    def __init__(self, keywords: Iterable[str], pattern: str, read: Callable[[re.Match[str]], float | None]) -> None:
        """For speed, `pattern` is tried only on a text that has one of `keywords`. `read` may reject a match."""
        self.keywords = frozenset(keywords)
        self.read = read
        self._source = pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)


class Mention(NamedTuple):
    start: int
    end: int
    value: float
    rule: Rule


@lru_cache(maxsize=256)
def find_mentions(text: str, rules: tuple[Rule, ...]) -> Sequence[Mention]:
    """In the order of the normalised text. Where two overlap, the earlier rule wins."""
    typed = normalise(text)
    typed_words = WORD.findall(typed)
    words = list(map(correct_word, typed_words))
    text = typed if words == typed_words else correct_words(typed)
    keywords = set(words)
    if _DIGIT.search(text):
        keywords.add(ANY_DIGIT)
    if "°" in text:
        keywords.add("°")
    found: list[Mention] = []
    for rule in rules:
        if not rule.keywords.isdisjoint(keywords):
            for new in _apply(rule, text):
                if all(new.end <= old.start or old.end <= new.start for old in found):
                    found.append(new)
    found.sort()
    if text == typed:
        return found
    return [old._replace(start=_typed_offset(typed, old.start), end=_typed_offset(typed, old.end)) for old in found]


def follows(match: re.Match[str], context: re.Pattern[str]) -> re.Match[str] | None:
    """`context`, which must end in `$`, if it comes just before the match."""
    return context.search(match.string, max(0, match.start() - _CONTEXT_CHARS), match.start())


def _apply(rule: Rule, text: str) -> Iterator[Mention]:
    position = 0
    while match := rule.pattern.search(text, position):
        value = rule.read(match)
        if value is None:
            position = match.start() + 1
        else:
            yield Mention(match.start(), match.end(), value, rule)
            position = match.end()


def _typed_offset(typed: str, corrected_offset: int) -> int:
    offset = corrected_offset
    for word in WORD.finditer(typed):
        if word.start() >= offset:
            break
        offset -= len(correct_word(word[0])) - len(word[0])
    return offset
