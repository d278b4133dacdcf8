import numpy as np
import pytest

from talkdown.inference.bundle import Bundle
from talkdown.limits import MAX_TEXT_CHARS
from talkdown.navigation.network import Network
from talkdown.navigation.reading import Cue, read


@pytest.fixture(scope="module")
def bundle():
    return Bundle.open()


def test_clock_directions_turn_with_the_nose_and_compass_ones_do_not(bundle):
    cues = read(
        "The ROOF at 3 o\N{RIGHT SINGLE QUOTATION MARK}clock, 300 ft out, north of it", 90, bundle.tokenizer
    ).cues
    directions = cues[cues[:, Cue.DIRECTION_END] == 1][:, [Cue.EAST, Cue.NORTH, Cue.RIGHT]]
    assert directions == pytest.approx(np.array([[0, -1, 1], [0, 1, 0]]), abs=1e-6)
    assert 100 * np.exp(cues[:, Cue.LOG_METRES].sum()) == pytest.approx(91.44, abs=0.01)


@pytest.mark.parametrize("text", ["", "\N{SNOWMAN}", "!" * MAX_TEXT_CHARS, "." * 600 + " 80 m north", "0 m north"])
def test_any_text_gives_a_finite_query(bundle, text):
    assert all(np.isfinite(part).all() for part in Network(bundle).understand(text, 0).values())
