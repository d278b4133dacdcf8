"""Car parks, pools, sports, and the other set pieces that fill a plot."""

import math

import numpy as np
import shapely
from shapely import LineString, Polygon

from talkdown_sim.town import buildings, greenery, palette, vehicles
from talkdown_sim.town.canvas import Surface
from talkdown_sim.town.geometry import Box
from talkdown_sim.town.greenery import TURF
from talkdown_sim.town.palette import ASPHALT, CONCRETE, GRASS, SOIL, WHITE, mix, shade, vary
from talkdown_sim.town.site import Site

_SMOOTH = Surface(0, 0.08, 0.15)


def car_park(site: Site, lot: Polygon, room: Box) -> None:
    rng, room = site.rng, room.inset(0.8)
    tarmac, full = vary(rng, ASPHALT, 0.2), rng.choice([0.05, 0.25, 0.5, 0.8])
    site.canvas.fill(lot, tarmac, Surface(0, 0.15, rng.uniform(0.2, 0.5), 0.05))
    site.canvas.lines([shapely.get_coordinates(lot.exterior)], CONCRETE)
    paint = mix(tarmac, WHITE, rng.uniform(0.45, 0.85))
    for aisle in room.turned().slices(max(int(room.width / 15), 1)):
        aisle = aisle.turned()
        for side in (-1, 1) if aisle.width > 14 else (1,):
            row = aisle.part(0, side * (aisle.width / 2 - 2.5), aisle.length // 2.6 * 2.6, 4.8)
            site.canvas.lines(row.part(0, 0, row.length + 2.6, 4.8).ribs(2.6), paint)
            for bay in row.slices(round(row.length / 2.6)):
                if site.chance(full):
                    facing = bay.part(0, 0, 0, 0, rng.choice([-1, 1]) * math.pi / 2)
                    vehicles.vehicle(site, facing, "car" if site.chance(0.88) else "van", parked=True)
    state = "nearly empty" if full < 0.1 else "busy" if full > 0.7 else ""
    noun = site.either("car park", "parking lot", "parking area")
    site.label(lot, "parking-lot", "grey", site.size_words(room, 450, 1500), site.either(state, ""), noun)


def pool(site: Site, lot: Polygon, room: Box) -> None:
    rng, canvas = site.rng, site.canvas
    greenery.yard(site, lot, 0.7)
    deck = room.inset(0.7)
    basin = deck.inset(rng.uniform(1.8, 2.8))
    water = vary(rng, rng.choice([(84, 184, 214), (104, 196, 210), (66, 156, 208)]), 0.07)
    canvas.fill(deck, vary(rng, rng.choice([(204, 196, 180), (190, 190, 188), (190, 150, 126)]), 0.05), _SMOOTH)
    rounded = basin.length < 17 and site.chance(0.4)
    shape = Polygon(basin.oval()) if rounded else basin.polygon
    canvas.fill(shape.buffer(0.45, join_style="mitre"), WHITE)
    canvas.fill(shape, shade(water, 0.85), Surface(0, 0.2, 0.2))
    canvas.fill(shape.buffer(-0.6), water)
    if basin.length >= 17:
        canvas.lines(basin.inset(1).turned().ribs(2.1), mix(water, (30, 70, 140), 0.45))
    for lounger in deck.part(0, deck.width / 2 - 0.9, deck.length - 3, 1).slices(int(deck.length / 2.5)):
        if site.chance(0.5):
            canvas.fill(lounger.part(0, 0, 0.4, 1.1), WHITE, Surface(0.6))
    size = "oval" if rounded else site.size_words(basin, 90, 300)
    site.label(shape, "swimming-pool", "light-blue", size, site.either("swimming pool", "pool", "blue swimming pool"))


def _mark(site: Site, box: Box, shares: list[list[tuple[float, float]]], paint: palette.Rgb) -> None:
    """Draws a pitch's outline, and the given lines in both of its halves."""
    site.canvas.lines([box.corners], paint, closed=True)
    site.canvas.lines([box.at_share(np.multiply(line, end)) for line in shares for end in (-1, 1)], paint)


def court(site: Site, lot: Polygon, room: Box) -> None:
    rng, canvas = site.rng, site.canvas
    greenery.yard(site, lot, 0.5)
    paint = palette.any_colour(rng, {"green": 4, "blue": 3, "red": 2, "orange": 1.5, "grey": 1})
    apron = palette.any_colour(rng, {paint.label: 2, "green": 1, "red": 1})
    tennis = site.chance(0.55)
    ground = room.part(0, 0, min(room.length - 1, 34), min(room.width - 1, 18))
    canvas.fill(ground, shade(apron.rgb, 0.92), _SMOOTH)
    canvas.lines([ground.corners], (70, 78, 72), closed=True)
    play = ground.part(0, 0, 23.8, 11) if tennis else ground.inset(1.5)
    canvas.fill(play, paint.rgb)
    lines = mix(paint.rgb, WHITE, 0.85)
    if tennis:
        _mark(site, play, [[(-1, 0.75), (1, 0.75)], [(0.54, -0.75), (0.54, 0.75)], [(0, 0), (0.54, 0)]], lines)
        canvas.lines([play.at_share([(0, -1.15), (0, 1.15)])], mix(paint.rgb, (40, 40, 40), 0.6))
    else:
        arc = [(1 - 0.58 * math.sin(angle), 0.88 * math.cos(angle)) for angle in np.linspace(0, math.pi, 14)]
        for end in (-1, 1):
            canvas.fill(play.part(end * (play.length / 2 - 2.8), 0, 5.6, 4.6), shade(apron.rgb, 0.8))
        _mark(site, play, [[(0, 0), (0, 1)], [(1, -0.32), (0.6, -0.32), (0.6, 0.32), (1, 0.32)], arc], lines)
        canvas.lines([play.part(0, 0, 3.6, 3.6).oval()], lines, closed=True)
    label = paint.label if apron.label == paint.label else f"{paint.label}+{apron.label}"
    site.label(ground, "court", label, site.either(paint.word, ""), "tennis court" if tennis else "basketball court")


def _pitch(site: Site, box: Box) -> None:
    earthen = site.chance(0.2)
    turf = vary(site.rng, (176, 152, 116) if earthen else (78, 128, 62))
    site.canvas.fill(box, turf, Surface(0, 0.2, 0.3, site.rng.uniform(0, 0.4)))
    for band in box.slices(14)[::2] if not earthen and site.chance(0.6) else ():
        site.canvas.fill(band.inset(0.1), shade(turf, 1.09))
    play, lines = box.inset(1.3), mix(turf, WHITE, 0.75)
    areas = [[(1, -wide), (deep, -wide), (deep, wide), (1, wide)] for deep, wide in ((0.69, 0.58), (0.89, 0.27))]
    _mark(site, play, [[(0, 0), (0, 1)], *areas], lines)
    site.canvas.lines([play.part(0, 0, 0.27 * play.width, 0.27 * play.width).oval()], lines, closed=True)
    noun = site.either("football pitch", "soccer field", "football field", "sports field", "playing field")
    site.label(box, "sports-ground", "beige" if earthen else "green", "dirt" if earthen else "", noun)


def football(site: Site, lot: Polygon, room: Box) -> None:
    greenery.yard(site, lot, 0.8)
    _pitch(site, room.inset(1.5))


def baseball(site: Site, lot: Polygon, room: Box) -> None:
    greenery.yard(site, lot, 0.8)
    reach_m = room.width - 3
    home = room.part(0, 0, 0, 0, site.rng.randrange(4) * math.pi / 2).part(-reach_m / 2, -reach_m / 2, 0, 0)
    angles = np.linspace(0, math.pi / 2, 14)
    fan = np.vstack([[0, 0], np.stack([np.cos(angles), np.sin(angles)], axis=-1)]) * reach_m
    turf, clay = vary(site.rng, (80, 128, 58)), vary(site.rng, (182, 138, 98))
    site.canvas.fill(home.at(fan), clay, _SMOOTH)
    site.canvas.fill(home.at(fan * 0.94), turf, TURF._replace(grain=0.2, stains=0.25))
    site.canvas.fill(home.at(fan * 0.52), clay, _SMOOTH)
    diamond = home.part(0.18 * reach_m, 0.18 * reach_m, 0.24 * reach_m, 0.24 * reach_m)
    if site.chance(0.7):
        site.canvas.fill(diamond, turf)
    site.canvas.fill(diamond.part(0, 0, 2.6, 2.6).oval(), shade(clay, 1.1))
    site.canvas.lines([home.at(fan[[1, 0, -1]])], WHITE)
    noun = site.either("baseball field", "baseball diamond", "ball field")
    site.label(Polygon(home.at(fan)), "sports-ground", "green+brown", noun)


def running_track(site: Site, lot: Polygon, room: Box) -> None:
    greenery.yard(site, lot, 0.7)
    radius_m, lanes = room.width / 2 - 1, site.rng.randint(4, 6)
    straight_m = room.length / 2 - 1 - radius_m
    spine = LineString(room.at([[-straight_m, 0], [straight_m, 0]]))
    label, tone = site.rng.choice([("red", (172, 86, 72))] * 4 + [("blue", (68, 112, 172)), ("beige", (184, 162, 128))])
    rgb, inner_m = vary(site.rng, tone), radius_m - 1.2 * lanes
    site.canvas.fill(spine.buffer(radius_m), rgb, _SMOOTH)
    rings = [shapely.get_coordinates(spine.buffer(radius_m - 1.2 * lane)) for lane in range(lanes + 1)]
    site.canvas.lines(rings, mix(rgb, WHITE, 0.35))
    site.canvas.fill(spine.buffer(inner_m - 0.3), vary(site.rng, GRASS), TURF)
    if site.chance(0.6):
        _pitch(site, room.part(0, 0, 2 * straight_m + inner_m, 1.6 * inner_m))
    noun = site.either("running track", "athletics track", "oval running track")
    site.label(spine.buffer(radius_m), "running-track", label, site.either(label, ""), noun)


def tanks(site: Site, lot: Polygon, room: Box) -> None:
    rng, canvas = site.rng, site.canvas
    greenery.yard(site, lot, 0.1)
    paint = palette.any_colour(rng, {"white": 6, "light-grey": 3, "light-blue": 1, "green": 0.7, "blue": 0.7})
    rows = max(int(room.width / rng.uniform(8, 18)), 1)
    for row in room.turned().slices(rows):
        for plot in row.turned().slices(max(int(room.length / row.length), 1)):
            across_m = min(plot.length, plot.width) * rng.uniform(0.7, 0.85)
            tank = plot.part(0, 0, across_m, across_m, rng.uniform(0, math.tau))
            canvas.fill(tank.oval(), shade(paint.rgb, 0.8), Surface(rng.uniform(6, 12), 0.06, 0.2, rng.uniform(0, 0.3)))
            canvas.fill(tank.inset(0.5).oval(), paint.rgb)
            canvas.lines([tank.inset(across_m * 0.42).oval()], shade(paint.rgb, 0.75), closed=True)
            canvas.lines([tank.at_share([(0.15, 0), (1.05, 0)])], shade(paint.rgb, 0.6))
            noun = site.either("storage tank", "tank", "water tank", "silo")
            site.label(Polygon(tank.oval()), "tank", paint.label, site.either("round", ""), paint.word, noun)


def greenhouses(site: Site, lot: Polygon, room: Box) -> None:
    rng, room = site.rng, room.inset(1)
    site.canvas.fill(lot, vary(rng, mix(SOIL, GRASS, 0.4)), Surface(0, 0.6, 0.6, 0.5))
    film = vary(rng, rng.choice([(208, 214, 214), (186, 198, 194)]), 0.05)
    for strip in room.turned().slices(max(int(room.width / rng.uniform(6.5, 9)), 1)):
        tunnel = strip.turned().inset(0.7)
        site.canvas.fill(tunnel, mix(film, GRASS, 0.25), Surface(2.8, 0.2, 0.35, 0.15))
        site.canvas.fill(tunnel.part(0, 0, tunnel.length, 0.6 * tunnel.width), film)
        site.canvas.fill(tunnel.part(0, 0.08 * tunnel.width, tunnel.length, 0.15 * tunnel.width), shade(film, 1.1))
        site.canvas.lines(tunnel.ribs(2.0), shade(film, 0.88))
        noun = site.either("greenhouse", "white greenhouse", "plastic greenhouse", "polytunnel")
        site.label(tunnel, "greenhouse", "white", site.size_words(tunnel, 60, 400), noun)


def cemetery(site: Site, lot: Polygon, room: Box) -> None:
    rng, room, grassy = site.rng, room.inset(0.8), site.chance(0.4)
    greenery.yard(site, lot, 0.6)
    site.canvas.fill(room, vary(rng, GRASS if grassy else (146, 144, 136)), Surface(0, 0.6, 0.5, 0.3))
    site.canvas.lines([room.corners], shade(CONCRETE, 1.15), closed=True)
    for row in room.inset(1).turned().slices(int(room.width / 3.4)):
        for grave in row.turned().slices(int(room.length / 2.3)):
            if site.chance(0.85):
                stone = shade(CONCRETE, rng.choice([0.45, 0.7, 1.15, 1.3]))
                site.canvas.fill(
                    grave.part(0, 0, rng.uniform(0.6, 1.2), rng.uniform(0.8, 1.8)), stone, Surface(1.1, 0.6)
                )
    site.canvas.fill(room.part(0, 0, 1.6, room.width), CONCRETE, _SMOOTH)
    noun = site.either("cemetery", "graveyard")
    site.label(room, "cemetery", "green+grey" if grassy else "grey", site.size_words(room, 500, 1400), noun)


def solar_farm(site: Site, lot: Polygon, room: Box) -> None:
    greenery.yard(site, lot, 0.6)
    room = room.inset(1.2)
    for strip in room.turned().slices(max(int(room.width / site.rng.uniform(4.5, 6)), 1)):
        buildings.solar_array(site, strip.turned().part(0, 0, room.length, strip.length - 1.7), 1.6)
    noun = site.either("solar farm", "rows of solar panels", "solar panels", "solar array")
    site.label(room, "solar-panels", "dark-blue", noun)
