"""What the navigator calls the things that it sees, and how it asks about them."""

from collections import Counter

import numpy as np

from talkdown.arrays import Array
from talkdown.dialog.replies import compass_name, offset_words
from talkdown.frames import bearing_deg
from talkdown.inference.bundle import Vocabulary
from talkdown.perception.boxes import areas
from talkdown.perception.observations import Detections
from talkdown.perception.vocabulary import COLOURS

_NOUNS = {
    "building": "roof", "grass": "patch of grass", "trees": "patch of trees", "bare-ground": "patch of bare ground",
    "parking-lot": "car park", "water": "pond", "solar-panels": "solar array", "bend": "bend in the road",
    "crosswalk": "pedestrian crossing",
}  # fmt: skip
_COLOURED = ("building", "vehicle", "boat")
_SURE = 0.45
_DESCRIBED = 4


def name(box: Array, features: Array, vocabulary: Vocabulary) -> str:
    """As said after "the": "long blue roof"."""
    kind = vocabulary.classes[int(vocabulary.likeliest_class(features))]
    likelihood = dict(zip(vocabulary.features, features.tolist(), strict=True))
    words = []
    if kind == "building":
        area = box[2] * box[3]
        words += ["long"] if box[2] > 2.4 * box[3] else ["large"] if area > 400 else ["small"] if area < 50 else []
    colour = max(COLOURS, key=lambda colour: likelihood.get(colour, 0))
    if kind in _COLOURED and likelihood.get(colour, 0) > _SURE:
        shades = () if colour in ("white", "black") else ("light", "dark")
        words += [*(shade for shade in shades if likelihood.get(shade, 0) > 0.6), colour]
    return " ".join([*words, _NOUNS.get(kind, kind.replace("-", " "))])


def options(boxes: Array, names: list[str], position_en: Array) -> list[str]:
    """One or two landmarks, each in words that tell it from the other."""
    offsets = boxes[:, :2] - position_en
    if len(set(names)) < len(names):
        ratio, ranges = np.divide(*areas(boxes)), np.hypot(*offsets.T)
        if not 1 / 1.4 < ratio < 1.4:
            pair, swapped = ("larger", "smaller"), ratio < 1
        elif abs(ranges[0] - ranges[1]) > 15:
            pair, swapped = ("nearer", "farther"), ranges[0] > ranges[1]
        else:
            side = round(float(bearing_deg(offsets[0] - offsets[1])) / 90) * 90
            pair, swapped = (f"{compass_name(side)}ern", f"{compass_name(side + 180)}ern"), False
        names = [f"{adjective} one" for adjective in (pair[::-1] if swapped else pair)]
    return [f"the {words} {whereabouts(offset)}" for words, offset in zip(names, offsets, strict=True)]


def question(offered: list[str]) -> str:
    return f"Do you mean {', or '.join(offered)}?"


def not_found(*, another: bool, out_of_moves: bool, fenced_in: bool) -> str:
    finding = f"I found nothing {'else ' * another}that fits"
    if out_of_moves:
        return f"{finding} before my moves ran out, and am holding here."
    if fenced_in:
        return f"{finding} within my limits, and may not look beyond them. I am holding here."
    return f"{finding}, and am holding here."


def whereabouts(offset_en: Array) -> str:
    return "right below" if np.hypot(*offset_en) < 5 else offset_words(offset_en)


def describe(detections: Detections, vocabulary: Vocabulary) -> str:
    """The few things in view that stand out most."""
    sure = np.flatnonzero(detections.scores > _SURE)
    names = {index: name(detections.boxes[index], detections.features[index], vocabulary) for index in sure}
    lines = [kind for kind, raster in zip(vocabulary.lines, detections.lines, strict=True) if (raster > 160).sum() > 60]
    if not names and not lines:
        return "I see nothing that I recognise."
    looks = {index: tuple(words.split()[-2:]) for index, words in names.items()}
    counts, sizes = Counter(looks.values()), np.sqrt(areas(detections.boxes)).clip(0, 30)
    ranked = sorted(names, key=lambda index: -sizes[index] * detections.scores[index] / counts[looks[index]] ** 0.7)
    distinct = list({looks[index]: index for index in reversed(ranked)}.values())
    picked = sorted(distinct, key=ranked.index)[:_DESCRIBED]
    seen = [f"{_indefinite(names[index])} {whereabouts(detections.boxes[index, :2])}" for index in picked]
    seen += [f"a {kind}" for kind in lines if kind in ("highway", "railway", "river") or not names]
    return f"I see {', '.join(seen[:-1])}{' and ' * (len(seen) > 1)}{seen[-1].replace('dirt-', 'dirt ')}."


def _indefinite(words: str) -> str:
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
