"""Cars, vans, trucks, buses and boats."""

from shapely import Polygon

from talkdown_sim.town import palette
from talkdown_sim.town.canvas import Surface
from talkdown_sim.town.geometry import Box
from talkdown_sim.town.palette import GLASS, WHITE, mix, shade
from talkdown_sim.town.site import Site

_SIZES_M = {"car": (4.3, 1.7), "van": (5.2, 1.9), "truck": (8.5, 2.3), "bus": (11.0, 2.4)}
_BODY = ((-1, -0.7), (-0.9, -1), (0.85, -1), (1, -0.6), (1, 0.6), (0.85, 1), (-0.9, 1), (-1, 0.7))
_HULL = ((-1, -0.8), (0, -1), (0.6, -0.7), (1, 0), (0.6, 0.7), (0, 1), (-1, 0.8))


def vehicle(site: Site, spot: Box, kind: str, *, parked: bool) -> None:
    """Puts a vehicle at the middle of `spot`, facing along it."""
    canvas, paint = site.canvas, palette.any_colour(site.rng, palette.VEHICLES)
    length, width = _SIZES_M[kind]
    length *= site.rng.uniform(0.88, 1.08)
    body = spot.part(0, 0, length, width, site.rng.gauss(0, 0.03))
    drawn = body.inset(0.12)  # smoothing widens every shape a little
    canvas.fill(drawn.at_share(_BODY), paint.rgb, Surface(1.4 if kind == "car" else 2.6, 0.03, 0.03))
    glass = mix(GLASS, paint.rgb, 0.15)
    if kind == "car":
        canvas.fill(body.part(-0.06 * length, 0, 0.56 * length, width - 0.75), glass)
        canvas.fill(body.part(-0.1 * length, 0, 0.27 * length, width - 0.75), shade(paint.rgb, 1.05))
    elif kind == "van":
        canvas.fill(body.part(0.28 * length, 0, 0.3, width - 0.7), glass)
    elif kind == "truck":
        canvas.fill(body.part(length / 2 - 1, 0, 1.6, width - 0.4), WHITE if site.chance(0.6) else paint.rgb)
        canvas.fill(body.part(length / 2 - 2.1, 0, 0.15, width - 0.4), GLASS)
    else:
        for u in (-0.25, 0.15):
            canvas.fill(body.part(u * length, 0, 1.4, 0.9), mix(paint.rgb, (170, 170, 170), 0.7))
    noun = site.either("truck", "truck", "lorry") if kind == "truck" else kind
    site.label(body, "vehicle", paint.label, "parked" if parked and site.chance(0.4) else "", paint.word, noun)


def boat(site: Site, spot: Box) -> None:
    paint = palette.any_colour(site.rng, {"white": 6, "blue": 1.5, "red": 1.5, "yellow": 1, "orange": 1, "green": 0.5})
    length = site.rng.uniform(4.5, spot.length)
    hull = spot.part(0, 0, length, 0.9 + 0.2 * length, site.rng.gauss(0, 0.12))
    site.canvas.fill(hull.at_share(_HULL), paint.rgb, Surface(0.9, 0.05, 0.05))
    site.canvas.fill(hull.inset(0.55).at_share(_HULL), mix(paint.rgb, (150, 130, 105), 0.4))
    if length > 7:
        site.canvas.fill(hull.part(0.1 * length, 0, 0.2 * length, 0.45 * hull.width), GLASS)
        site.canvas.fill(hull.part(-0.04 * length, 0, 0.3 * length, 0.5 * hull.width), WHITE, Surface(2.2, 0.05, 0.05))
    site.label(Polygon(hull.at_share(_HULL)), "boat", paint.label, "small" if length < 6 else "", paint.word, "boat")
