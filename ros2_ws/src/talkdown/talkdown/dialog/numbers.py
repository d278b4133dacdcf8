"""Numbers as people write them: "1,000", "2.5", "1/2", "a hundred and fifty", "a couple hundred"."""

import re

_ONES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_COUNTS = {
    **{word: count for count, word in enumerate(_ONES + _TEENS)},
    **{word: 20 + 10 * index for index, word in enumerate(_TENS)},
    "couple": 2,
    "few": 3,
    "several": 3,
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_FRACTIONS = {"half": 1 / 2, "third": 1 / 3, "quarter": 1 / 4, "quarters": 1 / 4, "tenth": 1 / 10}
NUMBER_WORDS = frozenset([*_COUNTS, *_SCALES, *_FRACTIONS])

DIGIT_WORD = f"(?:{'|'.join(_ONES)})"
BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[ -]?{DIGIT_WORD})?|{'|'.join(_TEENS)}|{DIGIT_WORD})"
_HOW_MANY = rf"(?:(?:{BELOW_100}|[0-9]{{1,2}}|a|(?:a )?(?:couple(?: of)?|few)|several)[ -])?"
_BELOW_1000 = rf"(?:{_HOW_MANY}(?:hundred(?:[ -](?:and[ -])?{BELOW_100})?|dozen)|{BELOW_100})"
_IN_WORDS = rf"(?:{_HOW_MANY}thousand(?: (?:and )?{_BELOW_1000})?|{_BELOW_1000})(?: point(?: {DIGIT_WORD}){{1,3}})?"
_THOUSANDS = r"[1-9][0-9]{0,2}(?:[,'][0-9]{3}| 000){1,3}(?:\.[0-9]{1,9})?"
_IN_DIGITS = (
    rf"(?:{_THOUSANDS}|(?:[0-9][ -])?[1-9]/[2-8](?:(?: of)? an?\b)?"
    r"|[0-9]{1,9}(?:\.[0-9]{1,9}|,[0-9]{1,2})?|\.[0-9]{1,9})"
)
_FRACTION = r"(?:(?:a |one[ -])?(?:half|quarter)|(?:a |one[ -])(?:third|tenth)(?= of)|three[ -]quarters)"

NUMBER_START = r"(?<![a-z0-9])(?<![0-9][.,:/])"
"""A pattern that keeps a match from starting inside a word or another number."""
NUMBER = rf"(?:(?:{_IN_WORDS}|{_IN_DIGITS})(?: and a half)?|{_FRACTION}(?: of)?(?:[ -]an?)?|(?:a )?couple(?: of)?)"
"""A pattern, without groups, for all that `number_value` reads."""

_PART = re.compile("|".join([r"[0-9]/[0-9]", r"[0-9.,]+", *sorted(NUMBER_WORDS, key=len, reverse=True)]))


def number_value(text: str) -> float:
    """The value of a match of `NUMBER`."""
    if re.fullmatch(_THOUSANDS, text):
        return float(re.sub("[, ']", "", text))
    if " point " in text:
        whole, decimals = text.split(" point ")
        return number_value(whole) + float("." + spoken_digits(decimals))
    thousands = rest = 0.0
    for part in _PART.findall(text):
        if part == "thousand":
            thousands, rest = (rest or 1) * _SCALES[part], 0.0
        elif part in _SCALES:
            rest = (rest or 1) * _SCALES[part]
        elif part in _FRACTIONS:
            rest = rest + _FRACTIONS[part] if " and a " in text else (rest or 1) * _FRACTIONS[part]
        elif "/" in part:
            rest += int(part[0]) / int(part[2])
        else:
            rest += _COUNTS[part] if part in _COUNTS else float(part.replace(",", "."))
    return thousands + rest


def spoken_digits(text: str) -> str:
    """Turns "two four zero" into "240"."""
    return "".join(str(_COUNTS[word]) for word in re.findall(DIGIT_WORD, text))
