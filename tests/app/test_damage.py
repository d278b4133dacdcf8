"""A damaged file is named, with exit status 2, by every command that reads it."""

import json
import os
import sqlite3
from contextlib import closing

import pytest
from annotating import Fakes, write_avdn
from annotating import write_scene as write_site
from bagging import chunk_ends, mcap_file
from damaging import RELEASES, copy_of, harms
from flying import write_scene
from touchdown_files import ladder, ladder_route, write_graph, write_routes

from talkdown.errors import InputError
from talkdown_app.commands import annotate
from talkdown_app.main import main
from talkdown_ros.bags.layout import FlightInfo
from talkdown_ros.bags.recording import Recording
from talkdown_ros.bags.writer import BagWriter
from talkdown_training.annotation.landmarks import read_edits, write_edits
from talkdown_training.annotation.pairs import read_pairs


@pytest.fixture
def talkdown(capsys):
    """Gives the exit status and the last line of standard error."""

    def run(*words):
        return main(list(map(str, words))), "".join(capsys.readouterr().err.splitlines()[-1:])

    return run


def test_every_command_names_a_damaged_bundle(talkdown, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    bundle, scene = copy_of("0.2.0/bundle", tmp_path), write_scene(tmp_path)
    os.truncate(bundle / "navigator.onnx", 1000)
    monkeypatch.chdir(tmp_path)
    start = {"lat": -33.9, "lon": 151.2, "heading_deg": 0, "height_m": 60}
    (tmp_path / "missions.jsonl").write_text(
        json.dumps({"id": "1", "scene": scene.name, "start": start, "say": "stop"})
    )
    write_graph(tmp_path / "map", graph := ladder())
    routes = write_routes(tmp_path / "routes.jsonl", graph, [ladder_route(graph, "Turn right.")])
    for command in (
        ["fly", "stop", "--bundle"],
        ["console", "--port", 0, "--bundle"],
        ["detect", scene, "--out", "out", "--bundle"],
        ["eval", "missions", "missions.jsonl", "--scenes", ".", "--out", "out.jsonl", "--bundle"],
        ["eval", "andh", write_avdn(tmp_path, [("[INS] North.", [(0, 0)])]), "--out", "out.jsonl", "--bundle"],
        ["eval", "street", routes, "--data", "map", "--agent", "loc4plan", "--out", "out.jsonl", "--bundle"],
        ["annotate", scene, "--bundle"],
        ["bag", "replay", RELEASES / "0.2.0/flight", "--bundle"],
        ["bench", "--bundle"],
        ["train", "detector", "--out", "run", "--from"],
        ["export", RELEASES / "0.2.0/run", "--out", "new", "--from"],
    ):
        assert talkdown(*command, bundle) == (
            2,
            f"talkdown: bundle {bundle} is damaged: navigator.onnx is cut short or altered",
        ), command


@pytest.fixture
def run(tmp_path):
    """In today's format."""
    pytest.importorskip("torch")
    from talkdown_models.checkpoint import Checkpoint

    folder = copy_of("0.2.0/run", tmp_path)
    for path in folder.glob("*.safetensors"):
        Checkpoint.load(path).save(path)
    return folder


def test_any_harm_to_a_checkpoint_is_named_and_left_alone(talkdown, run):
    from talkdown_models.checkpoint import Checkpoint

    path = run / "detector.safetensors"
    for _ in harms(path, flips=100, cuts=10):
        with pytest.raises(InputError, match=r"detector\.safetensors (is damaged|was written by a newer)"):
            Checkpoint.load(path)
    for harm in harms(path, flips=2, cuts=1):
        before = path.read_bytes()
        for command in (
            ["export", run, "--out", run / "bundle"],
            ["train", "detector", "--config", "tiny", "--out", run],
        ):
            status, message = talkdown(*command)
            assert status == 2 and str(path) in message and ("damaged" in message or "newer" in message), harm
        assert path.read_bytes() == before and not list((run / "bundle").iterdir())


@pytest.mark.parametrize("network", ["detector", "fela", "loc4plan", "planner"])
def test_another_networks_checkpoint_is_named(talkdown, run, tmp_path, network):
    (folder := tmp_path / "mixed").mkdir()
    (run / f"{'fela' if network == 'planner' else 'planner'}.safetensors").rename(folder / f"{network}.safetensors")
    status, message = talkdown("export", folder, "--from", RELEASES / "0.2.0/bundle", "--out", tmp_path / "bundle")
    assert status == 2 and "another" in message


def test_a_newer_checkpoint_is_refused(talkdown, run, monkeypatch):
    from talkdown_models import checkpoint

    path = run / "detector.safetensors"
    with monkeypatch.context() as later:
        later.setattr(checkpoint, "FORMAT_VERSION", 99)
        checkpoint.Checkpoint.load(path).save(path)
    status, message = talkdown("export", run, "--out", run / "bundle")
    assert status == 2 and "newer Talkdown (format 99" in message


@pytest.fixture
def bag(tmp_path):
    """In today's format, with a chunk for each step."""
    with (
        closing(Recording(RELEASES / "0.2.0/flight")) as old,
        closing(BagWriter(tmp_path / "bag", FlightInfo())) as new,
    ):
        for step in old.steps:
            for event in filter(None, [old.frame(step), step.consultation]):
                new.add(event)
            new.sync()
    return tmp_path / "bag"


def steps_of(path, **options):
    with closing(Recording(path, **options)) as recording:
        return [
            (step.consultation, (frame := recording.frame(step)) and frame.image.tobytes()) for step in recording.steps
        ]


def test_any_harm_to_a_closed_bag_is_named(talkdown, bag):
    for path in sorted(bag.iterdir()):
        for harm in harms(path, flips=40, cuts=5):
            status, message = talkdown("bag", "report", bag)
            assert status == 2 and "is damaged" in message and "--salvage" in message, (path, harm)
    mcap_file(bag).unlink()
    assert talkdown("bag", "report", bag)[0] == 2 and not (bag / "report.html").exists()


def test_salvage_and_a_power_loss_give_what_precedes_the_harm_and_nothing_altered(bag):
    whole, ends = steps_of(bag), chunk_ends(bag)
    os.truncate(mcap_file(bag), ends[-1])
    assert steps_of(bag, salvage=True) == whole
    (bag / "metadata.yaml").unlink()
    counts = set()
    for harm in harms(mcap_file(bag), flips=30):
        try:
            counts.add(len(found := steps_of(bag)))
            assert found == whole[: len(found)], harm
        except InputError as error:
            assert "nothing can be read" in str(error), harm
    assert len(counts) > 1


def test_harm_to_a_bag_without_sums_is_named_or_passes_quietly(talkdown, tmp_path):
    bag = copy_of("0.2.0/flight", tmp_path)
    for path in sorted(bag.iterdir()):
        for harm in harms(path, flips=10):
            status, _ = talkdown("bag", "report", bag, "--overwrite")
            assert status == 2 or (status == 0 and (harm.startswith("flipped") or path.suffix == ".yaml")), harm


@pytest.fixture
def site(talkdown, tmp_path, monkeypatch):
    monkeypatch.setattr(annotate, "require_torch", lambda: None)
    Fakes(monkeypatch)
    path = write_site(tmp_path / "site.tif")
    write_edits(path.with_suffix(".review.json"), read_edits(RELEASES / "0.2.0/annotation/site.review.json"))
    assert talkdown("annotate", path)[0] == 0
    return path


@pytest.mark.parametrize("suffix", [".review.json", ".regions.geojson", ".cache.sqlite"])
def test_harm_to_an_annotations_file_is_named_or_changes_nothing(talkdown, site, suffix):
    path, output = site.with_suffix(suffix), site.with_suffix(".regions.geojson")
    expected, named = output.read_bytes(), 0
    for harm in harms(path, flips=16):
        status, message = talkdown("annotate", site)
        assert (status == 2 and str(path) in message) or (status == 0 and output.read_bytes() == expected), harm
        named += status == 2
    assert named > 4


@pytest.mark.parametrize("change", ["UPDATE answers SET value = zeroblob(length(value))", "PRAGMA user_version = 9"])
def test_a_caches_altered_answers_or_newer_format_are_refused(talkdown, site, change):
    with closing(sqlite3.connect(site.with_suffix(".cache.sqlite"))) as database:
        database.executescript(change)
    status, message = talkdown("annotate", site)
    assert status == 2 and ("newer Talkdown" if "PRAGMA" in change else "is damaged") in message


@pytest.mark.parametrize(("name", "read"), [("pairs.json", read_pairs), ("site.review.json", read_edits)])
def test_annotations_read_alike_however_they_are_saved_unless_newer(tmp_path, name, read):
    stored = RELEASES / "0.2.0/annotation" / name
    document, path = json.loads(stored.read_bytes()), tmp_path / name
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n\n", encoding, newline="\r\n")
        assert read(path) == read(stored)
    path.write_text(json.dumps(document | {"version": 2}))
    with pytest.raises(InputError, match="newer Talkdown"):
        read(path)
