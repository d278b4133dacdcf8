"""Roofs of every shape, and the plots that they stand on."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely
from shapely import Polygon

from talkdown_sim.town import greenery, palette, vehicles
from talkdown_sim.town.canvas import Surface
from talkdown_sim.town.geometry import Box
from talkdown_sim.town.palette import CONCRETE, ROOFS, SLABS, WHITE, Colour, Rgb, mix, pick, shade, vary
from talkdown_sim.town.site import Site

_HOUSE_STYLES = {"gabled": 5, "hipped": 4, "metal": 3, "flat": 1.5, "rusty": 0.8, "two-coloured": 0.8, "striped": 0.3}
_OLD_TOWN_STYLES = {"flat": 10, "metal": 3, "rusty": 1.5, "gabled": 1, "two-coloured": 1, "striped": 0.3}
_HALL_STYLES = {"metal": 6, "flat": 3, "gabled": 2, "hipped": 1, "rusty": 1, "two-coloured": 1, "striped": 1}
_STYLE_WORDS = {
    "gabled": ("gabled", "pitched", "tiled", ""), "hipped": ("hipped", "hipped", "tiled", ""),
    "metal": ("metal", "tin", "corrugated", "ribbed metal", ""), "rusty": ("tin", "metal", ""), "two-coloured": ("",),
    "flat": ("flat", "flat", ""), "striped": ("striped",),
}  # fmt: skip
_RUST: Rgb = (138, 88, 62)


def solar_array(site: Site, box: Box, height_m: float) -> None:
    cells = vary(site.rng, (44, 56, 92))
    site.canvas.fill(box, cells, Surface(height_m, 0.08, 0.1))
    site.canvas.lines(box.ribs(1.6), mix(cells, WHITE, 0.2))
    site.canvas.lines(box.turned().ribs(2.0), mix(cells, WHITE, 0.2))
    site.canvas.lines([box.corners], mix(cells, WHITE, 0.4), closed=True)


def _pitched(site: Site, box: Box, rgb: Rgb, surface: Surface, *, hipped: bool = False, ribs_m: float = 0) -> None:
    canvas, (along, across) = site.canvas, box.axes
    ridge_m = max(box.length - box.width, 0) / 2 if hipped else box.length / 2
    back, front = box.at([[-ridge_m, 0], [ridge_m, 0]])
    a, b, c, d = box.corners
    canvas.fill(box, rgb, surface)
    slopes = [([a, b, front, back], -across), ([c, d, back, front], across)]
    for corners, downhill in slopes + ([([b, c, front], along), ([d, a, back], -along)] if hipped else []):
        canvas.fill(np.array(corners), shade(rgb, canvas.light(downhill)))
    for side in (-1, 1) if ribs_m else ():
        half = box.part(0, side * box.width / 4, box.length, box.width / 2 - 0.3)
        canvas.lines(half.ribs(ribs_m), shade(rgb, canvas.light(side * across) * 0.9))
    creases = [[back, front]] + ([[a, back], [d, back], [b, front], [c, front]] if hipped else [])
    canvas.lines(np.array(creases), mix(rgb, WHITE, 0.25) if site.chance(0.7) else shade(rgb, 0.75))


def _flat(site: Site, box: Box, rgb: Rgb, surface: Surface) -> str:
    """Returns words for what stands on the roof."""
    rng, canvas, deck = site.rng, site.canvas, box.inset(0.9)
    canvas.fill(box, mix(rgb, WHITE, 0.3), surface._replace(height_m=surface.height_m + 0.7))
    canvas.fill(box.inset(0.55), rgb, surface._replace(grain=rng.uniform(0.15, 0.5), stains=rng.uniform(0.25, 0.8)))
    if deck.width < 3:
        return ""
    if site.chance(0.7):
        stairs = site.somewhere_in(deck, deck.length * rng.uniform(0.25, 0.5), deck.width * rng.uniform(0.3, 0.6))
        canvas.fill(stairs, vary(rng, mix(rgb, CONCRETE, 0.3), 0.18), Surface(surface.height_m + 2.5, 0.2, 0.4))
    clutter = rng.choice([0, 2, 5, 11])
    for _ in range(clutter):
        item = site.somewhere_in(deck, rng.uniform(0.3, 2.2), rng.uniform(0.3, 1.2))
        tone = rng.choice([WHITE, (70, 70, 72), CONCRETE, (96, 92, 86), (150, 96, 80), (80, 120, 170)])
        canvas.fill(item, mix(tone, rgb, 0.25), Surface(surface.height_m + 1.2))
    if site.chance(0.3):
        for _ in range(rng.randint(1, 3)):
            tank = site.somewhere_in(deck, 1.5, 1.5)
            canvas.fill(tank.oval(), rng.choice([(32, 32, 36), (32, 32, 36), WHITE]), Surface(surface.height_m + 3))
        return "with water tanks"
    return site.either("with clutter", "with rooftop units") if clutter > 4 else ""


def building(
    site: Site, box: Box, style: str, paint: Colour, *, wing: Box | None = None, plain: bool = False
) -> Polygon:
    """Paints and labels one building, and returns its footprint. A `plain` one has nothing on its roof."""
    rng, canvas, box = site.rng, site.canvas, box.lengthwise()
    area = box.length * box.width
    height_m = rng.uniform(2.2, 3) if area < 30 else rng.uniform(4, 11 if style == "flat" else 7.5)
    surface = Surface(height_m, rng.uniform(0.05, 0.2), rng.uniform(0.06, 0.3))
    label, colour_words, extra = paint.label, paint.word, ""
    for part in filter(None, (wing, box)):
        part = part.inset(0.1)
        if style == "flat":
            extra = _flat(site, part, paint.rgb, surface)
        else:
            ribs_m = 0 if style in ("gabled", "hipped") else rng.uniform(0.9, 1.8)
            weathered = surface._replace(grain=0.35, stains=0.6, earth=0.9) if style == "rusty" else surface
            _pitched(site, part, paint.rgb, weathered, hipped=style == "hipped", ribs_m=ribs_m)
    if style == "rusty":
        for side in (-1, 1):
            for sheet in box.part(0, side * box.width / 4, box.length, box.width / 2).slices(int(box.length / 1.2)):
                if site.chance(0.45):
                    canvas.fill(sheet.inset(0.15), vary(rng, mix(paint.rgb, _RUST, rng.uniform(0.4, 1))))
        label = paint.label if "brown" in paint.label else f"{paint.label}+brown"
        colour_words = site.either("rusty", f"rusty {paint.word}", f"rust-streaked {paint.word}")
    elif style in ("two-coloured", "striped"):
        others = [name for name in ("white", "white", "red", "blue", "grey", "green") if name not in paint.label]
        second = palette.colour(rng, rng.choice(others))
        bands = box.inset(0.1).slices(2 if style == "two-coloured" else 2 * max(int(box.length / 4.5), 2) + 1)
        for band in bands[1::2]:
            _pitched(site, band, second.rgb, surface)
        label, colour_words = f"{paint.label}+{second.label}", f"{paint.word} and {second.word}"
    elif not plain and box.width > 6.5 and site.chance(0.09):
        side_m = rng.choice([-1, 1]) * box.width / 4
        length_m = max(box.length - box.width, box.length / 2) * rng.uniform(0.7, 0.95)
        solar_array(site, box.part(0, side_m, length_m, box.width / 2 - 1.2), height_m + 0.1)
        extra = "with solar panels"
    elif not plain and style != "flat" and area > 50:
        for _ in range(rng.randrange(3)):
            vent = site.somewhere_in(box.inset(1.2), rng.uniform(0.4, 1.3), 0.6)
            canvas.fill(vent, mix(paint.rgb, rng.choice([WHITE, (50, 50, 50)]), 0.6), Surface(height_m + 0.8))

    footprint = box.polygon if wing is None else box.polygon.union(wing.polygon, grid_size=0.01).simplify(0.05)
    nouns = ("shed", "hut", "roof") if area < 35 else ("house", "roof", "roof", "building")
    noun = site.either(*(("hall", "warehouse", "roof", "building") if area > 330 else nouns))
    style_word = site.either(*_STYLE_WORDS[style])
    if noun != "roof" and style_word in ("flat", "hipped", "pitched"):
        style_word += "-roofed"
    shape = site.size_words(box, 65, 330) if wing is None else "L-shaped"
    site.label(footprint, "building", label, shape, colour_words, style_word, noun, extra)
    return footprint


def _any_building(site: Site, box: Box, styles: Mapping[str, float], winged: float) -> Polygon:
    rng, box, wing = site.rng, box.lengthwise(), None
    style = pick(rng, styles)
    colours = SLABS if style == "flat" else {"grey": 3, "light-grey": 3, "brown": 1} if style == "rusty" else ROOFS
    if box.width > 9 and style in ("gabled", "hipped", "metal", "flat") and site.chance(winged):
        depth_m, end, side = box.width * rng.uniform(0.45, 0.58), rng.choice([-1, 1]), rng.choice([-1, 1])
        wing_m = min(depth_m, box.length / 2)
        wing = box.part(end * (box.length - wing_m) / 2, -side * depth_m / 4, wing_m, box.width - depth_m / 2).turned()
        box = box.part(0, side * (box.width - depth_m) / 2, box.length, depth_m)
    return building(site, box, style, palette.any_colour(rng, colours), wing=wing)


def round_building(site: Site, lot: Polygon, room: Box) -> None:
    greenery.yard(site, lot, 0.4)
    across_m = min(room.width - 2, site.rng.uniform(10, 22))
    box, paint = site.somewhere_in(room.inset(1), across_m, across_m), palette.any_colour(site.rng, ROOFS)
    rim = box.oval()
    site.canvas.fill(rim, paint.rgb, Surface(8))
    for start, end in zip(rim, np.roll(rim, -1, axis=0), strict=True):
        gain = site.canvas.light((start - box.centre) / across_m * 2.6)
        site.canvas.fill(np.array([box.centre, start, end]), shade(paint.rgb, gain))
    site.canvas.lines(np.stack([rim[:14:2], rim[14::2]], axis=1), shade(paint.rgb, 0.85))
    site.canvas.fill(box.part(0, 0, 1.6, 1.6).oval(), mix(paint.rgb, WHITE, 0.5))
    words = site.either("round", "circular"), paint.word, site.either("roof", "building", "dome")
    site.label(Polygon(rim), "building", paint.label, *words)


def house(site: Site, lot: Polygon, room: Box, greenness: float, colour: str | None = None) -> None:
    """A house, and where there is space an annexe, a shed, a car and trees."""
    rng = site.rng
    greenery.yard(site, lot, greenness)
    room = room.inset(rng.uniform(0.5, 1.4))
    if room.width < 4:
        greenery.scatter_trees(site, lot, [], 4)
        return
    home = site.somewhere_in(room, rng.triangular(8, 24, 13), rng.triangular(6, 15, 9))
    if colour is None:
        home = replace(home, angle_rad=home.angle_rad + rng.gauss(0, 0.02))
        taken = [_any_building(site, home, _HOUSE_STYLES, 0.4)]
    else:
        taken = [building(site, room.part(0, 0, 14, 10), "hipped", palette.colour(rng, colour), plain=True)]
    for _ in range(3 + int(lot.area / 150)):
        parking = site.chance(0.25)
        length, width = (5.2, 2.4) if parking else (rng.uniform(3, 9), rng.uniform(2.4, 5.5))
        spot = site.somewhere_in(room if site.chance(0.5) else room.turned(), length, width)
        if spot.length < length or shapely.distance(spot.polygon, np.array(taken)).min() < 0.3:
            continue
        if parking:
            site.canvas.fill(spot, vary(rng, shade(CONCRETE, 0.88)), Surface(0, 0.2, 0.3))
            vehicles.vehicle(site, spot, "car", parked=True)
        else:
            _any_building(site, spot, {"metal": 5, "gabled": 2, "rusty": 1.5, "flat": 1}, 0)
        taken.append(spot.polygon)
    greenery.scatter_trees(site, lot, taken, int(4 + greenness * lot.area / 22))


def town_house(site: Site, lot: Polygon, room: Box) -> None:
    """A house of the old town, which all but fills its plot."""
    greenery.yard(site, lot, 0.12)
    box = room.inset(site.rng.uniform(0.25, 0.9))
    if box.width > 3:
        _any_building(site, site.somewhere_in(box, box.length * site.rng.uniform(0.8, 1.2), 14), _OLD_TOWN_STYLES, 0.15)


def terrace(site: Site, lot: Polygon, room: Box) -> None:
    """Rows of look-alike houses, with the odd one out."""
    rng = site.rng
    greenery.yard(site, lot, 0.5)
    style, paint = site.either("gabled", "hipped", "metal"), palette.any_colour(rng, ROOFS)
    pitch_m, depth_m, gap_m = rng.uniform(9.5, 14), rng.uniform(7, 11), rng.uniform(2, 4)
    taken = []
    for row in room.turned().slices(max(int(room.width / 17), 1)):
        for plot in row.turned().slices(int(room.length / pitch_m)):
            own = (
                palette.any_colour(rng, ROOFS) if site.chance(0.12) else replace(paint, rgb=vary(rng, paint.rgb, 0.03))
            )
            taken.append(building(site, plot.part(0, 0, plot.length - gap_m, min(depth_m, plot.width - 1)), style, own))
    greenery.scatter_trees(site, lot, taken, 10)


def hall(site: Site, lot: Polygon, room: Box, colour: str | None = None) -> None:
    """A warehouse, school or works. With `colour`, the plain long hall of the town centre."""
    rng = site.rng
    greenery.yard(site, lot, 0.08)
    room = room.inset(1.5)
    if colour is not None:
        building(site, room.part(0, 0, room.length, 12), "metal", palette.colour(rng, colour), plain=True)
        return
    box = site.somewhere_in(room, room.length * rng.uniform(0.7, 1), rng.uniform(10, 34))
    taken = [_any_building(site, box, _HALL_STYLES, 0.3)]
    for _ in range(8):
        spot = site.somewhere_in(room, 12, 3)
        if shapely.distance(spot.polygon, np.array(taken)).min() > 0.5:
            facing = spot.part(0, 0, 0, 0, rng.choice([0, math.pi]))
            vehicles.vehicle(site, facing, site.either("truck", "van", "car", "bus"), parked=True)
            taken.append(spot.polygon)
    greenery.scatter_trees(site, lot, taken, 5)
