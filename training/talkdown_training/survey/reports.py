"""The files that a survey leaves for each image: DOTA text and a picture."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageDraw

from talkdown.outputs import replacing
from talkdown_training.survey.images import SurveyImage
from talkdown_training.survey.tiles import Landmark

_MAX_PICTURE_PX = 4096
_MIN_NAMED_PX = 60
_MIN_DRAWN_SCORE = 0.5
_HUE_STEP_DEG = 137
"""The golden angle, which keeps the commonest classes far apart."""


def output_names(images: Sequence[Path]) -> list[str]:
    """Each image's stem, or where stems clash its whole name, numbered if that clashes too."""
    stems = Counter(image.stem.casefold() for image in images)
    taken = {stem for stem, count in stems.items() if count == 1}
    names = []
    for image in images:
        name = image.stem
        if stems[name.casefold()] > 1:
            choices = itertools.chain([image.name], (f"{image.name}-{number}" for number in itertools.count(2)))
            name = next(choice for choice in choices if choice.casefold() not in taken)
            taken.add(name.casefold())
        names.append(name)
    return names


def write_dota(path: Path, landmarks: Sequence[Landmark]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as text:
        for corners, label, score in landmarks:
            print(*(f"{value:.1f}" for value in corners.flat), label, f"{score:.3f}", file=text)


def write_picture(path: Path, image: SurveyImage, landmarks: Sequence[Landmark], classes: Sequence[str]) -> None:
    step = max(image.size.max() / _MAX_PICTURE_PX, 1)
    width, height = np.ceil(image.size / step).astype(int).tolist()
    picture = PIL.Image.fromarray(image.read((0, 0), (step, step), width, height))
    pen = PIL.ImageDraw.Draw(picture)
    for corners, label, score in reversed([landmark for landmark in landmarks if landmark.score >= _MIN_DRAWN_SCORE]):
        outline, colour = corners / step, f"hsv({classes.index(label) * _HUE_STEP_DEG % 360},80%,100%)"
        pen.line([*outline.flat, *outline[0]], colour, width=2)
        if np.ptp(outline, axis=0).max() >= _MIN_NAMED_PX:
            centre = tuple(outline.mean(axis=0))
            pen.text(centre, f"{label} {score:.2f}", colour, anchor="mm", stroke_width=1, stroke_fill="black")
    with replacing(path) as draft:
        picture.save(draft, quality=90)
