import json

import numpy as np
import pytest
from annotating import FRAME, THINGS

from talkdown.errors import InputError
from talkdown.perception.boxes import box_around
from talkdown_app.main import main
from talkdown_training.annotation.cache import open_cache
from talkdown_training.labels import regions_path
from talkdown_training.sites import labelled_scenes, load_site


def annotate(scene, *options):
    return main(["annotate", str(scene), *map(str, options)])


def test_training_reads_each_thing_once_with_its_class_and_rotated_box(fakes, scene):
    assert annotate(scene) == 0
    regions = sorted(load_site(scene).regions, key=lambda region: region.outline.centroid.x)
    things = sorted(THINGS, key=lambda thing: thing[1])
    assert [region.kind for region in regions] == ["water" if thing[0] == "pond" else "building" for thing in things]
    assert [region.phrase for region in regions if region.kind == "water"] == [""]
    assert {tuple(region.traits) for region in regions if region.kind == "building"} == {("rusty",)}
    features = json.loads(regions_path(scene).read_bytes())["features"]
    boxes = sorted(box_around(FRAME.to_en(*np.array(each["properties"]["box"]).T[::-1]), 0) for each in features)
    for box, (_, centre, size, angle_deg) in zip(boxes, things, strict=True):
        assert box[:4] == pytest.approx([*centre, *size], abs=1.1)
        assert abs(np.sin(box[4] - np.radians(angle_deg))) < 0.06


@pytest.mark.parametrize("stage", ["segment", "caption"])
def test_an_interrupted_run_repeats_no_work_and_ends_the_same(fakes, scene, tmp_path, stage):
    assert annotate(scene, "--out", tmp_path / "whole") == 0
    whole = fakes.calls.copy()
    fakes.calls.clear()
    fakes.failing = {stage: 1}
    assert annotate(scene) == 1
    assert not regions_path(scene).exists()
    fakes.failing = {}
    assert annotate(scene) == annotate(scene) == 0
    assert fakes.calls == whole
    assert regions_path(scene).read_bytes() == (tmp_path / "whole/site.regions.geojson").read_bytes()
    assert labelled_scenes(tmp_path / "whole") == [tmp_path / "whole/site.tif"]


def test_an_area_limits_the_work(fakes, scene):
    area = ",".join(map(str, FRAME.to_lat_lon([[190, 90], [30, -90]]).ravel()))
    assert annotate(scene, "--area", area, "--captions", 0) == 0
    assert len(load_site(scene).regions) == 2
    assert (fakes.calls["segment"], fakes.calls["caption"]) == (1, 0)


def test_labels_made_or_changed_by_other_means_are_never_replaced(fakes, scene, capsys):
    assert annotate(scene) == 0
    changed = regions_path(scene).read_text().replace("water", "field")
    regions_path(scene).write_text(changed)
    assert annotate(scene) == 2
    assert "exists" in capsys.readouterr().err
    assert regions_path(scene).read_text() == changed


def test_a_smaller_area_replaces_a_larger_one_only_when_told(fakes, scene, capsys):
    area = ",".join(map(str, FRAME.to_lat_lon([[190, 90], [30, -90]]).ravel()))
    assert annotate(scene, "--area", area) == annotate(scene) == 0
    assert annotate(scene, "--area", area) == 2 and "holds more" in capsys.readouterr().err
    assert len(load_site(scene).regions) == len(THINGS)
    assert annotate(scene, "--area", area, "--overwrite") == 0 and len(load_site(scene).regions) == 2


def test_training_refuses_a_later_version(fakes, scene):
    annotate(scene)
    regions_path(scene).write_text(regions_path(scene).read_text().replace('version": 1', 'version": 2'))
    with pytest.raises(InputError, match="version 2"):
        load_site(scene)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--area", "7.9999,46.9999,8.0001,47.0001"], "look swapped"),
        (["--area", "47,8"], "cannot read"),
        (["--area", "nan,8,47,8"], "cannot read"),
        (["--limit", "3"], "for AVDN"),
        (["--review"], "no finished annotation"),
        (["--caption-endpoint", "http://127.0.0.1/v1"], "model too"),
        (["--caption-endpoint", "localhost:80", "--captioner", "mine"], "is a URL"),
    ],
)
def test_bad_options_are_refused_before_any_work(fakes, scene, capsys, options, cause):
    assert annotate(scene, *options) == 2
    assert cause in capsys.readouterr().err
    assert not fakes.calls


def test_two_commands_cannot_share_a_scene_and_a_damaged_cache_is_named(fakes, scene, capsys):
    with open_cache(scene.with_suffix(".cache.sqlite")):
        assert annotate(scene) == 2
    assert "another 'talkdown annotate'" in capsys.readouterr().err
    scene.with_suffix(".cache.sqlite").write_text("no database" * 100)
    assert annotate(scene) == 2
    assert "is damaged" in capsys.readouterr().err
