"""One decision of each of many flights, as a batch, and what the network should have said."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from talkdown.arrays import Array
from talkdown.navigation.places import FIRST_LANDMARK, IMPOSSIBLE
from talkdown.navigation.reading import Cue
from talkdown.perception.vocabulary import FEATURES
from talkdown_models.fela.dialog import LanguageModel, Query
from talkdown_models.fela.episodic import Episode
from talkdown_models.fela.model import Fela
from talkdown_training.fela.batches import padded, padded_tokens
from talkdown_training.fela.flights import Flight, ScoredFlight
from talkdown_training.fela.utterances import UNKNOWN

_MAX_LANDMARKS = 480
"""Padding to the fullest memory would double a step's cost, so the faintest landmarks sit out."""


def encode(language: LanguageModel, fela: Fela, flights: Sequence[Flight]) -> tuple[Query, Episode, dict[str, Tensor]]:
    """The words and the views of each flight, and the losses of the words' tags."""
    device = next(fela.parameters()).device
    said = [flight.utterance for flight in flights]
    fresh = sorted((each for each in said if each.states is None), key=lambda each: len(each.roles))
    # In two halves by length, to spend less on padding.
    for group in filter(None, (fresh[: len(fresh) // 2], fresh[len(fresh) // 2 :])):
        states = language(padded([each.reading.token_ids for each in group], device)).float()
        for each, row in zip(group, states, strict=True):
            each.states = row[: len(each.roles)]
    _, present = padded_tokens([each.reading.token_ids for each in said], device)
    query, roles, uses = fela.dialog(
        pad_sequence([each.states for each in said if each.states is not None], True),
        padded([each.reading.cues for each in said], device),
        present,
        torch.tensor([float(flight.answered) for flight in flights], device=device),
    )

    views = [view for flight in flights for view in flight.taken]
    images = torch.from_numpy(np.stack([view.detections.image_features for view in views])).to(device)
    maps = torch.from_numpy(np.stack([view.class_map for view in views])).long().to(device)
    grids = fela.grid(functional.dropout(images, 0.3, fela.training), maps)
    counts = [len(flight.taken) for flight in flights]
    summaries = pad_sequence(list(grids.mean(1).split(counts)), True, padding_side="left")
    poses = padded([flight.poses for flight in flights], device, side="left")

    def tag_loss(logits: Tensor, tags: list[Array]) -> Tensor:
        wanted = padded(tags, device, UNKNOWN).flatten()
        total = functional.cross_entropy(logits.flatten(0, 1), wanted, reduction="sum")
        return total / (wanted >= 0).sum().clamp(min=1)

    losses = {
        "roles": 3 * tag_loss(roles, [each.roles for each in said]),
        "uses": tag_loss(uses, [each.uses for each in said]),
    }
    return query, Episode(present, grids[np.cumsum(counts) - 1], summaries, poses), losses


def encode_phrases(language: LanguageModel, fela: Fela, token_ids: Tensor, present: Tensor) -> Tensor:
    """(k, tokens, D), for words that stand alone, with no direction or distance."""
    cues = present.new_zeros(*present.shape, len(Cue))
    return fela.dialog(language(token_ids).float(), cues, present, present.new_zeros(len(present)))[0].words


def scoring_losses(
    fela: Fela, query: Query, episode: Episode, flights: Sequence[ScoredFlight]
) -> tuple[dict[str, Tensor], list[Array]]:
    """Also returns each flight's logits."""
    device = query.words.device
    kept = [_kept(flight) for flight in flights]
    choices = [np.concatenate([np.arange(FIRST_LANDMARK), FIRST_LANDMARK + indices]) for indices in kept]
    rows = list(zip(flights, kept, choices, strict=True))
    scores = fela.navigator(
        query,
        episode,
        padded([flight.places.landmarks[landmarks] for flight, landmarks, _ in rows], device),
        padded([flight.places.boxes[places[1:] - 1] for flight, _, places in rows], device, 1),
        padded([flight.places.surroundings[places[1:] - 1] for flight, _, places in rows], device),
        padded([flight.prior[places] for flight, _, places in rows], device, IMPOSSIBLE),
    )
    right = padded([flight.right_places()[places] for flight, _, places in rows], device)
    references = padded([flight.right_references().T[landmarks] for flight, landmarks, _ in rows], device)
    losses = {
        "goal": _missed(scores.logits, right),
        "first pass": 0.3 * _missed(scores.first_pass, right),
        "references": 0.3 * _missed(scores.references, references.transpose(1, 2)),
    }
    outputs = []
    for (flight, _, places), row in zip(rows, scores.logits.detach().cpu().numpy(), strict=True):
        outputs.append(np.full_like(flight.prior, IMPOSSIBLE))
        outputs[-1][places] = row[: len(places)]
    return losses, outputs


def _kept(flight: ScoredFlight) -> Array:
    landmarks = flight.places.landmarks
    score, log_length = landmarks[:, len(FEATURES)], landmarks[:, len(FEATURES) + 1]
    return np.argsort(-score - 0.1 * log_length * (score > 0))[:_MAX_LANDMARKS]


def _missed(logits: Tensor, right: Tensor) -> Tensor:
    """The negative logarithm of the likelihood given to right places, over the rows that have any."""
    known = right.amax(-1) > 0
    weighted = logits.log_softmax(-1) + torch.where(right > 0, right.clamp(min=1e-9).log(), IMPOSSIBLE)
    # Some goals are outlined wrongly; past this loss a row is taken for one of those, and pulls less.
    surprise = -weighted.logsumexp(-1)
    softened = torch.where(surprise < 7, surprise, 7 + (surprise - 6).clamp(min=1).log())
    return (softened * known).sum() / known.sum().clamp(min=1)
