"""Named colours: the label, the tones that are painted, and the words that an operator would use."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

Rgb = tuple[float, float, float]

_TONES: dict[str, tuple[tuple[Rgb, ...], tuple[str, ...]]] = {
    "white": (((232, 233, 238), (222, 222, 216), (218, 224, 234)), ("white", "white", "bright white")),
    "light-grey": (((184, 186, 190), (178, 175, 168), (172, 180, 190)), ("light grey", "pale grey", "silver")),
    "grey": (((128, 130, 138), (138, 135, 130), (116, 122, 136)), ("grey", "grey", "slate grey")),
    "dark-grey": (((80, 83, 92), (86, 84, 84)), ("dark grey", "charcoal")),
    "black": (((40, 42, 48), (46, 44, 44)), ("black",)),
    "red": (((190, 76, 78), (176, 84, 76), (200, 62, 56), (168, 72, 80)), ("red",)),
    "dark-red": (((122, 50, 52), (130, 60, 62)), ("dark red", "maroon")),
    "pink": (((216, 152, 164), (206, 160, 164), (224, 140, 170)), ("pink",)),
    "orange": (((216, 128, 60), (200, 122, 70), (228, 138, 66)), ("orange",)),
    "yellow": (((218, 196, 84), (208, 190, 104), (228, 200, 60)), ("yellow",)),
    "beige": (((194, 180, 154), (180, 168, 148), (208, 196, 170)), ("beige", "cream", "tan")),
    "brown": (((126, 94, 72), (116, 90, 78), (138, 104, 76)), ("brown",)),
    "dark-brown": (((82, 62, 52),), ("dark brown",)),
    "green": (((76, 140, 92), (92, 134, 96), (66, 150, 96)), ("green",)),
    "light-green": (((146, 190, 152), (150, 178, 146)), ("light green", "pale green")),
    "dark-green": (((48, 88, 62),), ("dark green",)),
    "teal": (((62, 164, 160), (78, 148, 150), (84, 188, 180)), ("teal", "turquoise")),
    "blue": (((58, 122, 184), (78, 126, 168), (48, 96, 186)), ("blue",)),
    "light-blue": (((134, 180, 218), (146, 178, 204)), ("light blue", "pale blue", "sky blue")),
    "dark-blue": (((42, 62, 118), (50, 72, 112)), ("dark blue", "navy")),
    "purple": (((126, 88, 150), (134, 102, 146)), ("purple", "violet")),
}  # fmt: skip

ROOFS = {
    "white": 7, "light-grey": 10, "grey": 17, "dark-grey": 8, "black": 2.5, "red": 8, "dark-red": 2.5, "pink": 2.5,
    "orange": 3, "yellow": 2, "beige": 5, "brown": 5, "dark-brown": 1, "green": 3, "light-green": 1.2,
    "dark-green": 1, "teal": 2.5, "blue": 6, "light-blue": 2.5, "dark-blue": 1.5, "purple": 1.5,
}  # fmt: skip
SLABS = {"grey": 6, "light-grey": 6, "beige": 6, "white": 2, "dark-grey": 1, "pink": 0.5, "red": 0.5, "green": 0.3}
VEHICLES = {
    "white": 9, "light-grey": 4, "grey": 1.5, "black": 4, "red": 4, "blue": 3, "dark-blue": 1, "yellow": 1.5,
    "green": 1, "orange": 1,
}  # fmt: skip


@dataclass(frozen=True)
class Colour:
    label: str
    word: str
    rgb: Rgb


def pick(rng: Random, weights: Mapping[str, float]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def colour(rng: Random, label: str) -> Colour:
    tones, words = _TONES[label]
    tone = rng.choice(tones)
    grey = sum(tone) / 3
    return Colour(label, rng.choice(words), vary(rng, mix(tone, (grey, grey, grey), 0.3 * rng.random() ** 2), 0.06))


def any_colour(rng: Random, weights: Mapping[str, float]) -> Colour:
    return colour(rng, pick(rng, weights))


def vary(rng: Random, rgb: Rgb, amount: float = 0.1) -> Rgb:
    red, green, blue = shade(rgb, 1 + rng.uniform(-amount, amount))
    tint = min(amount, 0.12) * 30
    return red + rng.uniform(-tint, tint), green + rng.uniform(-tint, tint) / 2, blue + rng.uniform(-tint, tint)


def shade(rgb: Rgb, gain: float) -> Rgb:
    return rgb[0] * gain, rgb[1] * gain, rgb[2] * gain


def mix(rgb: Rgb, other: Rgb, share: float) -> Rgb:
    keep = 1 - share
    return rgb[0] * keep + other[0] * share, rgb[1] * keep + other[1] * share, rgb[2] * keep + other[2] * share


WHITE: Rgb = (232, 232, 228)
GLASS: Rgb = (38, 46, 56)
ASPHALT: Rgb = (114, 114, 116)
CONCRETE: Rgb = (166, 164, 158)
SOIL: Rgb = (160, 138, 108)
GRASS: Rgb = (88, 114, 54)
