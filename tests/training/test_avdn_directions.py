import json

import numpy as np
import pytest

from talkdown.errors import InputError
from talkdown_training.avdn import is_held_out
from talkdown_training.fela.curriculum import avdn_directions


def test_an_opening_gives_its_direction_however_the_file_was_saved(tmp_path):
    name = next(name for name in map(str, range(100)) if not is_held_out(name))
    dialogs = [{"Map_Name": name, "rounds": [{"instruction": "head north to the barn"}]}]
    (tmp_path / "dialogs.json").write_text(json.dumps(dialogs), "utf-8-sig")
    [direction] = avdn_directions(tmp_path)
    assert direction.goal_en[1] > 0.8 * np.hypot(*direction.goal_en)


@pytest.mark.parametrize("text", ['[{"map_name": "1", "rou', '[{"map_name": "1", "rounds": []}]', "{}", "[]"])
def test_dialogs_that_cannot_be_used_are_named(tmp_path, text):
    (tmp_path / "dialogs.json").write_text(text)
    with pytest.raises(InputError, match=r"dialogs\.json"):
        avdn_directions(tmp_path)


def test_episodes_need_no_dialogs_beside_them(tmp_path, shared):
    (tmp_path / "annotations").symlink_to(shared / "avdn/data/annotations")
    assert 0 < len(avdn_directions(tmp_path)) < len(avdn_directions(shared / "avdn/data"))
