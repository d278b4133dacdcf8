"""Paints and labels the network: water, rails, carriageways, their crossings and their traffic."""

import math

import numpy as np
import shapely
from shapely import LineString, Point, Polygon

from talkdown.arrays import Array
from talkdown_sim.town import greenery, vehicles
from talkdown_sim.town.canvas import Surface
from talkdown_sim.town.geometry import Box, box_on
from talkdown_sim.town.network import RURAL_BELOW, Junction, Network, Way
from talkdown_sim.town.palette import ASPHALT, CONCRETE, GRASS, SOIL, WHITE, Rgb, mix, pick, shade, vary
from talkdown_sim.town.site import Label, Site

_PAVING = Surface(0, 0.12, 0.2, 0.06)


def build(site: Site, network: Network) -> None:
    rng, canvas = site.rng, site.canvas
    tarmac = mix(vary(rng, ASPHALT, 0.14), (158, 148, 134), rng.choice([0, 0, 0.3, 0.7]))
    streets = sorted(network.streets, key=lambda way: (way.kind != "dirt-road", way.width_m))
    surfaces = {way: vary(rng, (172, 154, 128) if way.kind == "dirt-road" else tarmac, 0.07) for way in streets}
    for way in network.barriers:
        canvas.fill(way.strip(way.verge_m), vary(rng, GRASS), Surface(0, 0.7, 0.7, 0.6))
    for way in streets:
        if way.verge_m > 1:
            canvas.fill(way.strip(way.verge_m - 0.3), vary(rng, mix(tarmac, CONCRETE, 0.7)), Surface(0, 0.2, 0.35, 0.3))
    for way in sorted(network.barriers, key=lambda way: way.kind != "river"):
        if way.kind == "river":
            _river(site, way)
        else:
            _railway(site, way, [other for other in network.barriers if other is not way])
    for way, rgb in surfaces.items():
        _carriageway(site, way, rgb)

    crossings = [_crossings(site, way, barrier, surfaces[way]) for way in streets for barrier in network.barriers]
    hubs = [junction.point.buffer(max(junction.roundabout_radius_m + 2, 10), 4) for junction in network.junctions]
    unmarked = shapely.union_all(hubs)
    for way in streets:
        for stretch in shapely.get_parts(way.line.difference(unmarked)):
            if stretch.length > 12:
                _stretch(site, network, way, stretch, surfaces[way], unmarked)
    for junction in network.junctions:
        _junction(site, junction, tarmac)
    spans = shapely.union_all([span for found in crossings for span in found] + [way.strip() for way in streets])
    for way in network.barriers:
        if way.kind == "river":
            _river_life(site, way, shapely.union_all([spans, *(b.strip() for b in network.barriers if b is not way)]))
    for way in (*streets, *network.barriers):
        name = {"name": way.name} if way.name else {}
        site.roads.append(Label(way.line, {"class": way.kind, "width_m": round(way.width_m, 1), **name}))


def _offset(line: LineString, left_m: float) -> list[Array]:
    return [shapely.get_coordinates(part) for part in shapely.get_parts(line.offset_curve(left_m)) if part.length]


def _river(site: Site, way: Way) -> None:
    water = greenery.water_colour(site)[1]
    site.canvas.fill(way.strip(0.9), vary(site.rng, (138, 132, 112)), Surface(0, 0.7, 0.9, 0.3))
    for inset_m, depth in ((0, 0.6), (0.7, 0.8), (1.6, 1.0)):
        site.canvas.fill(way.strip(-inset_m), mix((112, 112, 88), water, depth), Surface(0, 0.07, 0.25))


def _river_life(site: Site, way: Way, taken: shapely.Geometry) -> None:
    rng = site.rng
    for along_m in np.arange(10, way.line.length, 15):
        spot = box_on(way.line, along_m, min(way.width_m, 13), 3)
        if taken.distance(Point(spot.centre)) < 10 + way.width_m / 2:
            continue
        if site.chance(0.25):
            sideways_m = rng.uniform(-1, 1) * (way.width_m / 2 - 3)
            vehicles.boat(site, spot.part(0, sideways_m, spot.length, 3, rng.choice([0, math.pi])))
        if site.chance(0.4):
            bank_m = rng.choice([-1, 1]) * (way.width_m + way.verge_m) / 2
            greenery.tree(site, spot.at([0, bank_m]), rng.uniform(1.8, way.verge_m / 2 + 1))


def _railway(site: Site, way: Way, rivers: list[Way]) -> None:
    ballast = vary(site.rng, site.rng.choice([(126, 112, 100), (134, 130, 126)]))
    site.canvas.fill(way.strip(), ballast, Surface(0, 0.45, 0.3, 0.3))
    for river in rivers:
        _crossings(site, way, river, ballast)
    for left_m in (0,) if way.width_m < 7 else (-2, 2):
        track = way.line.offset_curve(left_m)
        site.canvas.fill(track.buffer(1.1), mix(ballast, (112, 88, 72), 0.5))
        stations = np.arange(0, track.length, 1.3)
        middle = shapely.get_coordinates(shapely.line_interpolate_point(track, stations))
        across = np.gradient(middle, axis=0)[:, ::-1] * (0.85, -0.85)
        site.canvas.lines(np.stack([middle - across, middle + across], axis=1), shade(ballast, 1.12))
        site.canvas.lines(_offset(track, -0.72) + _offset(track, 0.72), (78, 64, 58))


def _carriageway(site: Site, way: Way, rgb: Rgb) -> None:
    if way.kind == "dirt-road":
        site.canvas.fill(way.strip(0.3), mix(rgb, GRASS, 0.35), Surface(0, 0.7, 0.7, 0.6))
        site.canvas.fill(way.strip(-0.3), rgb, Surface(0, 0.25, 0.4, 0.4))
        site.canvas.lines(_offset(way.line, -0.8) + _offset(way.line, 0.8), shade(rgb, 1.08))
    else:
        site.canvas.fill(way.strip(), rgb, _PAVING)


def _crossings(site: Site, way: Way, barrier: Way, rgb: Rgb) -> list[Polygon]:
    """Builds a bridge or a level crossing wherever `way` meets the river or the railway."""
    spans = []
    for point in shapely.get_parts(way.line.intersection(barrier.line)):
        if point.is_empty:
            continue
        along_m = way.line.project(point)
        span = box_on(way.line, along_m, barrier.width_m + 2 * barrier.verge_m + 2, way.width_m + 2.5)
        bridged = barrier.kind == "river" or way.kind == "highway"
        if bridged:
            site.canvas.fill(span, vary(site.rng, (188, 186, 180)), _PAVING)
            site.canvas.fill(span.part(0, 0, span.length + 0.6, way.width_m), shade(rgb, site.rng.uniform(1, 1.2)))
            for side in (-1, 1):
                parapet = span.part(0, side * (span.width / 2 - 0.2), span.length, 0.3)
                site.canvas.fill(parapet, shade(WHITE, 0.92), Surface(2.5))
            noun = "railway bridge" if way.kind == "railway" else site.either("bridge", "road bridge")
            site.label(span, "bridge", "grey", noun, site.either("", f"over the {barrier.kind}"))
        else:
            rails = box_on(barrier.line, barrier.line.project(point), way.width_m + 1, barrier.width_m - 1)
            site.canvas.fill(rails, shade(rgb, site.rng.choice([0.8, 1.25])))
            for left_m in (-0.72, 0.72) if barrier.width_m < 7 else (-2.72, -1.28, 1.28, 2.72):
                site.canvas.lines([rails.at([[-rails.length / 2, left_m], [rails.length / 2, left_m]])], (66, 58, 54))
            for side in (-1, 1):
                gate = span.part(side * (barrier.width_m / 2 + 1.5), 0, 0.2, way.width_m)
                site.canvas.fill(gate, site.rng.choice([WHITE, (220, 190, 70)]))
        site.roads.append(Label(point, {"class": "bridge" if bridged else "level-crossing"}))
        spans.append(span.polygon)
    return spans


def _stretch(site: Site, network: Network, way: Way, line: LineString, rgb: Rgb, hubs: shapely.Geometry) -> None:
    """Markings and traffic between two junctions."""
    rng, canvas = site.rng, site.canvas
    paint = mix(rgb, WHITE, rng.uniform(0.45, 0.8))
    if way.kind != "dirt-road":
        for _ in range(rng.randrange(3)):
            patch = box_on(line, rng.uniform(0, line.length), 10, way.width_m - 1.5)
            canvas.fill(site.somewhere_in(patch, rng.uniform(2, 8), 1.5), shade(rgb, rng.uniform(0.88, 1.1)))
    if way.width_m > 6:
        edge_m = way.width_m / 2 - 0.5
        canvas.lines(_offset(line, edge_m) + _offset(line, -edge_m), mix(rgb, paint, 0.6))
        for left_m in (-edge_m / 2, edge_m / 2) if way.kind == "highway" else (0,):
            dashes = [
                box_on(line, at, 3, 0).at([[-1.5, left_m], [1.5, left_m]]) for at in np.arange(7, line.length - 6, 8)
            ]
            canvas.lines(dashes, paint)
    if way.kind == "highway":
        canvas.fill(line.buffer(0.35, cap_style="flat"), mix(rgb, (214, 196, 130), 0.7))
    density = network.density(line.centroid.coords[0])
    if way.kind != "dirt-road" and way.width_m > 5.5 and density > RURAL_BELOW:
        for along_m in (2, line.length - 2):
            zebra = box_on(line, along_m, rng.uniform(3, 4), way.width_m - 0.6)
            if site.chance(0.3) and hubs.distance(Point(zebra.centre)) < 3:
                canvas.fill(zebra, rgb)
                for bar in zebra.turned().slices(round(zebra.width / 1.15)):
                    canvas.fill(bar.part(0, 0, 0.2, bar.width), WHITE)
                site.label(
                    zebra, "crosswalk", "white", site.either("zebra crossing", "crosswalk", "pedestrian crossing")
                )
    busy = {"highway": 0.4, "road": 0.06 + 0.22 * density, "dirt-road": 0.04}[way.kind]
    lanes = (0.125, 0.375) if way.kind == "highway" else (0.24,)
    for along_m in np.arange(12, line.length - 10, 13):
        if site.chance(busy):
            heavy = way.width_m / 7
            kind = pick(rng, {"car": 6, "van": 1.5, "truck": heavy, "bus": 0.7 * heavy})
            spot = box_on(line, along_m, 0, 0).part(0, 0, 0, 0, rng.choice([0, math.pi]))
            vehicles.vehicle(site, spot.part(0, -way.width_m * rng.choice(lanes), 0, 0), kind, parked=False)


def _junction(site: Site, junction: Junction, tarmac: Rgb) -> None:
    if not junction.roundabout_radius_m:
        site.roads.append(Label(junction.point, {"class": "junction", "arms": junction.arms}))
        return
    across_m = 2 * junction.roundabout_radius_m
    ring = Box(junction.point.x, junction.point.y, across_m, across_m, 0)
    island = ring.inset(site.rng.uniform(6, 7.5))
    site.canvas.fill(ring.oval(), tarmac, _PAVING)
    site.canvas.lines(ring.inset(3.2).oval().reshape(-1, 2, 2), mix(tarmac, WHITE, 0.5))
    site.canvas.fill(island.oval(), shade(CONCRETE, 1.15))
    site.canvas.fill(island.inset(0.8).oval(), vary(site.rng, site.rng.choice([GRASS, GRASS, SOIL])), greenery.TURF)
    if site.chance(0.5):
        greenery.tree(site, island.centre, island.width / 4)
    site.roads.append(Label(junction.point, {"class": "roundabout", "arms": junction.arms}))
