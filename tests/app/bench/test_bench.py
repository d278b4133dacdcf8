import json
import math
import os
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import racers

from talkdown.errors import FlightFault
from talkdown_app.bench import peers
from talkdown_app.bench.race import Side, Timing, race
from talkdown_app.bench.result import Match, Result
from talkdown_app.bench.twins import Boxes, unmatched
from talkdown_app.main import main

TIMINGS = [Timing("theirs", [0.004, 0.006], peak_mb=300.4), Timing("ours", [0.001, 0.001], peak_mb=100.0)]


def test_sides_take_turns_in_processes_of_their_own(tmp_path, capfd):
    log = tmp_path / "log"
    big, small = race(
        Side("big", partial(racers.logging, log, "b", megabytes=300), rounds=4, warm_up=1),
        Side("small", partial(racers.logging, log, "s"), rounds=2, warm_up=2),
        turns=2,
    )
    assert " ".join(log.read_text().split()) == "b0 s0 s1 b1 b2 s2 b3 b4 s3 s-closed b-closed"
    assert (big.seconds, big.p50_ms, small.seconds) == ([1, 2, 3, 4], 2500, [2, 3])
    assert len({os.getpid(), *big.outputs, *small.outputs}) == 3
    assert big.peak_mb - small.peak_mb == pytest.approx(300, abs=30)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(("racer", "cause"), [(racers.raising, "bad failed: KeyError: 1"), (racers.dying, "ended")])
def test_a_side_that_fails_is_named_and_the_other_is_closed(tmp_path, racer, cause):
    with pytest.raises(FlightFault, match=cause):
        race(Side("good", partial(racers.logging, tmp_path / "log", "g"), 1), Side("bad", racer, 1))
    assert (tmp_path / "log").read_text().split()[-1] == "g-closed"


@pytest.fixture
def bench(monkeypatch, capsys, tmp_path):
    """Runs the command with no peers, and with the benchmarks that are named as keywords giving those results."""
    monkeypatch.setattr(peers, "PEERS", tmp_path)

    def run(*arguments, **results):
        for name, result in results.items():
            module = SimpleNamespace(measure=lambda _, result=result: print("noise") or result)
            monkeypatch.setitem(sys.modules, f"talkdown_app.bench.{name}", module)
        return main(["bench", *results, *arguments]), capsys.readouterr().out

    return run


def test_json_holds_the_ratios_that_could_be_measured(bench):
    results = {"default_vs_paper": Result(TIMINGS, 5), "stop_under_load": Result(TIMINGS, 0.2)}
    status, out = bench("Detector_vs_YOLO", "--json", **results)
    ratios, rows = json.loads(out).values()
    assert (status, ratios) == (0, {"default_vs_paper": 5, "stop_under_load": 0.2})
    assert [row["status"] for row in rows] == ["missed", "missed", "met", "met", "left out"]
    assert rows[0].items() >= {"side": "theirs", "p50_ms": 5, "p99_ms": 5.98, "peak_mb": 300}.items()
    assert "make peers" in rows[-1]["reason"]


@pytest.mark.parametrize("error", [0.6, math.nan])
def test_a_ratio_does_not_count_while_the_outputs_differ(bench, error):
    result = Result(TIMINGS, 30, [Match("waypoint, m", error, 0.5)])
    status, out = bench("--json", default_vs_paper=result)
    assert (status, json.loads(out, parse_constant=pytest.fail)["ratios"]) == (1, {})
    assert "differ in waypoint, m" in bench(default_vs_paper=result)[1]


def test_a_round_that_never_ended_fails_its_pair_alone(bench):
    lost = Result([Timing("stop", [0.001] * 999 + [math.inf])], 0.1)
    status, out = bench("--json", stop_under_load=lost, default_vs_paper=Result(TIMINGS, 30))
    assert (status, json.loads(out, parse_constant=pytest.fail)["ratios"]) == (1, {"default_vs_paper": 30})


def test_a_side_that_could_not_be_timed_fails_the_run_and_keeps_the_others_rows(bench):
    status, out = bench("--json", gpu=Result(TIMINGS, faults=["no engine"]))
    assert (status, [row["reason"] for row in json.loads(out)["rows"]]) == (1, ["no engine"] * 2)


def test_the_table_gives_target_and_verdict(bench):
    _, out = bench(default_vs_paper=Result(TIMINGS, 30, [Match("waypoint, m", 0.1, 0.5)]))
    assert " ".join(out.splitlines()[-1].split()).startswith("default_vs_paper 30.00 at least 20 met waypoint, m")


def test_exit_status_when_nothing_is_timed(bench):
    assert bench("detector_vs_oriented_det")[0] == 1
    assert bench("nonsense") == bench("--bundle", "nowhere") == (2, "")


def test_only_sure_boxes_must_have_a_match():
    boxes = np.array([[10, 10, 8, 4, 0], [50, 10, 8, 4, 0], [90, 10, 8, 4, 0]], float)
    found = Boxes(boxes, np.array([0.9, 0.6, 0.3]))
    assert unmatched(found, Boxes(np.add(boxes[:2], [[1, 0, 0, 0, 0], [0, 0, 0, 0, 1.5]]), np.ones(2))).tolist() == [
        0,
        1,
    ]
    assert unmatched(found, Boxes(boxes[:0], np.ones(0))).tolist() == [1, 1]


def test_the_real_decision_and_views(bench):
    status, out = bench("decision", "views_vs_reference", "--quick", "--json")
    report = json.loads(out)
    assert (status, list(report["ratios"])) == (0, ["views_vs_reference"])
    assert {"detector", "navigator"} <= {row["side"] for row in report["rows"]}


@pytest.mark.slow
@pytest.mark.skipif(not peers.PEERS.is_dir(), reason="needs 'make peers'")
def test_the_real_peers(capsys):
    assert main(["bench", "detector_vs_yolo", "detector_vs_oriented_det", "--quick", "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["ratios"]) == 2
