import numpy as np
import pytest
from sights import VOCABULARY, pose_at, sight

from talkdown.navigation import phrasing
from talkdown.navigation.follow_ups import picked_option, read_follow_up

OPTIONS = ["the larger one 60 m north", "the smaller one 85 m north-east"]


@pytest.mark.parametrize(
    ("text", "rejects", "continues", "describes"),
    [
        ("No, the other one", True, True, False),
        ("not that one", True, True, False),
        ("wrong roof", True, True, False),
        ("no, the red one", True, True, True),
        ("I meant the bigger one", False, True, True),
        ("the other blue roof", True, False, True),
        ("no, the pool at one o'clock", True, False, True),
        ("go back to the blue one", False, False, True),
        ("the shed on the other side of the road", False, False, True),
        ("no, go back to the pool", False, False, True),
        ("the bigger one", False, True, True),
        ("the one by the road", False, True, True),
        ("the one 80 m north", False, False, True),
        ("no rush, find the pond", False, False, True),
    ],
)
def test_corrections_and_new_instructions(text, rejects, continues, describes):
    said = read_follow_up(text, answering=False)
    assert (said.rejects, said.continues, said.describes) == (rejects, continues, describes)


def test_an_answer_continues_unless_it_starts_afresh():
    assert read_follow_up("the blue roof by the road", answering=True).continues
    assert not read_follow_up("never mind, go to the pool instead", answering=True).continues
    assert read_follow_up("neither", answering=True).rejects
    assert not read_follow_up("no, the bigger one", answering=True).rejects


@pytest.mark.parametrize(
    ("answer", "continues"),
    [
        ("go to the swimming pool", False), ("go back to the blue one", False), ("the swimming pool", True),
        ("go to the house by the pool", True), ("fly to the one by the pool", True),
    ],
)  # fmt: skip
def test_an_order_about_another_kind_of_thing_is_no_answer(answer, continues):
    assert read_follow_up(answer, answering=True, topic="the red roof").continues == continues


def test_what_is_ruled_out_never_reaches_the_network():
    assert "blue" not in read_follow_up("the red roof, not the blue one", answering=False).text
    assert "barn" not in read_follow_up("don't go to the barn, fly to the pond", answering=False).text


@pytest.mark.parametrize(
    ("answer", "picked"),
    [
        ("the first one", 0), ("The latter.", 1), ("the bigger one please", 0), ("north east", 1), ("north", 0),
        ("yes", 0), ("the other one", 1), ("not the big one", 1), ("the one by the road", None), ("no", None),
        ("2", 1), ("number two", 1), ("whichever", 0), ("not that one, the other one", 1), ("none of them", None),
        ("the smaler one", 1), ("the larger one next to the pond", None),
    ],
)  # fmt: skip
def test_answers_that_pick_an_option(answer, picked):
    assert picked_option(answer, OPTIONS) == picked


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([[0, 60, 9, 9], [60, 0, 20, 9]], "the smaller one 60 m north, or the larger one 60 m east"),
        ([[0, 90, 9, 9], [0, 40, 9, 9]], "the farther one 90 m north, or the nearer one 40 m north"),
        ([[-10, 60, 9, 9], [10, 60, 9, 9]], "the western one 61 m north, or the eastern one 61 m north"),
    ],
)
def test_a_question_tells_look_alikes_apart(boxes, expected):
    options = phrasing.options(np.array(boxes, float), ["red roof"] * 2, np.zeros(2))
    assert phrasing.question(options) == f"Do you mean {expected}?"


def test_it_says_what_it_sees():
    seen = sight(pose_at(), (40, 0, 40, 10, "building", "blue"), (0, -30, 12, 8, "swimming-pool"))
    assert phrasing.describe(seen, VOCABULARY) == "I see a long blue roof 40 m east and a swimming pool 30 m south."
    assert phrasing.describe(sight(pose_at()), VOCABULARY) == "I see nothing that I recognise."
