"""Turns as people type and say them, from `as_typed.txt`."""

import codecs
import re
from dataclasses import astuple
from pathlib import Path

import pytest

from talkdown.dialog import replies
from talkdown.dialog.cues import find_directions, find_distances
from talkdown.dialog.intents import Command, Control, ExactMove, NoMove, NotUnderstood, Seek, Stages, Step
from talkdown.dialog.interpreter import interpret
from talkdown.dialog.spelling import correct_spelling
from talkdown.dialog.streets import Senses
from talkdown.dialog.text import normalise
from talkdown.navigation.follow_ups import picked_option


def read_groups():
    _, *parts = re.split(r"^\[(.+)\]$", Path(__file__).with_name("as_typed.txt").read_text("utf-8"), flags=re.M)
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        turns = re.split(r" \| |\n", body.strip())
        yield heading, [re.sub(r"\\(u....|.)", lambda c: codecs.decode(c[0], "unicode_escape"), t) for t in turns]


GROUPS = dict(read_groups())


def effect(text):
    """What the guard is sent, or the navigator's network reads."""
    intent = interpret(text)
    if isinstance(intent, ExactMove):
        return [[value and round(value, 3) for value in astuple(step)] for step in intent.steps]
    return correct_spelling(normalise(intent.text)) if isinstance(intent, Seek) else intent


@pytest.mark.parametrize("clean", [heading for heading in GROUPS if not heading.isupper()])
def test_a_turn_reads_as_its_clean_form(clean):
    assert not isinstance(interpret(clean), NotUnderstood)
    assert [text for text in GROUPS[clean] if effect(text) != effect(clean)] == []


def test_what_is_no_order_moves_nothing():
    moving = (Seek, Stages, ExactMove, Control)
    intents = {text: interpret(text) for text in GROUPS["NO MOVE"]}
    assert [t for t, intent in intents.items() if isinstance(intent, moving) and intent != Control(Command.STOP)] == []


def test_an_order_in_roundabout_words_is_still_one():
    assert [text for text in GROUPS["A SEARCH"] if interpret(text) != Seek(text)] == []


def test_what_is_ambiguous_is_refused_with_its_cause():
    for text in GROUPS["A NAMED CAUSE"]:
        assert isinstance(intent := interpret(text), NotUnderstood), text
        assert intent.reply != replies.NOT_UNDERSTOOD, text


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("the barn 1.500 m north", replies.AMBIGUOUS_NUMBER.format("1.500 m")),
        ("the barn 1 200 ft north", replies.AMBIGUOUS_NUMBER.format("1 200 ft")),
        ("go 50 m south eats", replies.MISTYPED.format("eats")),
        ("should we turn left and go to the barn?", replies.ONLY_A_QUESTION),
        ("suppose you fly to the barn", replies.ONLY_SUPPOSED),
        ("the manual says: go to the barn", replies.ONLY_REPORTED),
        ("go to the barn when I tell you", replies.NOT_YET),
        ("I refuse to let you fly to the barn", replies.NO_ORDER),
    ],
)
def test_the_cause_is_the_right_one(text, reply):
    assert interpret(text) == NotUnderstood(reply)


def test_a_typo_that_cannot_change_the_way_is_flown():
    assert interpret("mive 20 m south") == ExactMove((Step(20, 180),))


def test_a_search_gets_the_same_cues():
    text = "THE BARN, ONE FIFTY METRES N.E., AT \uff13:\uff13\uff10, 300' FROM THE ROAD"
    assert [cue.metres for cue in find_distances(text)] == pytest.approx([150, 91.44])
    assert [cue.degrees for cue in find_directions(text)] == [45, 105]


@pytest.mark.parametrize(
    "answer", ["THE SMALLER ONE", "\u201cthe smaller one\u201d", "teh smaler one", "\uff12", "thesecond"]
)
def test_an_answer_picks_the_same_option(answer):
    assert interpret(answer, answering=True) == Seek(answer)
    assert picked_option(answer, ["the larger one 50 m north", "the smaller one 54 m west"]) == 1


@pytest.mark.parametrize(
    "text",
    [
        "GO TO THE SECOND LIGHT, TURN LEFT",
        "go\u00a0to the second\u200blight, turn left \U0001f44d",
        "goto the second light, turnleft",
        "\u201cgo to the second light, turn left\u201d",
    ],
)
def test_street_directions_read_alike(text):
    assert interpret(text, senses=Senses.BOTH) == interpret("go to the second light, turn left", senses=Senses.BOTH)


@pytest.mark.parametrize("senses", [Senses.BOTH, Senses.MAP])
@pytest.mark.parametrize(
    "frame", ["what if you {}?", "Bob said {}", "tomorrow, {}", "dotn {}", "should we {}", "no {}"]
)
def test_talk_about_street_directions_moves_nothing(frame, senses):
    assert not isinstance(interpret(frame.format("turn left at the second light"), senses=senses), Stages | Seek)


@pytest.mark.parametrize("text", ["at the second light turn left, sorry, right", "take the first, I mean third left"])
def test_street_directions_that_correct_themselves_move_nothing(text):
    assert not isinstance(interpret(text, senses=Senses.BOTH), Stages | Seek)


@pytest.mark.parametrize(
    "text",
    [
        "fly at 10 mph",
        "fly at 30 m or thereabouts",
        "fly to 47.3980 N, 8.5460 E",
        "turn right at full speed",
        "turn left at 10 degrees a second",
    ],
)
def test_a_measure_is_no_name_on_the_map(text):
    assert isinstance(interpret(text, senses=Senses.BOTH), NotUnderstood)


def test_terrain_is_the_ground():
    assert interpret("fly at 30 m above terrain") == ExactMove((Step(to_height_m=30),))


def test_a_bare_no_before_an_order_stops_a_flight_and_says_why():
    assert interpret("No go to the barn") == NoMove(replies.AMBIGUOUS_NO.format("go"), forbids=True)


@pytest.mark.parametrize("text", ["50 m north, uh, then 30 m north", "sorry, 50 m north, another 30 m north"])
def test_moves_in_sequence_still_add_up(text):
    assert effect(text) == effect("50 m north and 30 m north")
    assert [step.distance_m for step in interpret(text).steps] == [50, 30]


@pytest.mark.parametrize("name", ["Northgate", "Redhill", "Parkside"])
def test_a_name_is_not_parted(name):
    assert correct_spelling(name) == name
