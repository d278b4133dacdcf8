"""What the drone says of directions, and of turns that it does not act on."""

import math

import numpy as np
from numpy.typing import ArrayLike

from talkdown import frames, limits

_COMPASS_NAMES = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")

EMPTY = 'The instruction is empty. Name a landmark, or give a move such as "80 m north".'
TOO_LONG = f"The instruction is longer than the limit of {limits.MAX_TEXT_CHARS} characters."
NOT_UNDERSTOOD = 'I did not understand that. Name a landmark, or give a move such as "80 m north".'
NO_UNIT = 'That number has no unit that I know. Use metres, feet, yards, kilometres or miles, as in "80 m north".'
NO_DIRECTION = 'Which way? Give a direction with the distance, as in "80 m north".'
NO_DISTANCE = 'How far? Give a distance or a landmark with the direction, as in "80 m north".'
NO_HEIGHT = 'How far up or down? Say, for example, "climb 10 m" or "descend to 40 m".'
NO_COORDINATES = 'I do not take coordinates. Name a landmark, or give a move such as "80 m north".'
NO_SIDE = 'A turn needs its side, and degrees with any number, as in "turn left 90 degrees" or "face east".'
NEGATIVE_DISTANCE = 'A distance cannot be negative. Name the opposite direction instead, as in "80 m south".'
TOO_FAR = "That distance is far beyond my range."
UNCLEAR_MOVE = 'I understood only part of that move. Say it like "100 m north, then climb 10 m".'
ONE_AT_A_TIME = 'Give "take off", "land" and "come home" in a turn of their own.'
ORDER_OR_QUESTION = "That reads as a question. If it is an order, say it without the question mark."
MISTYPED = 'That looks like a move, but "{}" may be a typo. Please say it again.'
AMBIGUOUS_NUMBER = '"{}" can be read in two ways. Write it like "1500 m" or "1.5 m".'
CORRECTED_MOVE = "I cannot tell how much of that move you took back. Say the whole of it again."
AMBIGUOUS_NO = 'That may mean "no, {0}" or "do not {0}", so I stay. To send me, leave out the "no".'
NO_SEA_LEVEL = 'Heights are above the take-off point, not above the sea. Say, for example, "climb to 80 m".'
_SAY_IT_PLAINLY = 'To send me there, say it like "go to the red roof".'
ONLY_A_QUESTION = f"That reads as a question, so I stay. {_SAY_IT_PLAINLY}"
ONLY_SUPPOSED = f"That reads as a supposition, so I stay. {_SAY_IT_PLAINLY}"
ONLY_REPORTED = f"That reads as a report, so I stay. {_SAY_IT_PLAINLY}"
NO_ORDER = f"I cannot tell whether that is an order. {_SAY_IT_PLAINLY}"
NOT_YET = "I cannot keep an order for later. Give it when I should go."
NO_CONDITIONS = "I cannot check a condition. Give the order alone, when I should go."

WILL_NOT = "Understood, I will not. Tell me what to do instead."
WHERE_THEN = 'Where should I go? Say, for example, "back a bit" or "the other one".'
NOTHING_TO_CORRECT = 'I do not know which one you mean. Describe it in full, as in "the red roof at 2 o\'clock".'
NOT_STOPPING = "Understood, nothing changes."
WELCOME = "You are welcome."
LISTENING = "Listening. Where should I go?"
NOTED = "Noted."
HELP = 'Name a landmark ("the red roof at 2 o\'clock"), give a move ("80 m north"), or say stop, land or come home.'


def compass_name(bearing_deg: float) -> str:
    """The nearest of the eight points, such as "north-east"."""
    return _COMPASS_NAMES[math.floor(bearing_deg / 45 + 0.5) % 8]


def offset_words(en: ArrayLike) -> str:
    """For example "112 m east", from metres east and north."""
    east_m, north_m = np.asarray(en, float)
    return f"{math.hypot(east_m, north_m):.0f} m {compass_name(float(frames.bearing_deg(en)))}"
