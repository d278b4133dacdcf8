import json

import numpy as np
import pytest

from talkdown.errors import InputError
from talkdown_sim.andh import views
from talkdown_training.annotation.pairs import Pair, pairs_in_view, read_pairs, write_pairs

CENTRE = np.array([33.5, -112.1])
FACING_EAST = CENTRE + views.degrees([[50, 50], [50, -50], [-50, -50], [-50, 50]])


def box(west, south, east, north, **words):
    corners = CENTRE + views.degrees([[west, south], [east, south], [east, north], [west, north]])
    return Pair(corners=corners.tolist(), **(words or {"entity": "a shed"}))


def test_boxes_are_in_the_turned_view_and_cut_to_it():
    ahead_left, beyond, half_out = box(10, 20, 40, 30), box(60, 0, 70, 10), box(-5, -60, 5, -30)
    shown, boxes = pairs_in_view([ahead_left, beyond, half_out], FACING_EAST)
    assert shown == [ahead_left, half_out]
    assert boxes[:, :4] == pytest.approx(np.array([[0.25, 0.25, 0.3, 0.1], [0.9, 0.5, 0.2, 0.1]]), abs=1e-4)
    assert np.abs(boxes[:, 4]) == pytest.approx([np.pi / 2, 0], abs=1e-3)
    assert pairs_in_view([], FACING_EAST)[1].shape == (0, 5)


def test_a_file_reads_back_and_a_later_version_is_refused(tmp_path):
    path, episodes = tmp_path / "train_data.pairs.json", {"1__2_1": [box(0, 0, 9, 5, caption="a café")], "1__2_2": []}
    write_pairs(path, episodes)
    assert read_pairs(path) == episodes
    path.write_text(json.dumps({**json.loads(path.read_bytes()), "version": 2}))
    with pytest.raises(InputError, match="newer Talkdown"):
        read_pairs(path)
