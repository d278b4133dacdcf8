import pytest

from talkdown.dialog.intents import Seek
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.rejections import is_rejection

REJECTIONS = """
    not that roof | that isn't the one | different one | no, the other one | that's not the one i meant | nope, wrong
    not this white van | that's the wrong house | you've got the wrong one | it's not this one | try another | neither
    none of them | the next one, please | keep looking | not that one, the other one | that roof isn't the one
    no, not there | that's not what i asked for | still wrong | wait, not that roof
"""
OTHERS = """
    no | the other blue roof | the other pool | not that far | not that way | not that one, the red one | the other side
    don't go there | another 80 m north | the next street | that's the one | wrong way | not the red one
"""


def cases(table):
    return [case.strip() for line in table.strip().splitlines() for case in line.split("|")]


@pytest.mark.parametrize("text", cases(REJECTIONS))
def test_a_rejection_reaches_the_navigator(text):
    assert is_rejection(text)
    assert interpret(text) == interpret(text, answering=True) == Seek(text)


@pytest.mark.parametrize("text", cases(OTHERS))
def test_what_says_more_or_less_is_none(text):
    assert not is_rejection(text)
