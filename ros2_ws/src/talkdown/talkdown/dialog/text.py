"""One plain form for text, however it was typed or pasted."""

import re
import unicodedata
from functools import lru_cache

from talkdown.dialog.lexicon import KNOWN_WORDS

_PLAIN_FORMS = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bc\u00b4`",
    '"': "\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
    "/": "\u2044",
    "°": "\u00ba\u02da",
    # Without the space, Unicode's own expansion would turn one and a half into 11/2.
    " 1/2": "½",
    " 1/4": "¼",
    " 3/4": "¾",
    " stop ": "🛑✋",
    " don't ": "🚫⛔❌👎🙅",
}
_TO_PLAIN = {ord(character): plain for plain, characters in _PLAIN_FORMS.items() for character in characters}
_INVISIBLE = ("Cc", "Cf", "Cs")
_ZERO_WIDTH_SPACE = "\u200b"
_BROKEN_LETTERS = re.compile(rf"(?<![a-z'])[a-z']+(?:{_ZERO_WIDTH_SPACE}[a-z']+)+")
_EMOJI = re.compile("[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]")
_DECORATION = re.compile(
    r"^(?:[-•>]|[0-9][.)]) (?=[a-z])"  # A list's bullet.
    r"|(?<![\w*])[*_]+(?=\w)|(?<=[^\W_])[*_]+(?![\w*])"  # Emphasis.
)
_QUOTED_WHOLE = re.compile(r'"([^"]+)"')
_WORD_ON_A_NEGATION = re.compile(r"(?<=n't)(?=[a-z]{2})|(?<=[a-z]{2})(?=don't)")
_WORD_ON_A_NUMBER = re.compile(r"\b[a-z]{2,}(?=[0-9])")


@lru_cache(maxsize=256)
def normalise(text: str) -> str:
    """Lower case, straight quotes, plain hyphens and digits, single spaces, and no decoration. Idempotent."""
    previous = None
    while text != previous:
        previous = text
        if not (text.isascii() and text.isprintable()):
            text = _plain_characters(text)
        text = _DECORATION.sub("", " ".join(text.replace("`", "'").lower().split()))
        text = _WORD_ON_A_NUMBER.sub(lambda word: word[0] + " " * (word[0] in KNOWN_WORDS), text)
        text = _WORD_ON_A_NEGATION.sub(" ", text.replace("'nt ", "n't "))
        if quoted := _QUOTED_WHOLE.fullmatch(text):
            text = quoted[1]
    return text


def _plain_characters(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.translate(_TO_PLAIN)).lower()
    text = _BROKEN_LETTERS.sub(_part_words, text)
    if any(map(str.isalnum, text)):
        text = _EMOJI.sub(" ", text)
    visible = (c for c in text if c.isspace() or unicodedata.category(c) not in _INVISIBLE)
    return "".join(str(unicodedata.decimal(c, c)) for c in visible)


def _part_words(broken: re.Match[str]) -> str:
    """A zero-width space may stand between two words, or inside one."""
    pieces = broken[0].replace("'", "").split(_ZERO_WIDTH_SPACE)
    are_words = KNOWN_WORDS.issuperset(pieces) or any(len(piece) > 3 and piece in KNOWN_WORDS for piece in pieces)
    apart = are_words and "".join(pieces) not in KNOWN_WORDS
    return broken[0].replace(_ZERO_WIDTH_SPACE, " " * apart)
