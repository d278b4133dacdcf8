import math

import pytest
from flying import HOME, write_scene

from talkdown.errors import InputError
from talkdown.flight.settings import Settings
from talkdown_sim.start import choose_start


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"))


def test_the_default_start_is_the_middle_of_the_scene(scene):
    start = choose_start(Settings(scene=scene, heading=-90.0))
    assert (start.lat, start.lon, start.heading_deg) == pytest.approx((HOME.lat, HOME.lon, 270))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "151.2,-33.9"}, "swapped; try -33.9,151.2"),
        ({"start": "10,10"}, "outside the scene"),
        ({"start": "500,500"}, "not a latitude"),
        ({"height": 10.0}, "20 to 120 m"),
        ({"height": math.nan}, "20 to 120 m"),
        ({"heading": math.inf}, "compass degrees"),
    ],
)
def test_a_bad_start_is_named(scene, options, cause):
    with pytest.raises(InputError, match=cause):
        choose_start(Settings(scene=scene, **options))
