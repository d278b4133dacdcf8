"""A town under construction: its random stream, its canvas and the labels of what stands so far."""

from dataclasses import dataclass, field
from random import Random

import shapely
from shapely import Polygon

from talkdown.arrays import Array
from talkdown_sim.town.canvas import Canvas
from talkdown_sim.town.geometry import Box
from talkdown_sim.town.palette import Rgb


@dataclass(frozen=True)
class Label:
    geometry: shapely.Geometry
    properties: dict[str, str | float]


@dataclass
class Site:
    rng: Random
    canvas: Canvas
    regions: list[Label] = field(default_factory=list)
    roads: list[Label] = field(default_factory=list)
    trees: list[tuple[Array, float, Rgb]] = field(default_factory=list)
    """Centre, radius and colour. They are painted last, since they overhang their neighbours."""

    def label(self, shape: Box | Polygon, kind: str, colour: str, *words: str) -> None:
        """Records a region. Empty words are left out of its phrase."""
        polygon = shape.polygon if isinstance(shape, Box) else Polygon(shape.exterior)
        self.regions.append(Label(polygon, {"class": kind, "colour": colour, "phrase": " ".join(filter(None, words))}))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def either(self, *words: str) -> str:
        return self.rng.choice(words)

    def somewhere_in(self, box: Box, length: float, width: float) -> Box:
        """A box of that size, or as much of it as fits."""
        length, width = min(length, box.length), min(width, box.width)
        u, v = ((self.rng.random() - 0.5) * slack for slack in (box.length - length, box.width - width))
        return box.part(u, v, length, width)

    def size_words(self, box: Box, small_m2: float, large_m2: float) -> str:
        """What an operator might say of a size and shape: "long narrow", "small square", or nothing."""
        box = box.lengthwise()
        area, aspect = box.length * box.width, box.length / max(box.width, 0.1)
        if aspect > 2.4 and area > small_m2:
            return self.either("long", "long narrow") if aspect > 3.6 else "long"
        size = ""
        if area < small_m2:
            size = "tiny" if area < small_m2 / 3 and self.chance(0.6) else "small"
        elif area > large_m2:
            size = self.either("large", "big")
        shape = "square" if aspect < 1.15 else "rectangular" if aspect > 1.5 and self.chance(0.25) else ""
        return f"{size} {shape}".strip() if self.chance(0.6) else size
