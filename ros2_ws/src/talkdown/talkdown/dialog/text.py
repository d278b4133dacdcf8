"""One plain form for text, however it was typed or pasted."""

import unicodedata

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
}
_TO_PLAIN = {ord(character): plain for plain, characters in _PLAIN_FORMS.items() for character in characters}
_INVISIBLE = ("Cc", "Cf", "Cs")


def normalise(text: str) -> str:
    """Lower case, straight quotes, plain hyphens, single spaces and nothing invisible. Idempotent."""
    previous = None
    while text != previous and not (text.isascii() and text.isprintable()):
        previous = text
        visible = "".join(c for c in text if c.isspace() or unicodedata.category(c) not in _INVISIBLE)
        text = " ".join(unicodedata.normalize("NFKC", visible.translate(_TO_PLAIN)).lower().split())
    return " ".join(text.replace("`", "'").lower().split())
