import math
import random
import string

import pytest

from talkdown import limits
from talkdown.dialog import lexicon
from talkdown.dialog.cues import Kind, find_directions, find_distances, normalise
from talkdown.dialog.intents import Command, Control, ExactMove, Intent, Seek
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.spelling import correct_spelling

WORDS = """
    go fly turn climb land stop wait don't not no then and or to at the your of a half hundred thousand point one two
    twenty couple 0 1 7 12 30 090 1,000 3:30 .5 1/2 999999999999 m ft km degrees ° o'clock pm north east ne left right
    back ahead behind between heading slightly bit up red roof nroth please , . - ? ' @0 #1
"""
PIECES = [*WORDS.split(), *"½İß\u0301\u200b\u0663\0\ud800"]
ORDERS = [
    "land", "take off", "come home", "resume", "go 80 m north", "climb 20 feet", "turn left", "face east",
    "move a bit north", "fly to the red roof", "go back to the blue one", "follow the river",
    "head for the barn at 2 o'clock, 50 m away", "fly 100 m north, then 30 m east",
    "go over the field and turn left at the church", "find the pool", "hover over the pond", "take me to the school",
    "return to launch", "descend to 40 m", "inspect the tower", "look for a white van", "photograph the bridge",
    "zip over to the silo",
]  # fmt: skip
NEGATIONS = [
    "don't {}", "dont {}", "do not {}", "never {}", "please don\u2019t {}", "no, don't {}", "you must not {}",
    "you can't {}", "you shouldn't {}", "I don't want you to {}", "I didn't tell you to {}", "no need to {}",
    "do not ever {}", "let's not {}", "do not, I repeat, do not {}", "do not, whatever happens, {}",
    "under no circumstances {}", "try not to {}", "you are not allowed to {}", "better not {}",
    "I'd rather you didn't {}", "can you not {}", "{}... no, don't", "wait, don't {}", "it is not safe to {}",
    "whatever you do, don't {}", "don't {0} or {0}", "you may not {}",
]  # fmt: skip


def moves(intent):
    return isinstance(intent, Seek | ExactMove | Control) and intent != Control(Command.STOP)


def jumbles(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        yield "".join(rng.choice(PIECES) + rng.choice(["", " ", " ", " "]) for _ in range(rng.randint(1, 12)))


def test_any_text_gets_an_intent_with_finite_numbers():
    for index, text in enumerate(jumbles(seed=0, count=3000)):
        intent = interpret(text, answering=index % 2 == 0)
        assert isinstance(intent, Intent)
        for step in intent.steps if isinstance(intent, ExactMove) else ():
            assert all(math.isfinite(value or 0) for value in vars(step).values()), text


def test_cues_are_ordered_spans_with_values_in_range():
    for text in jumbles(seed=1, count=3000):
        for cues in (find_directions(text), find_distances(text)):
            edges = [0, *(edge for cue in cues for edge in (cue.start, cue.end)), len(normalise(text))]
            assert edges == sorted(edges), text
        for cue in find_directions(text):
            assert 0 <= cue.degrees < 360 if cue.kind is Kind.COMPASS else -180 < cue.degrees <= 180, text


def test_normalising_and_correcting_are_idempotent():
    rng = random.Random(2)
    unicode = ["".join(chr(rng.randrange(0x3400)) for _ in range(8)) for _ in range(2000)]
    for text in [*unicode, *jumbles(seed=2, count=500)]:
        plain = normalise(text)
        assert normalise(plain) == plain
        assert correct_spelling(correct_spelling(plain)) == correct_spelling(plain)


@pytest.mark.parametrize("ending", ["", " x"])
def test_repetition_up_to_the_limit_does_not_hang(ending):
    for piece in [*PIECES, "stop it", "no wait", "hold it", "stay right", "1 m north", "go a bit", "not,", "ok,"]:
        for joint in ("", " "):
            text = ((piece + joint) * limits.MAX_TEXT_CHARS)[: limits.MAX_TEXT_CHARS - len(ending)] + ending
            assert isinstance(interpret(text), Intent)


@pytest.mark.parametrize("negation", NEGATIONS)
def test_a_negated_order_never_moves(negation):
    rng = random.Random(3)
    for order in ORDERS:
        assert moves(interpret(order)), order
        text = rng.choice([str, str.upper, str.title])(negation.format(order)) + rng.choice(
            ["", ".", "!", " please", " yet"]
        )
        assert not moves(interpret(text)), text
        assert not moves(interpret(text, answering=True)), text


def test_random_letters_never_move():
    rng = random.Random(4)
    for _ in range(500):
        text = " ".join(
            "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9))) for _ in range(rng.randint(2, 5))
        )
        assert not moves(interpret(text, answering=rng.random() < 0.5)), text


def test_every_thing_in_the_lexicon_can_be_sought():
    for thing in sorted(lexicon.THINGS):
        assert isinstance(interpret(f"the grey {thing}"), Seek), thing
