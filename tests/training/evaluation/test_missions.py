import json
import re

import numpy as np
import pytest

from talkdown.errors import InputError
from talkdown.flight.result import Outcome
from talkdown.frames import LocalFrame
from talkdown_training.evaluation.missions import Mission, read_missions

HOME = LocalFrame(27.6, 85.5)
START = {"lat": HOME.lat, "lon": HOME.lon, "heading_deg": 40, "height_m": 90}


def ring(east_m, half_m):
    return HOME.to_lat_lon(np.array([[-1, 1], [1, 1], [1, -1], [-1, -1], [-1, 1]]) * half_m + [east_m, 0])[:, ::-1]


YARD = {
    "type": "MultiPolygon",
    "coordinates": [[ring(100, 30).tolist(), ring(100, 10).tolist()], [ring(0, 5).tolist()]],
}
MISSION = {"id": "a", "scene": "s.tif", "start": START, "say": "the caf\u00e9\u2028roof", "goal": YARD}


def test_a_file_as_users_save_it_reads_like_a_clean_one(tmp_path):
    lines = [json.dumps(MISSION | {"id": name, "note": 1}, ensure_ascii=False) for name in "ab"]
    (tmp_path / "m").write_bytes(f"{lines[0]}\r\n \r\n{lines[1]}".encode("utf-8-sig"))
    assert read_missions(tmp_path / "m") == [Mission(**MISSION), Mission(**MISSION | {"id": "b"})]


def test_letter_case_does_not_matter(tmp_path):
    mission = MISSION | {"say": "THE ROOF", "id": "A", "scene": "S.TIF", "kind": "far", "answer": "YES"}
    (tmp_path / "m").write_text(json.dumps(mission).upper())
    assert read_missions(tmp_path / "m") == [Mission(**mission)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "first"}, "also on line 1"),
        ({"say": " "}, "say: it is empty"),
        ({"say": "x" * 1001}, "say: "),
        ({"start": START | {"height_m": 500}}, "start.height_m"),
        ({"start": START | {"heading_deg": float("nan")}}, "start.heading_deg"),
        ({"start": START | {"lat": 140.9, "lon": 37.4}}, "look swapped"),
        ({"goal": {"type": "Point", "coordinates": [1, 2]}}, "goal: "),
        ({"goal": {"type": "Polygon", "coordinates": [[[1, 2]]]}}, "goal: it is not GeoJSON"),
        ({"goal": {"type": "Polygon", "coordinates": [ring(0, 5)[:, ::-1].tolist()]}}, "[lon, lat]"),
        (None, "not one JSON record"),
    ],
)
def test_errors_name_the_line(tmp_path, change, cause):
    bad = json.dumps(MISSION | change) if change else '{"id": '
    (tmp_path / "m").write_text(f"{json.dumps(MISSION | {'id': 'first'})}\n\n{bad}\n")
    with pytest.raises(InputError, match=f"line 3: .*{re.escape(cause)}"):
        read_missions(tmp_path / "m")


@pytest.mark.parametrize(
    ("outcome", "east_m", "moves", "expected"),
    [
        (Outcome.ARRIVED, 120, 9, (True, False, 0)),
        (Outcome.ARRIVED, 134.9, 1, (True, False, 4.9)),
        (Outcome.ARRIVED, 135.1, 1, (False, True, 5.1)),
        (Outcome.ARRIVED, 100, 1, (False, True, 10)),
        (Outcome.ARRIVED, 0, 10, (False, False, 0)),
        (Outcome.NOT_FOUND, 0, 1, (False, False, 0)),
    ],
)
def test_the_success_rule(outcome, east_m, moves, expected):
    assert tuple(Mission(**MISSION).score(outcome, *HOME.to_lat_lon([east_m, 0]), moves).values()) == expected
