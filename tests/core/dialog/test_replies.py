import pytest

from talkdown.dialog.replies import compass_name, offset_words


@pytest.mark.parametrize(
    ("bearing_deg", "name"),
    [
        (0, "north"),
        (22, "north"),
        (23, "north-east"),
        (180, "south"),
        (350, "north"),
        (-90, "west"),
        (585, "south-west"),
    ],
)
def test_compass_name(bearing_deg, name):
    assert compass_name(bearing_deg) == name


def test_offset_words():
    assert offset_words([112, 3]) == "112 m east"
    assert offset_words((-30, -40)) == "50 m south-west"
