import re

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from talkdown.dialog.cues import Kind, find_directions, find_distances
from talkdown.frames import bearing_deg, turn_deg
from talkdown_training.missions.atlas import Atlas
from talkdown_training.missions.brief import Start, parse, plain
from talkdown_training.missions.dice import Dice
from talkdown_training.missions.generator import KINDS, generate
from talkdown_training.missions.written import written_records
from talkdown_training.sites import FIRST_TRAINING_SEED, load_site, load_towns

RESERVED = {"namie.tif": ("EPSG:32654", 0, 498_950), "banepa.tif": ("EPSG:32645", 354_450, 1e6)}


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    return Atlas(load_towns([7], tmp_path_factory.mktemp("towns"), 500)[0])


def missions(atlas, seed, count=400, **options):
    dice = Dice(seed)
    starts = [Start(np.array([dice.uniform(-150, 150), 0]), dice.uniform(0, 360), 90) for _ in range(count)]
    return [brief for start in starts if (brief := generate(atlas, start, dice, **options))]


def in_reserved_strip(scene, lat, lon):
    crs, west, east = RESERVED[scene]
    eastings = Transformer.from_crs("EPSG:4326", crs).transform(lat, lon)[0]
    return (west < eastings) & (eastings < east)


def test_marks_say_what_each_word_is_for():
    marked = "go <goal:north east> to [the red roof], by {7:a pond} and {the road}."
    words, regions = parse(marked)
    assert plain(marked) == "go north east to the red roof, by a pond and the road."
    assert [word.text for word in words if word.in_goal] == ["the", "red", "roof,"]
    assert [word.text for word in words if word.use == "goal"] == ["north", "east"]
    assert [word.reference for word in words[-5:]] == [0, 0, None, 1, 1]
    assert regions == [7, None]


def test_stated_directions_and_distances_are_true(atlas):
    briefs = missions(atlas, 0)
    assert {brief.kind for brief in briefs} == set(KINDS)
    turns, ratios = [], []
    for brief in briefs:
        if brief.goal is None or brief.kind == "chained":
            continue
        way = np.array(brief.goal.oriented_envelope.centroid.coords[0]) - brief.start.position_en
        for words in re.findall("<goal:([^>]*)>", brief.say):
            ratios += [each.metres / np.hypot(*way) for each in find_distances(words)]
            for each in find_directions(words):
                stated = each.degrees + brief.start.heading_deg * (each.kind is not Kind.COMPASS)
                turns.append(abs(turn_deg(stated, bearing_deg(way))))
    assert len(turns) > 200
    assert np.quantile(turns, 0.97) < 30
    assert 0.7 < min(ratios) < max(ratios) < 1.35


def test_a_seed_gives_the_same_missions(atlas):
    assert [each.say for each in missions(atlas, 3, 30)] == [each.say for each in missions(atlas, 3, 30)]


def test_held_out_wording_never_turns_up_in_training(atlas):
    telltale = re.compile("last seen|is waiting|reported|call about|smoke|survey starts|stands|sits|lies")
    assert all(telltale.search(each.say) for each in missions(atlas, 1, 40, kind="appearance", held_out=True))
    assert not any(telltale.search(each.say) for each in missions(atlas, 1, 200))


def test_written_missions_keep_out_of_reserved_strips_and_measured_towns():
    records = written_records()
    for scene in RESERVED:
        here = [record for record in records if record["scene"] == scene]
        points = [(record["start"]["lon"], record["start"]["lat"]) for record in here]
        points += [point for record in here if record["goal"] for point in record["goal"]["coordinates"][0]]
        assert not in_reserved_strip(scene, *np.array(points).T[::-1]).any()
    seeds = {int(re.findall(r"\d+", name)[0]) for name in {record["scene"] for record in records} - set(RESERVED)}
    assert min(seeds) >= FIRST_TRAINING_SEED


@pytest.mark.parametrize("scene", RESERVED)
def test_no_reserved_pixel_or_label_is_loaded_for_training(shared, scene):
    site = load_site(shared / "imagery" / "scenes" / scene)
    height, width = site.image.shape[:2]
    outline = np.array([[x, y, 1] for x in (-1, width) for y in (-1, height)]) @ site.en_from_pixel.T
    centres = shapely.get_coordinates([region.outline.centroid for region in site.regions])
    assert not in_reserved_strip(scene, *site.frame.to_lat_lon(np.vstack([outline[:, :2], centres])).T).any()
