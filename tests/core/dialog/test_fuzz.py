import math
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkdown import limits
from talkdown.dialog import lexicon
from talkdown.dialog.cues import Kind, find_directions, find_distances, normalise
from talkdown.dialog.intents import Command, Control, ExactMove, Intent, Seek, Stages
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.spelling import correct_spelling
from talkdown.dialog.streets import Senses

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
    "whatever you do, don't {}", "don't {0} or {0}", "you may not {}", "rather you didn't {}",
    "never mind, do not {}", "I do not think that this is the moment for you to {}", "there is no need for you to {}",
    "nobody told you to {}", "it is too windy to {}", "{}? no way", "\U0001f6ab {}",
]  # fmt: skip
MENTIONS = [
    "what if you {}?", "suppose you {}", "should we {}?", "did I ask you to {}?", "is it safe to {}", "Bob said {}",
    'the manual says "{}"', "hypothetically, {}", "{} when I tell you", "tomorrow, {}", "why would you {}",
]  # fmt: skip
STOPS = ["stop", "stop!", "halt", "abort", "please stop", "stop now", "stop stop"]
REASONS = ["there's a crane on your left", "people in the field ahead", "wrong roof", "xqzt", "battery is low"]
METRES = {"m": 1, "metres": 1, "ft": 0.3048, "feet": 0.3048, "yards": 0.9144, "km": 1000}
POINTS = {"north": 0, "ne": 45, "east": 90, "south-east": 135, "south": 180, "sw": 225, "west": 270, "north west": 315}
KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@st.composite
def retyped(draw, texts):
    """The same words, from another keyboard or pasted from a page."""
    text = draw(st.sampled_from([str, str.upper, str.title]))(draw(texts))
    for plain, forms in ((" ", " \u00a0\u202f\u3000\t"), ("'", "'\u2019\u02bc`"), ("-", "-\u2010\u2011\u2013")):
        text = text.replace(plain, draw(st.sampled_from(forms)))
    if draw(st.booleans()):
        text = "".join(chr(ord(c) + 0xFEE0) if "!" <= c <= "~" else c for c in text)  # Full width.
    place = draw(st.integers(0, len(text)))
    text = text[:place] + draw(st.sampled_from(["", "\u200b", "\u00ad", "\ufeff", "\u200e"])) + text[place:]
    return draw(st.sampled_from(["{}", " {}\r\n", "\u201c{}\u201d", "{} \U0001f642"])).format(text)


def worded(frames):
    return st.builds(str.format, st.sampled_from(frames), st.sampled_from(ORDERS))


def slips(word):
    """Each letter left out, doubled, swapped with the next, or replaced by a neighbouring key."""
    for place, letter in enumerate(word):
        before, after = word[:place], word[place + 1 :]
        yield from (before + after, before + 2 * letter + after, before + after[:1] + letter + after[1:])
        for row in (row for row in KEYS if letter in row):
            yield from (before + key + after for key in row[max(row.index(letter) - 1, 0) : row.index(letter) + 2])


def moves(intent):
    return isinstance(intent, Seek | Stages | ExactMove | Control) and intent != Control(Command.STOP)


def jumbles(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        yield "".join(rng.choice(PIECES) + rng.choice(["", " ", " ", " "]) for _ in range(rng.randint(1, 12)))


def test_any_text_gets_an_intent_with_finite_numbers():
    for index, text in enumerate(jumbles(seed=0, count=1500)):
        intent = interpret(text, answering=index % 2 == 0)
        assert isinstance(intent, Intent)
        for step in intent.steps if isinstance(intent, ExactMove) else ():
            assert all(math.isfinite(value or 0) for value in vars(step).values()), text


def test_cues_are_ordered_spans_with_values_in_range():
    for text in jumbles(seed=1, count=1500):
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


@seeded
@given(st.lists(st.text(max_size=5) | st.sampled_from(PIECES)).map(" ".join), st.booleans(), st.sampled_from(Senses))
def test_no_text_raises(text, answering, senses):
    assert isinstance(interpret(text, answering, senses), Intent)


@seeded
@given(st.data(), st.sampled_from(ORDERS))
def test_typography_changes_nothing(data, order):
    typed = data.draw(retyped(st.just(order)))
    assert normalise(typed) == order
    assert interpret(typed) in (interpret(order), Seek(typed))


@seeded
@given(st.data(), st.integers(1, 9999), st.sampled_from(list(METRES)), st.sampled_from(list(POINTS)))
def test_a_move_is_flown_as_stated(data, count, unit, point):
    count = count % 90 + 0.5 if unit == "km" else count
    number = data.draw(st.sampled_from([f"{count}", f"{count:,}", f"{count}".replace(".", ",")]))
    form = data.draw(st.sampled_from(["{} {} {}", "go {}{} {}", "fly {2} for {0} {1}, please"]))
    (step,) = interpret(data.draw(retyped(st.just(form.format(number, unit, point))))).steps
    assert (step.distance_m, step.direction_deg) == pytest.approx((count * METRES[unit], POINTS[point]))


@settings(seeded, max_examples=400)
@given(retyped(worded(NEGATIONS + MENTIONS)), st.booleans(), st.sampled_from(Senses))
def test_an_order_that_is_negated_or_only_mentioned_never_moves(text, answering, senses):
    assert not moves(interpret(text, answering, senses))


@pytest.mark.parametrize("negation", ["don't", "do not", "never", "you must not", "you shouldn't", "please don't"])
def test_a_typo_does_not_undo_a_negation(negation):
    for typed in slips(negation):
        for order in ("land", "go 80 m north", "fly to the red roof", "find the pool"):
            assert not moves(interpret(f"{typed} {order}")), typed


def test_a_typo_never_changes_a_move_into_another():
    order = "fly twenty metres south then climb ten feet"
    for typed in slips(order):
        assert interpret(typed) == interpret(order) or not isinstance(interpret(typed), ExactMove), typed


@seeded
@given(
    retyped(
        st.builds(
            str.format,
            st.sampled_from(["{0}", "{0}, {1}", "{0} {1}", "{1}, {0}", "{1} {0}", "{1}. you have to {0}"]),
            st.sampled_from(STOPS),
            st.sampled_from(REASONS),
        )
    ),
    st.booleans(),
    st.sampled_from(Senses),
)
def test_a_stop_is_never_lost(text, answering, senses):
    assert interpret(text, answering, senses) == Control(Command.STOP)


def test_a_stop_outlasts_a_slip_and_a_stuck_key():
    for typed in [*(set(slips("stop")) - {"top"}), "sto" + "p" * 2 * limits.MAX_TEXT_CHARS]:
        assert interpret(typed) == Control(Command.STOP), typed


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
