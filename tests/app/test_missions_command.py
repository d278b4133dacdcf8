import json

from talkdown_app.main import main


def test_generated_missions_in_an_unseen_town_are_mostly_flown_right(tmp_path, capsys):
    missions = str(tmp_path / "missions.jsonl")
    assert main(["missions", "towns", "--seeds", "9", "--count", "20", "--out", missions]) == 0
    capsys.readouterr()
    options = ["--scenes", str(tmp_path), "--out", str(tmp_path / "results.jsonl"), "--json"]
    assert main(["eval", "missions", missions, *options]) == 0
    metrics = json.loads(capsys.readouterr().out)
    assert metrics["scored"] == 20
    assert metrics["success_pct"] >= 70


def test_training_seeds_and_existing_files_are_refused(tmp_path, capsys):
    out = tmp_path / "missions.jsonl"
    assert main(["missions", "towns", "--seeds", "1000", "--out", str(out)]) == 2
    assert "are training's" in capsys.readouterr().err
    out.write_text("mine")
    assert main(["missions", "towns", "--out", str(out)]) == 2
    assert out.read_text() == "mine"
