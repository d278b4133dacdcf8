"""Makes the inputs of `commands.py`, each of a size: `python benchmarks/command_inputs.py NAME SIZE FOLDER`."""

import json
import os
import sys
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path

import numpy as np
import osmium
import PIL.Image
from osmium.osm.mutable import Node, Way

from talkdown.frames import LocalFrame
from talkdown.inputs import read_text
from talkdown.streets.touchdown import find
from talkdown_app.main import main
from talkdown_sim.andh import views
from talkdown_sim.town import write_town

SEED = 808
"""Of a town that neither training nor any other benchmark uses."""
_BLOCK_M = 100
_KINDS = ("cafe", "bank", "pharmacy", "restaurant", "school")


def town(side_m: int, folder: Path) -> None:
    write_town(SEED, folder, side_m)


def photo(side_px: int, folder: Path) -> None:
    """With no labels."""
    _imagery(side_px, folder).save(folder / "photo.jpg", quality=90)


def labelled(images: int, folder: Path) -> None:
    """In DOTA's layout, and labelled by the detector itself."""
    (folder / "images").mkdir()
    imagery = _imagery(800 + 10 * images, folder)
    for index in range(images):
        imagery.crop((10 * index,) * 2 + (10 * index + 800,) * 2).save(folder / f"images/{index}.jpg")
    main(["detect", *map(str, folder.glob("images/*")), "--gsd", "0.3", "--out", str(folder / "found")])
    (folder / "labelTxt").mkdir()
    for found in folder.glob("found/*.txt"):
        lines = (line.rpartition(" ")[0] + " 0\n" for line in found.read_text().splitlines())
        (folder / "labelTxt" / found.name).write_text("".join(lines))


def missions(number: int, folder: Path) -> None:
    main(["missions", "towns", "--seeds", str(SEED), "--count", str(number), "--out", str(folder / "missions.jsonl")])


def episodes(number: int, folder: Path) -> None:
    """In AVDN's layout, on one map of its usual size."""
    side_px, ratio, south_west = 3200, 2.7e-6, np.array([1.0, 30.0])
    _imagery(side_px, folder).save(folder / "1.tif")
    north_east, random = south_west + side_px * ratio, np.random.default_rng(0)
    records = [
        {
            "map_name": "1", "route_index": f"{index}_1", "angle": 0, "lat_ratio": ratio, "lng_ratio": ratio,
            "instructions": f"[INS] Head to your {index % 12 + 1} o'clock. The goal is the red roof by the road.",
            "gps_botm_left": south_west.tolist(), "gps_top_right": north_east.tolist(),
            "gt_path_corners": [
                views.square(south_west + side_px * ratio * random.uniform(0.35, 0.65, 2), 120).tolist()
                for _ in range(3)
            ],
        }
        for index in range(number)
    ]  # fmt: skip
    (folder / "episodes.json").write_text(json.dumps(records))


def flight(searches: int, folder: Path) -> None:
    turns = [turn for index in range(searches) for turn in (f"the red roof at {index % 12 + 1} o'clock", "come home")]
    main(["fly", *turns, "--no-answers", "--record", str(folder / "bag")])


def routes(number: int, folder: Path) -> None:
    """The first training routes of the street benchmark in $STREET_DATA."""
    found = find(Path(os.environ["STREET_DATA"], "map2seq_unseen/train.jsonl"))
    assert found, "map2seq_unseen/train.jsonl is missing"
    (folder / "routes.jsonl").write_text("\n".join(read_text(found).split("\n")[:number]), encoding="utf-8")


def city(blocks_across: int, folder: Path) -> None:
    """A crooked grid of named streets. Each block has eight houses and a shop, and a third of the corners a light."""
    frame, random, ids = LocalFrame(48.0, 11.0), np.random.default_rng(0), count(1)
    ways: list[tuple[list[int], dict[str, str]]] = []
    with osmium.SimpleWriter(str(folder / "city.osm.pbf")) as writer:

        def node(en: np.ndarray, **tags: str) -> int:
            lat, lon = frame.to_lat_lon(en - blocks_across * _BLOCK_M / 2).tolist()
            writer.add_node(Node(id=(number := next(ids)), location=(lon, lat), tags=tags))
            return number

        corners = np.zeros((blocks_across + 1,) * 2, int)
        for place in np.ndindex(corners.shape):
            light = {"highway": "traffic_signals"} if sum(place) % 3 == 0 else {}
            corners[place] = node(np.multiply(place, _BLOCK_M) + random.uniform(-8, 8, 2), **light)
        for lines, noun in (corners, "Avenue"), (corners.T, "Street"):
            for line, name in zip(lines.tolist(), _names(), strict=False):
                ways.append((line, {"highway": "residential", "name": f"{name} {noun}"}))
        for block, name in zip(np.ndindex(blocks_across, blocks_across), _names(), strict=False):
            corner_en = np.multiply(block, _BLOCK_M)
            node(corner_en + np.array([50, 14]), amenity=random.choice(_KINDS), name=f"{name} House")
            for house_en in product((15, 35, 55, 75), (20, 70)):
                ring = [node(corner_en + house_en + offset) for offset in ((0, 0), (12, 0), (12, 12), (0, 12))]
                ways.append(([*ring, ring[0]], {"building": "house"}))
        for number, (nodes, tags) in enumerate(ways, 1):
            writer.add_way(Way(id=number, nodes=nodes, tags=tags))


def _names() -> Iterator[str]:
    syllables = ["".join(pair) for pair in product("bdklmnrstv", "aeiou")]
    return ("".join(parts).title() for parts in product(syllables, repeat=3))


def _imagery(side_px: int, folder: Path) -> PIL.Image.Image:
    """A town at 0.3 m a pixel, mirrored outwards."""
    image = np.asarray(PIL.Image.open(write_town(SEED, folder / "town", 400)))[:side_px, :side_px]
    return PIL.Image.fromarray(np.pad(image, [(0, side_px - len(image))] * 2 + [(0, 0)], "reflect"))


if __name__ == "__main__":
    name, size, out = sys.argv[1:]
    makers = (town, photo, labelled, missions, episodes, flight, routes, city)
    {make.__name__: make for make in makers}[name](int(size), Path(out))
