import pytest

from talkdown.dialog.spelling import correct_spelling


def test_typos_are_mended_and_nothing_else_changes():
    typed = "The whte buidling,  80m nroth of the sqaure feild (DESITNATION)!"
    assert correct_spelling(typed) == "The white building,  80m north of the square field (destination)!"


@pytest.mark.parametrize(
    "word", ["read", "bled", "rood", "mouth", "wheat", "lift", "colours", "centred", "harbour", "Namie"]
)
def test_real_words_stay(word):
    assert correct_spelling(word) == word


@pytest.mark.parametrize("typo", ["sorth", "weast", "qwrt"])
def test_a_typo_that_could_be_two_words_or_none_stays(typo):
    assert correct_spelling(typo) == typo
