import gzip
import json

import numpy as np
import pytest
from touchdown_files import ladder, ladder_route, write_graph, write_routes

from talkdown.errors import InputError
from talkdown.streets import touchdown
from talkdown.streets.touchdown import read_routes, read_touchdown

GRAPH = ladder()
ROUTES = [ladder_route(GRAPH, "Right at Café\u2028Zoë."), ladder_route(GRAPH, "Left.", 4, -2)]


@pytest.fixture
def folder(tmp_path):
    write_graph(tmp_path, GRAPH)
    write_routes(tmp_path / "routes.jsonl", GRAPH, ROUTES)
    return tmp_path


@pytest.mark.parametrize("gzipped", [False, True])
def test_files_read_alike_with_a_bom_crlf_blank_lines_or_gzip(folder, gzipped):
    for path in [*folder.glob("graph/*"), folder / "routes.jsonl"]:
        content = b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n")
        path.unlink()
        path.with_name(path.name + ".gz" * gzipped).write_bytes(gzip.compress(content) if gzipped else content)
    graph = read_touchdown(folder)
    assert (list(graph.ids), graph.links) == (GRAPH.ids, GRAPH.links)
    assert np.array_equal(graph.lat_lon, GRAPH.lat_lon)
    assert read_routes(touchdown.find(folder / "routes.jsonl"), graph) == ROUTES


def test_places_get_their_outlines_with_latitude_first(folder):
    (folder / "osm").mkdir()
    for name, coordinates in ("pois", [-74, 40]), ("poi_outlines", [[-74.1, 40.1]]):
        feature = {"id": "7", "geometry": {"coordinates": coordinates}, "properties": {"name": "Osk"}}
        (folder / f"osm/{name}.geojson").write_text(json.dumps({"features": [feature]}))
    [place] = read_touchdown(folder).places
    assert (place.name, place.lat, place.lon, place.outline_lat_lon) == ("Osk", 40, -74, ((40.1, -74.1),))


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("graph/nodes.txt", "0_0,0,40,-74", "listed twice"),
        ("graph/nodes.txt", "new,0,nan,-74", "expected id,yaw,lat,lon"),
        ("graph/nodes.txt", "new,40,-74", "expected id,yaw,lat,lon"),
        ("graph/links.txt", "0_0,90,nowhere", "no node 'nowhere'"),
        ("routes.jsonl", "{", "line 3: not one JSON record"),
        ("routes.jsonl", {"route_panoids": []}, "line 3: route_panoids"),
        ("routes.jsonl", {"route_panoids": ["nowhere"]}, "no node 'nowhere'"),
        ("routes.jsonl", {"id": ROUTES[0].id}, "used twice"),
        ("routes.jsonl", {"navigation_text": "go " * 2000}, "at most 5000"),
    ],
)
def test_a_bad_line_is_named(folder, name, line, cause):
    if isinstance(line, dict):
        line = json.dumps({"id": 1, "navigation_text": "", "route_panoids": ["0_0"], "start_heading": 0} | line)
    with (folder / name).open("a") as file:
        file.write(line)
    with pytest.raises(InputError, match=cause):
        read_routes(folder / "routes.jsonl", read_touchdown(folder))


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a Touchdown folder"):
        read_touchdown(tmp_path)
