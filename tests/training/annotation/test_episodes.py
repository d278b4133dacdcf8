import numpy as np
import pytest
from annotating import chat_server, on_map, write_avdn

from talkdown_app.main import main
from talkdown_sim.andh import views
from talkdown_training.annotation.pairs import pairs_path, read_pairs

ROUNDS = [
    (" [INS] Fly past the pond to the red roof.", [(-100, -50), (-120, 40)]),
    ("[QUE] I am over a red house. Where now? [INS] To the blue building by a tennis court.", [(0, 0), (60, -50)]),
    ("[QUE] Which way? [INS] North.", [(120, -55), (150, -55)]),
]
REPLY = "the pond; the red roof; a red house; the blue building; a tennis court; a purple castle"


def test_entities_are_paired_with_what_their_own_flight_saw(fakes, tmp_path):
    split = write_avdn(tmp_path, ROUNDS)
    with chat_server(lambda _body: REPLY) as (url, requests):
        command = ["annotate", str(split), "--language-endpoint", url, "--language-model", "mine"]
        assert main([*command, "--limit", "1"]) == 0
        assert list(read_pairs(pairs_path(split))) == ["7__1_1"]
        assert main(command) == 0
        assert main([*command, "--limit", "1"]) == 2  # It would lose the others.
    assert len(requests) == len(ROUNDS)
    assert fakes.calls["segment"] == 2

    episodes = read_pairs(pairs_path(split))
    centres = {
        (name, pair.entity): views.offset_en(on_map([0, 0]), np.mean(pair.corners, axis=0)).tolist()
        for name, pairs in episodes.items()
        for pair in pairs
    }
    expected = {
        ("7__1_1", "the pond"): (-100, -50), ("7__1_1", "the red roof"): (-120, 40),
        ("7__1_2", "a red house"): (0, 0), ("7__1_2", "the blue building"): (60, -50),
    }  # fmt: skip
    assert centres == {key: pytest.approx(centre, abs=1.5) for key, centre in expected.items()}
    assert episodes["7__1_3"] == []
    assert episodes["7__1_1"][0].caption == "a long rusty roof, on grey ground"


def test_landmarks_that_nobody_names_become_pseudo_pairs(fakes, tmp_path):
    split = write_avdn(tmp_path, ROUNDS[:1])
    with chat_server(lambda _body: "none") as (url, _):
        assert main(["annotate", str(split), "--language-endpoint", url, "--language-model", "mine"]) == 0
    assert [pair.texts for pair in read_pairs(pairs_path(split))["7__1_1"]] == [
        ["a long rusty roof, on grey ground"]
    ] * 2


def test_a_missing_map_is_named_before_any_work(fakes, tmp_path, capsys):
    split = write_avdn(tmp_path, ROUNDS)
    (tmp_path / "train_images/7.tif").unlink()
    assert main(["annotate", str(split)]) == 2
    assert "no such map" in capsys.readouterr().err
