"""No command overwrites a result unasked, and however one is stopped it leaves no half-written file."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from annotating import write_avdn
from annotating import write_scene as write_site
from damaging import RELEASES, copy_of
from flying import TALKDOWN, write_scene
from interrupting import run_apart

from talkdown_app.main import main

COMMANDS = {
    "picture": "fly stop --scene site.tif --bundle bundle --picture out/flight.png",
    "eval": "eval missions missions.jsonl --scenes . --bundle bundle --out out/results.jsonl",
    "submission": "eval andh annotations/train_data.json --bundle bundle --out out/andh.jsonl --submission out/a.npy",
    "detect": "detect site.tif --gsd 0.3 --bundle bundle --pictures --out out",
    "world": "world site.tif --out out",
    "report": "bag report flight --out out/report.html",
    "from-avdn": "bag from-avdn annotations/train_data.json --scenes train_images --out out",
    "annotate": "annotate painted.tif --bundle bundle --out out",
    "missions": "missions towns --seeds 1 --count 2 --out out/missions.jsonl",
    "export": "export run --from bundle --out out",
    "train": "train loc4plan --steps 1 --out out",
}
QUICK = ("eval", "report", "from-avdn")
RESUMING = ("from-avdn", "annotate", "train")
each_command = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in COMMANDS]
)


@pytest.fixture
def folder(tmp_path):
    write_scene(tmp_path).rename(tmp_path / "site.tif")
    write_site(tmp_path / "painted.tif")
    write_avdn(tmp_path, [("[INS] North.", [(0, 0), (0, 20)])])
    start = {"lat": -33.9, "lon": 151.2, "heading_deg": 0, "height_m": 60}
    (tmp_path / "missions.jsonl").write_text(
        json.dumps({"id": "1", "scene": "site.tif", "start": start, "say": "stop"})
    )
    for stored in ("bundle", "flight"):
        copy_of(f"0.2.0/{stored}", tmp_path)
    (tmp_path / "run").mkdir()
    shutil.copy(RELEASES / "0.2.0/run/planner.safetensors", tmp_path / "run")
    return tmp_path


def results(folder):
    """All but links to inputs, caches, locks and logs."""
    files = [path for path in (folder / "out").rglob("*") if path.is_file() and not path.is_symlink()]
    kept = [path for path in files if not any(mark in path.name for mark in (".cache.", ".lock", ".tfevents."))]
    return {path.relative_to(folder): path.read_bytes() for path in kept}


def drafts(folder):
    return list(folder.rglob(".draft-*"))


@each_command
def test_an_interrupted_command_leaves_nothing_half_written_and_can_be_run_again(folder, name):
    words = COMMANDS[name].split()
    for mishap in (signal.SIGINT, signal.SIGTERM, "full disk"):
        status, said = run_apart(words, folder, mishap)
        assert status in (1, 2) and "Traceback" not in said and said.splitlines()[-1].startswith("talkdown: "), said
        assert not results(folder) and not drafts(folder), mishap
    assert run_apart(words, folder, signal.SIGKILL)[0] == -signal.SIGKILL
    assert all(".draft-" in str(path) for path in results(folder))
    status, said = run_apart(words, folder, "closed pipe")
    assert (status, said.splitlines()[-1]) == (1, "talkdown: the output was closed") and "Traceback" not in said
    assert name == "picture" or results(folder)  # A flight ends at the first reply that nobody hears.
    assert not drafts(folder)


@each_command
def test_a_second_run_changes_nothing_unless_told(folder, name):
    words = COMMANDS[name].split()
    assert run_apart(words, folder)[0] == 0
    first = results(folder)
    status, said = run_apart(words, folder)
    assert results(folder) == first
    if name in RESUMING:
        assert status == 0
    else:
        assert status == 2 and "--overwrite" in said and run_apart([*words, "--overwrite"], folder)[0] == 0


@pytest.mark.parametrize("name", [*COMMANDS, "record"])
def test_a_folder_that_cannot_be_written_is_refused_before_the_work(folder, name, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    Path("out").symlink_to("/proc")  # Even root can make nothing there.
    assert main(COMMANDS.get(name, "fly stop --scene site.tif --bundle bundle --record out/bag").split()) == 2
    assert capsys.readouterr().err.count("\n") == 1


def test_no_command_overwrites_its_own_input_even_when_told(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    Path("link.png").symlink_to("site.tif")
    for words in (
        "fly stop --scene site.tif --picture link.png",
        "eval missions missions.jsonl --scenes . --out missions.jsonl",
        "eval missions missions.jsonl --scenes . --out site.tif",
        "bag report flight --out flight/metadata.yaml",
        "annotate annotations/train_data.json --out annotations",
        "missions site site.tif --out site.tif",
    ):
        assert main([*words.split(), "--overwrite"]) == 2 and "is an input" in capsys.readouterr().err, words


def test_a_full_standard_output_gets_one_line(folder):
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([*TALKDOWN, *COMMANDS["report"].split()], cwd=folder, stdout=full, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (1, b"talkdown: No space left on device\n")


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_runs_workers_end_with_it(tmp_path, number):
    pytest.importorskip("torch")
    words = ["train", "loc4plan", "--steps", "500", "--processes", "2", "--save-every", "1", "--out", tmp_path]
    with subprocess.Popen([*TALKDOWN, *words], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "loc4plan.safetensors").exists():
            time.sleep(0.2)
        os.kill(process.pid, number)
        said = process.stderr.read()  # It ends only when every worker has.
    assert process.returncode != 0 and "Traceback" not in said and "step 500" not in said and not drafts(tmp_path)
