"""Open ground: grass, earth, paving, fields, trees and ponds."""

import math

import numpy as np
import shapely
from shapely import Point, Polygon

from talkdown.arrays import Array
from talkdown_sim.town import vehicles
from talkdown_sim.town.canvas import Surface
from talkdown_sim.town.geometry import Box, outline, pieces
from talkdown_sim.town.palette import ASPHALT, CONCRETE, GRASS, SOIL, Rgb, mix, pick, shade, vary
from talkdown_sim.town.site import Site

TURF = Surface(0, 0.4, 0.45, 0.15)
_LEAVES: dict[str, Rgb] = {"dark-green": (56, 84, 46), "green": (84, 118, 48), "dark-red": (104, 52, 54)}
_WATERS: tuple[tuple[str, Rgb], ...] = (
    ("dark-green", (54, 78, 66)), ("green", (84, 112, 90)), ("dark-blue", (48, 72, 96)), ("blue", (72, 110, 138)),
    ("brown", (96, 98, 78)),
)  # fmt: skip
_FIELDS: tuple[tuple[str, Rgb, Rgb, float, tuple[str, ...]], ...] = (
    # colour, ground, rows, row spacing in metres, names
    ("brown", (134, 108, 82), (112, 88, 68), 1.2, ("ploughed field", "brown ploughed field", "tilled field")),
    ("green", (104, 130, 84), (88, 124, 58), 0.9, ("rice paddy", "paddy field", "green paddy")),
    ("green+brown", (136, 118, 90), (70, 108, 50), 1.8, ("field of crop rows", "vegetable plot", "striped field")),
    ("green", (96, 134, 46), (84, 120, 42), 2.4, ("green field", "crop field", "bright green field")),
    ("yellow", (178, 164, 100), (162, 148, 88), 2.0, ("yellow field", "wheat field", "golden field")),
    ("beige", (176, 160, 126), (156, 140, 108), 1.5, ("dry field", "stubble field", "harvested field")),
)


def water_colour(site: Site) -> tuple[str, Rgb]:
    label, rgb = site.rng.choice(_WATERS)
    return label, vary(site.rng, rgb)


def yard(site: Site, lot: Polygon, greenness: float) -> None:
    """The unlabelled ground round a building."""
    rng = site.rng
    if site.chance(greenness):
        site.canvas.fill(lot, vary(rng, mix(GRASS, SOIL, rng.uniform(0, 0.4)), 0.15), Surface(0, 0.7, 0.8, 0.8))
    else:
        ground = mix(rng.choice([ASPHALT, CONCRETE, SOIL]), (134, 130, 120), 0.55)
        site.canvas.fill(lot, vary(rng, ground), Surface(0, rng.uniform(0.2, 0.6), rng.uniform(0.3, 0.8), 0.3))
    if site.chance(0.6):
        site.canvas.lines([outline(lot)], vary(rng, rng.choice([(160, 158, 150), (84, 88, 72)])))


def grass(site: Site, lot: Polygon) -> None:
    rng, rough = site.rng, site.chance(0.55)
    surface = Surface(0, rng.uniform(0.5, 0.9), rng.uniform(0.6, 1), rng.uniform(0.2, 0.8)) if rough else TURF
    site.canvas.fill(lot, vary(rng, mix(GRASS, (92, 134, 34), rng.random()), 0.16), surface)
    site.canvas.lines([outline(lot)], vary(rng, (104, 108, 84), 0.25))
    nouns = ("overgrown plot", "grassy lot", "patch of rough grass") if rough else ("lawn", "grassy area", "meadow")
    site.label(lot, "grass", "green", site.size_words(Box.around(lot), 250, 1600), site.either(*nouns))
    scatter_trees(site, lot, [], rng.randrange(2 + int(lot.area / 500)))


def bare_ground(site: Site, lot: Polygon) -> None:
    label, rgb = site.rng.choice([("beige", (182, 164, 134)), ("brown", (146, 116, 84)), ("beige", SOIL)])
    site.canvas.fill(lot, vary(site.rng, rgb), Surface(0, site.rng.uniform(0.2, 0.6), site.rng.uniform(0.3, 0.8), 0.5))
    room = Box.inside(lot)
    for _ in range(site.rng.randrange(4)):
        share = np.linspace(-1, 1, 12)
        rut = np.stack([share, 0.8 * np.sin(share * site.rng.uniform(0.5, 2) + site.rng.uniform(0, 7))], axis=-1)
        site.canvas.lines([room.at_share(rut), room.at_share(rut * (1, 0.8))], shade(rgb, 1.08))
    noun = site.either("dirt lot", "patch of bare earth", "bare plot", "sandy lot" if label == "beige" else "muddy lot")
    site.label(lot, "bare-ground", label, site.size_words(Box.around(lot), 250, 1600), noun)


def paved_lot(site: Site, lot: Polygon) -> None:
    label, rgb, noun = site.rng.choice(
        [
            ("light-grey", CONCRETE, "concrete yard"),
            ("grey", (122, 122, 122), "paved lot"),
            ("grey", (138, 138, 132), "gravel lot"),
        ]
    )
    rgb = vary(site.rng, rgb, 0.07)
    site.canvas.fill(lot, rgb, Surface(0, site.rng.uniform(0.12, 0.35), site.rng.uniform(0.25, 0.6), 0.12))
    site.canvas.lines([outline(lot)], shade(rgb, site.rng.choice([0.7, 1.2])))
    room = Box.inside(lot).inset(1.5)
    if room.width > 3 and room.length > 10 and site.chance(0.4):
        kind = site.either("car", "van", "truck")
        vehicles.vehicle(site, site.somewhere_in(room, 9, 2.5), kind, parked=True)
    site.label(lot, "paved-lot", label, site.size_words(Box.around(lot), 250, 1600), site.either("", "empty"), noun)


def field(site: Site, lot: Polygon) -> None:
    rng = site.rng
    label, ground, rows, spacing_m, nouns = rng.choice(_FIELDS)
    site.canvas.fill(lot, vary(rng, mix(GRASS, SOIL, 0.35), 0.2), Surface(0, 0.8, 0.7, 0.5))
    for plot in pieces(lot.buffer(-rng.uniform(0.4, 1.1), join_style="mitre"), 30):
        gain, frame = rng.uniform(0.85, 1.12), Box.around(plot)
        surface = Surface(0, rng.uniform(0.25, 0.6), rng.uniform(0.25, 0.6), rng.uniform(0, 0.45))
        site.canvas.fill(plot, vary(rng, shade(ground, gain), 0.05), surface)
        furrows = (frame.turned() if site.chance(0.75) else frame).ribs(spacing_m * rng.uniform(0.9, 1.4))
        clipped = shapely.get_parts(shapely.multilinestrings(furrows).intersection(plot))
        site.canvas.lines([shapely.get_coordinates(row) for row in clipped if row.length], shade(rows, gain))
        site.label(plot, "field", label, site.size_words(frame, 350, 2200), site.either(*nouns))


def tree(site: Site, centre: Array, radius_m: float) -> None:
    label = pick(site.rng, {"dark-green": 10, "green": 10, "dark-red": 0.6})
    site.trees.append((centre, radius_m, vary(site.rng, _LEAVES[label], 0.15)))
    size = site.either("big", "large") if radius_m > 4.2 else "small" if radius_m < 2.3 else ""
    words = "red-leaved tree" if label == "dark-red" else site.either("tree", "round tree", "green tree")
    site.label(Point(centre).buffer(0.95 * radius_m, 3), "trees", label, size, words)


def scatter_trees(site: Site, lot: Polygon, taken: list[shapely.Geometry], tries: int) -> None:
    """Plants single trees where they hide nothing that is `taken`."""
    taken, frame = list(taken), Box.around(lot)
    for _ in range(tries):
        centre, radius_m = site.somewhere_in(frame, 2, 2).centre, site.rng.triangular(1.6, 6, 2.2)
        point = Point(centre)
        clear = lot.contains(point) and lot.exterior.distance(point) > radius_m - 1
        if clear and (shapely.distance(point, np.array(taken, object)) > radius_m - 0.3).all():
            tree(site, centre, radius_m)
            taken.append(point.buffer(radius_m, 2))


def grove(site: Site, lot: Polygon) -> None:
    rng, frame = site.rng, Box.around(lot)
    site.canvas.fill(lot, vary(rng, shade(GRASS, 0.8)), Surface(0, 0.9, 0.9, 0.3))
    radius_m, label = min(rng.uniform(2.6, 4.6), frame.width / 3), site.either("dark-green", "dark-green", "green")
    for wood in pieces(lot.buffer(-0.7 * radius_m), 12):
        step_m = 1.25 * radius_m
        steps = _grid_points(frame, step_m)
        centres = steps + np.array([[rng.uniform(-0.4, 0.4) * step_m for _ in "en"] for _ in steps])
        centres = [*centres[shapely.contains_xy(wood, centres)]]
        rim = np.arange(0, wood.length, 1.5 * radius_m)
        centres += [*shapely.get_coordinates(shapely.line_interpolate_point(wood.exterior, rim))]
        rng.shuffle(centres)
        site.canvas.fill(wood, shade(_LEAVES[label], 0.55))
        for centre in centres:
            leaves = mix(_LEAVES[label], (104, 130, 52), 0.6 * rng.random() ** 3)
            site.trees.append((centre, radius_m * rng.uniform(0.75, 1.25), vary(rng, leaves, 0.2)))
        if frame.length > 3 * frame.width:
            words = site.either("row of trees", "line of trees", "long belt of trees")
        elif wood.area > 900:
            words = site.either("wood", "large grove", "patch of forest", "dense woodland")
        else:
            words = site.either("clump of trees", "small grove", "cluster of trees")
        site.label(wood.buffer(0.85 * radius_m, 3), "trees", label, words)


def _grid_points(frame: Box, step_m: float) -> Array:
    """Points in rows and columns over a box, shape (n, 2)."""
    u, v = (np.arange((step_m - side) / 2, side / 2, step_m) for side in (frame.length, frame.width))
    return frame.at(np.stack(np.meshgrid(u, v), axis=-1).reshape(-1, 2))


def pond(site: Site, lot: Polygon, room: Box) -> None:
    rng = site.rng
    site.canvas.fill(lot, vary(rng, GRASS), Surface(0, 0.7, 0.7, 0.4))
    angles = np.linspace(0, math.tau, 40, endpoint=False)
    reach = 1 + sum(rng.uniform(0, 0.3) / lobes * np.sin(lobes * angles + rng.uniform(0, 7)) for lobes in (2, 3, 5))
    shore = np.stack([np.cos(angles), np.sin(angles)], axis=-1) * np.c_[reach / np.max(reach)]
    water = Polygon(room.inset(1.2).at_share(shore))
    if site.chance(0.25):
        water = room.inset(5).polygon.buffer(3, 3)
    label, rgb = water_colour(site)
    site.canvas.fill(water.buffer(1), vary(rng, (134, 126, 100)), Surface(0, 0.6, 0.8, 0.3))
    for inset_m, depth in ((0, 0.65), (0.8, 0.85), (2, 1.0)):
        site.canvas.fill(water.buffer(-inset_m), mix((104, 112, 80), rgb, depth), Surface(0, 0.05, 0.2))
    if room.width > 22:
        for berth in room.part(0, 0, room.length / 2, 4).slices(2)[: rng.randint(1, 2)]:
            vehicles.boat(site, berth.part(0, 0, 7, 3, rng.uniform(0, math.tau)))
    noun = site.either("pond", "pond", "lake" if water.area > 900 else "pool of water")
    site.label(
        water,
        "water",
        label,
        site.size_words(room, 500, 1600).replace("square", "").replace("rectangular", "").strip(),
        noun,
    )
    scatter_trees(site, lot, [water], 8)
