"""Marked sentences as the dialog encoder's inputs and targets."""

from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer
from torch import Tensor

from talkdown.arrays import Array
from talkdown.navigation.reading import Cue, Reading, read
from talkdown_models.fela.dialog import Role, Use
from talkdown_training.missions.brief import parse, plain

UNKNOWN = -100


@dataclass
class Utterance:
    reading: Reading
    roles: Array
    uses: Array
    regions: list[int | None]
    """The site's region that each reference names."""
    states: Tensor | None = None
    """The frozen language model's output, once it has run."""


def utterance(marked: str, heading_deg: float, tokenizer: Tokenizer) -> Utterance:
    reading = read(plain(marked), heading_deg, tokenizer)
    words, regions = parse(marked)
    roles, uses = np.full((2, len(reading.token_ids)), UNKNOWN)
    if len(words) == len(reading.text.split()) and any(word.in_goal or word.reference is not None for word in words):
        cued = reading.cues[:, Cue.DIRECTION_END] + reading.cues[:, Cue.DISTANCE_END] > 0
        previous = None
        for token, (start, end) in enumerate(reading.spans.tolist()):
            word = words[reading.text.count(" ", 0, start)]
            if end == 0 or (not reading.text[start].isalnum() and not reading.text[end : end + 1].isalnum()):
                roles[token] = Role.NOTHING
            elif word.reference is not None:
                roles[token] = Role.REFERENCE if word.reference == previous else Role.REFERENCE_START
                previous = word.reference
            else:
                roles[token] = Role.GOAL if word.in_goal else Role.NOTHING
            if cued[token] and word.use:
                uses[token] = Use[word.use.upper()]
    return Utterance(reading, roles, uses, regions)
