"""A site's landmarks as arrays, and descriptions of them with everything else that each would fit."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import shapely

from talkdown.arrays import Array
from talkdown.perception.boxes import box_around
from talkdown.perception.vocabulary import COLOURS, LINES, SHADES
from talkdown_training.labels import IGNORED
from talkdown_training.missions import lexicon
from talkdown_training.missions.dice import Dice
from talkdown_training.sites import Site

_LOOK_ALIKE = {"parking-lot": "paved-lot", "grass": "field", "running-track": "sports-ground", "roundabout": "junction"}
_COLOURED = ("building", "vehicle", "boat")
"""Kinds whose colour people nearly always give."""
_UNSIZED = ("junction", "bend", "crosswalk", "level-crossing", "roundabout", "vehicle")
"""Kinds whose size people never give."""
_SIZE_PATTERNS = {
    size: re.compile(rf"\b(?:{lexicon.SIZE_WORDS[size]})\b") for size in ("big", "small", "long", "square")
}
_COLOUR_PATTERN = re.compile(rf"\b(?:{'|'.join([*lexicon.COLOUR_WORDS.values(), *lexicon.SHADED_WORDS.values()])})\b")


@dataclass(frozen=True)
class Description:
    words: str
    """Without an article."""
    fits: Array
    """A mask of the regions that a listener could take it to mean."""


class Atlas:
    def __init__(self, site: Site) -> None:
        self.site = site
        regions = site.regions
        self.boxes = np.array([box_around(shapely.get_coordinates(region.outline), 0.5) for region in regions])
        self.centres = self.boxes[:, :2]
        self.areas = shapely.area([region.outline for region in regions])
        self.aspects = self.boxes[:, 2] / self.boxes[:, 3]
        self.kinds = np.array([region.kind for region in regions])
        families = np.array([_LOOK_ALIKE.get(kind, kind) for kind in self.kinds])
        self.of_family = {str(kind): families == _LOOK_ALIKE.get(kind, kind) for kind in set(self.kinds)}
        self.has = {name: np.array([name in region.colours for region in regions]) for name in (*COLOURS, *SHADES)}
        self.traits = [region.traits for region in regions]
        self._typical_area = {kind: np.median(self.areas[self.kinds == kind]) for kind in self.of_family}
        self.salience = self._salience()
        paths = {kind: [line.path for line in site.lines if line.kind == kind] for kind in LINES}
        self.lines = {kind: shapely.MultiLineString(found) for kind, found in paths.items() if found}
        points = shapely.points(self.centres)
        self.to_line = {
            kind: np.diff(shapely.get_coordinates(shapely.shortest_line(points, line)).reshape(-1, 2, 2), axis=1)[:, 0]
            for kind, line in self.lines.items()
        }
        """From each region to the nearest point of each kind of line."""
        shapely.prepare(list(self.lines.values()))

    def _salience(self) -> Array:
        """How readily a person would pick each region out: what is large, rare or brightly coloured."""
        regions = self.site.regions
        looks = [(region.kind, region.colours[:1] if region.kind in _COLOURED else ()) for region in regions]
        counts = Counter(looks)
        whole = [not region.cut and region.kind not in IGNORED for region in regions]
        centred = shapely.dwithin([region.outline for region in regions], shapely.points(self.centres), 1.0)
        visible = self.areas > np.where(np.isin(self.kinds, ["vehicle", "boat", "crosswalk"]), 6, 25)
        rarity = np.array([counts[look] for look in looks]) ** -0.45
        return np.clip(self.areas, 50, 900) ** 0.8 * rarity * whole * centred * visible * (self.aspects < 9)

    def describe(self, index: int, dice: Dice, detail: float = 1.0) -> Description:
        """`detail` scales the chance of each adjective."""
        region = self.site.regions[index]
        if region.phrase and dice.chance(0.4 * detail**2):
            sizes = [size for size, pattern in _SIZE_PATTERNS.items() if pattern.search(region.phrase)]
            coloured = bool(region.colours and _COLOUR_PATTERN.search(region.phrase))
            return Description(region.phrase, self._fits(index, sizes, coloured))
        sizes = [size for size in self._sizes(index) if dice.chance((0.15 if size == "rectangular" else 0.65) * detail)]
        coloured = bool(region.colours) and dice.chance(0.93 if region.kind in _COLOURED else 0.35 * detail)
        coloured &= region.kind not in ("crosswalk", "bridge")
        traits = [trait for trait in self.traits[index] if dice.chance(0.5 * detail)]
        adjectives = [dice.say(lexicon.SIZE_WORDS[size]) for size in sizes]
        adjectives += [dice.say(lexicon.TRAIT_WORDS[trait]) for trait in traits if trait in lexicon.TRAIT_WORDS][:2]
        tail = "".join([dice.say(lexicon.TRAIT_TAILS[trait]) for trait in traits if trait in lexicon.TRAIT_TAILS][:1])
        noun, colour = self._noun(index, dice), colour_words(region.colours, dice) if coloured else ""
        pattern = "{0} {1} {2}|{0} {1} {2}|{0} {1} {2}|{1} {0} {2}"
        if region.kind == "building" and colour and "roof" not in noun:
            pattern = "{0} {1} {2}|{0} {1}(-roofed| roofed| roof|-topped) {2}|{0} {2} with (the|a) {1} (roof|top)"
        words = dice.say(pattern).format(" ".join(adjectives), colour, noun)
        return Description(" ".join(f"{words} {tail}".split()), self._fits(index, sizes, coloured))

    def _noun(self, index: int, dice: Dice) -> str:
        region = self.site.regions[index]
        name = next((trait for trait in lexicon.NOUN_TRAITS if trait in self.traits[index]), region.kind)
        if region.kind == "building":
            area = self.areas[index]
            name = "small building" if area < 55 else "big building" if area > 300 else "building"
        elif region.kind == "junction" and region.arms in (3, 4):
            name = f"{region.arms} arms"
        elif name == "single" and region.kind != "trees":
            name = region.kind
        return dice.say(lexicon.NOUNS[name])

    def _sizes(self, index: int) -> list[str]:
        kind, aspect = self.kinds[index], self.aspects[index]
        if kind in _UNSIZED:
            return []
        ratio = self.areas[index] / self._typical_area[kind]
        size = ["big"] if ratio > 2.3 else ["small"] if ratio < 0.65 else []
        if self.areas[index] < 0.8 * self.boxes[index, 2] * self.boxes[index, 3]:
            return size + ["long"] * bool(aspect > 3)
        return [*size, "long" if aspect > 2.3 else "square" if aspect < 1.2 else "rectangular"]

    def _fits(self, index: int, sizes: list[str], coloured: bool) -> Array:
        region, has = self.site.regions[index], self.has
        fits = self.of_family[region.kind].copy()
        if coloured:
            main = region.colours[0]
            pale, dim = has["white"] | (has["grey"] & has["light"]), has["black"] | (has["grey"] & has["dark"])
            fits &= has[main] | (pale & pale[index]) | (dim & dim[index])
        tests = {
            "big": self.areas > 0.5 * self.areas[index],
            "small": self.areas < 2.2 * self.areas[index],
            "long": self.aspects > 1.7,
            "square": self.aspects < 1.6,
        }
        for size in sizes:
            fits &= tests.get(size, True)
        fits[index] = True
        return fits


def colour_words(colours: tuple[str, ...], dice: Dice) -> str:
    main, *others = (name for name in colours if name in COLOURS)
    shade = colours[-1] if colours[-1] in SHADES else None
    words = dice.say(lexicon.COLOUR_WORDS[main])
    if shade and dice.chance(0.75):
        words = dice.say(lexicon.SHADED_WORDS.get((shade, main), f"({lexicon.SHADE_WORDS[shade]}) {main}"))
    if others and dice.chance(0.7):
        return dice.say(f"{words} and {others[0]}|{main}-and-{others[0]}|{others[0]} and {words}|{main}/{others[0]}")
    return words
