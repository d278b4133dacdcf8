"""Divides the land between the streets into plots, and decides what stands on each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from random import Random

import numpy as np
import shapely
from shapely import Point, Polygon

from talkdown.arrays import Image
from talkdown_sim.town import amenities, buildings, greenery, ways
from talkdown_sim.town.canvas import Canvas, Surface
from talkdown_sim.town.geometry import Box, cut, pieces
from talkdown_sim.town.network import RURAL_BELOW, Network, Waves
from talkdown_sim.town.palette import GRASS, SOIL, mix, pick
from talkdown_sim.town.site import Label, Site

_Builder = Callable[[Site, Polygon, Box], None]

_SET_PIECES: tuple[tuple[_Builder, float, float, float], ...] = (
    # builder, length and width in metres, how many in a town of 500 m
    (amenities.running_track, 82, 48, 1), (amenities.football, 62, 42, 1), (amenities.baseball, 46, 44, 0.8),
    (greenery.pond, 44, 30, 2), (amenities.solar_farm, 38, 25, 1.2), (amenities.car_park, 42, 30, 2),
    (amenities.cemetery, 32, 24, 1.2), (amenities.greenhouses, 36, 22, 1.6), (amenities.tanks, 30, 18, 1.5),
    (amenities.court, 38, 22, 2.5), (amenities.pool, 27, 16, 1.2), (buildings.round_building, 22, 20, 2),
    (amenities.pool, 17, 12, 2),
)  # fmt: skip
_HALL_COLOURS = ("blue", "green", "orange", "teal", "yellow", "white", "purple")
_OPEN_GROUND = {
    "field": greenery.field, "grass": greenery.grass, "grove": greenery.grove, "bare": greenery.bare_ground,
    "paved": greenery.paved_lot,
}  # fmt: skip
_LARGE_BUILDINGS: dict[str, _Builder] = {
    "hall": buildings.hall, "terrace": buildings.terrace, "car park": amenities.car_park,
}  # fmt: skip
_COUNTRY_USES = {"field": 12, "grass": 2.5, "grove": 3, "bare": 1, "houses": 2.5, "hall": 0.4}
_TOWN_USES = {"houses": 15, "hall": 2.6, "terrace": 1.8, "car park": 1, "grass": 0.8, "grove": 0.7, "field": 0.6}
_PLOT_USES = {"house": 22, "grass": 2, "paved": 2, "bare": 1.3, "grove": 1.2, "field": 0.8}


@dataclass(frozen=True)
class Town:
    image: Image
    regions: list[Label]
    roads: list[Label]


def generate(seed: int, size_m: float) -> Town:
    """Every random draw shifts those after it: after a change here or in a builder, check `DEFAULT_START`."""
    site = Site(Random(seed), Canvas(size_m, np.random.default_rng(seed)))
    network = Network(site.rng, size_m)
    land = Box(0, 0, size_m, size_m, 0)
    site.canvas.fill(land.inset(-2), mix(GRASS, SOIL, 0.45), Surface(0, 0.7, 0.8, 0.6))
    corridors = [way.strip(way.verge_m) for way in (*network.streets, *network.barriers)]
    corridors += [j.point.buffer(j.roundabout_radius_m + 1.5) for j in network.junctions if j.roundabout_radius_m]
    blocks = pieces(land.polygon.difference(shapely.union_all(corridors)).simplify(0.25), 30)
    free = _FreeLand(site, [parcel for block in blocks for parcel in _divide(site.rng, block, 13000)])

    centre = Point(network.centre)
    free.build(partial(buildings.hall, colour=_HALL_COLOURS[seed % len(_HALL_COLOURS)]), 48, 20, centre)
    free.build(amenities.court, 37, 21, centre)
    free.build(amenities.pool, 27, 17, centre)
    free.build(partial(buildings.house, greenness=0.8, colour="red"), 22, 18, centre)
    for builder, length_m, width_m, count in _SET_PIECES:
        # Rounding at random keeps the mean, and a smaller town still gets one of each.
        for _ in range(max(math.floor(count * (size_m / 500) ** 1.6 + site.rng.random()), 1)):
            scale = site.rng.uniform(0.9, 1.25)
            free.build(builder, length_m * scale, width_m * scale)

    old_town = Waves(site.rng, 450)
    for parcel in free.rooms:
        for lot in _divide(site.rng, parcel, site.rng.uniform(1500, 4200)):
            middle = lot.centroid.coords[0]
            density = network.density(middle)
            _settle(site, lot, density, crowded=bool(density + 0.45 * old_town(middle) > 0.8))
    ways.build(site, network)
    for tree in site.trees:
        site.canvas.tree(*tree)
    return Town(site.canvas.develop(), site.regions, site.roads)


class _FreeLand:
    """The parcels that nothing stands on yet, each with the box that fits inside it."""

    def __init__(self, site: Site, parcels: list[Polygon]) -> None:
        self._site = site
        self.rooms = {parcel: Box.inside(parcel) for parcel in parcels}

    def build(self, builder: _Builder, length_m: float, width_m: float, near: Point | None = None) -> None:
        """Builds in the corner of a parcel: the corner closest to `near`, or any. Without space it builds nothing."""
        options = [
            (
                parcel,
                room.part(end * (room.length - length_m) / 2, side * (room.width - width_m) / 2, length_m, width_m),
            )
            for parcel, inside in self.rooms.items()
            for room in (inside, inside.turned())
            if room.length >= length_m and room.width >= width_m
            for end in (-1, 1)
            for side in (-1, 1)
        ]
        if not options:
            return
        if near is None:
            parcel, plot = self._site.rng.choice(options)
        else:
            parcel, plot = min(options, key=lambda option: math.dist(option[1].centre, (near.x, near.y)))
        del self.rooms[parcel]
        lot = parcel
        for frame in (plot, plot.turned()):
            for u in (-frame.length / 2, frame.length / 2):
                parts = sorted(cut(lot, frame, u), key=lambda part: part.distance(Point(plot.centre)))
                rest = {part: Box.inside(part) for part in parts[1:]}
                if any(room.width > 6 for room in rest.values()):  # a sliver stays with the plot
                    lot = parts[0]
                    self.rooms.update(rest)
        builder(self._site, lot, plot)


def _divide(rng: Random, land: Polygon, max_area_m2: float) -> Iterator[Polygon]:
    frame = Box.around(land)
    ragged = land.area > 300 and land.area < 0.55 * frame.length * frame.width
    if land.area <= max_area_m2 and not land.interiors and not (ragged and max_area_m2 < 5000):
        yield land
        return
    if frame.length < 1.5 * frame.width and rng.random() < 0.3:
        frame = frame.turned()
    for piece in cut(land, frame, frame.length * rng.uniform(-0.13, 0.13)):
        yield from _divide(rng, piece, max_area_m2)


def _settle(site: Site, lot: Polygon, density: float, *, crowded: bool) -> None:
    rng, rural = site.rng, density < RURAL_BELOW
    use = pick(rng, _COUNTRY_USES if rural else _TOWN_USES)
    if use in _OPEN_GROUND and lot.area > 60:
        _OPEN_GROUND[use](site, lot)
        return
    room = Box.inside(lot)
    if use in _LARGE_BUILDINGS and room.width > 13 and room.length * room.width > 0.6 * lot.area:
        _LARGE_BUILDINGS[use](site, lot, room)
        return
    crowded = crowded and not rural
    for plot in _divide(rng, lot, rng.uniform(150, 280) if crowded else rng.uniform(380, 1000 if rural else 680)):
        use, room = pick(rng, _PLOT_USES), Box.inside(plot)
        if use != "house" and plot.area > 70 and room.width > 4 and not (crowded and site.chance(0.6)):
            _OPEN_GROUND[use](site, plot)
        elif crowded:
            buildings.town_house(site, plot, room)
        else:
            buildings.house(site, plot, room, greenness=0.95 - 0.8 * density)
