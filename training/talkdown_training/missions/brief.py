"""A mission on a site, with its words marked by what they are for.

    fly <goal:north> to [the red roof] <from_next_reference:east> of {17:the pond}

Square brackets hold the goal's description, and braces that of another landmark, with its index among the site's
regions if that is known. Angle brackets hold a direction or a distance, with its `Use`.
"""

import re
from dataclasses import dataclass, field

import numpy as np
from shapely import Polygon

from talkdown.arrays import Array

_MARK = re.compile(r"\{(?:(\d+):)?|<([a-z_]+):|[\[\]}>]")


@dataclass(frozen=True)
class Start:
    position_en: Array
    heading_deg: float
    height_m: float


@dataclass(frozen=True)
class Brief:
    kind: str
    start: Start
    say: str
    answer: str
    goal: Polygon | None
    visited_en: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """Where earlier searches ended, from the start."""
    came_from_en: Array = field(default_factory=lambda: np.zeros(2))


@dataclass(frozen=True)
class Word:
    text: str
    in_goal: bool
    reference: int | None
    """Which of the sentence's references it describes, counted from 0."""
    use: str | None


def plain(marked: str) -> str:
    return " ".join(_MARK.sub("", marked).split())


def parse(marked: str) -> tuple[list[Word], list[int | None]]:
    """The words of `plain(marked)`, and each reference's region."""
    words: list[Word] = []
    regions: list[int | None] = []
    in_goal, in_reference, use = False, False, None
    for chunk in marked.split():
        marks = list(_MARK.finditer(chunk))
        for mark in marks:
            in_goal |= mark[0] == "["
            use = mark[2] or use
            if mark[0].startswith("{"):
                in_reference = True
                regions.append(int(mark[1]) if mark[1] else None)
        if text := _MARK.sub("", chunk):
            words.append(Word(text, in_goal and not in_reference, len(regions) - 1 if in_reference else None, use))
        closed = {mark[0] for mark in marks}
        in_goal &= "]" not in closed
        in_reference &= "}" not in closed
        use = None if ">" in closed else use
    return words, regions
