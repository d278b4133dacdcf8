import bz2
import gzip

import numpy as np
import osmium
import pytest
from street_maps import grid_ways, osm_text, write_map

from talkdown.errors import InputError
from talkdown.streets import osm
from talkdown.streets.layout import Layout, Shape
from talkdown.streets.maps import read_streets


def facts(graph):
    names = sorted(place.name for place in graph.places)
    return len(graph), len(graph.links), len(graph.lights), names, {link.street for link in graph.links}


def ways_first(text):
    head, opening, *body, end, _ = text.split("\n")
    return "\n".join([head, opening, *sorted(body, key=lambda line: "<way" not in line), end])


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return write_map(tmp_path_factory.mktemp("map"))


def test_streets_lights_and_places_are_read_and_links_are_short(clean):
    graph = read_streets(clean)
    assert len(graph.lights) == 3
    assert {"Nordhaven Savings", "Café Möwe"} < {place.name for place in graph.places}
    assert "Döbelninkatu" in {link.street for link in graph.links}
    assert max(np.hypot(*(graph.en[link.source] - graph.en[link.target])) for link in graph.links) <= osm.STEP_M + 0.01


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("MAP.OSM", b"\xef\xbb\xbf" + osm_text().replace("\n", "\r\n").encode()),
        ("editor.xml", osm_text(sign=-1).encode()),
        ("overpass.osm", ways_first(osm_text()).encode()),
        ("packed.osm.gz", gzip.compress(osm_text().encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_map_reads_alike_however_it_was_saved(clean, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert facts(read_streets(tmp_path / name)) == facts(read_streets(clean))


def write_pbf(source, path):
    with osmium.SimpleWriter(str(path)) as writer:
        for found in osmium.FileProcessor(str(source)):
            writer.add(found)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.osm", osm_text()[:900], "not a whole OpenStreetMap"),
        ("empty.osm", "", "not a whole OpenStreetMap"),
        ("text.pbf", "hello there", "not a whole OpenStreetMap"),
        ("map.png", "", "no street map"),
        ("paths.osm", osm_text([([(0, 0), (0, 90)], {"highway": "footway"})]), "holds no street"),
        ("missing.osm", None, "cannot read"),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value[-5:] else "",
)
def test_a_bad_map_gets_one_line(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=cause) as error:
        read_streets(tmp_path / name)
    assert name in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize("suffix", ["gz", "bz2", "pbf"])
@pytest.mark.parametrize("kept", [0.3, 0.7, 0.99])
def test_a_packed_map_that_is_cut_short_is_named(clean, tmp_path, suffix, kept):
    path = tmp_path / f"plan é.osm.{suffix}"
    if suffix == "pbf":
        write_pbf(clean, path)
    else:
        path.write_bytes({"gz": gzip, "bz2": bz2}[suffix].compress(clean.read_bytes()))
    assert facts(read_streets(path)) == facts(read_streets(clean))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="not a whole OpenStreetMap"):
        read_streets(path)


def test_a_map_past_the_limit_is_refused(clean, monkeypatch):
    monkeypatch.setattr(osm, "MAX_STREET_KM", 1)
    with pytest.raises(InputError, match="over the limit"):
        read_streets(clean)


def test_a_way_that_the_extract_cuts_keeps_its_rest(tmp_path):
    text = osm_text([([(0, 0), (0, 50), (0, 100)], {})], [], []).replace('<nd ref="3"/>', '<nd ref="99"/>')
    (tmp_path / "cut.osm").write_text(text)
    graph = read_streets(tmp_path / "cut.osm")
    assert np.ptp(graph.en[:, 1]) == pytest.approx(50, abs=0.1)
    assert [graph.ids[node] for node in graph.cut_ends] == ["2"]


def test_a_dual_carriageway_is_crossed_at_one_junction_which_its_stop_line_lights(tmp_path):
    twins = [([(-100, north), (0, north), (100, north)], {}) for north in (-7, 7)]
    path = write_map(tmp_path, ways=[*twins, ([(0, -100), (0, -20), (0, -7), (0, 7), (0, 100)], {})], lights=[(0, -20)])
    layout = Layout(read_streets(path))
    assert layout.lit.sum() == 1
    assert set(layout.shape[layout.lit[layout.end]]) == {Shape.CROSSROADS}


def test_each_block_has_its_way_back(tmp_path):
    layout = Layout(read_streets(write_map(tmp_path, ways=grid_ways())))
    assert all(path == layout.paths[block ^ 1][::-1] for block, path in enumerate(layout.paths))
    assert sorted(set(layout.length_m.round())) == [90, 100]
