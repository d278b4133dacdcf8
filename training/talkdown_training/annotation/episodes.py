"""Annotating AVDN episodes: each entity of a round, paired with a landmark that its flight saw."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from talkdown.arrays import Array
from talkdown.errors import InputError
from talkdown_training.annotation import naming
from talkdown_training.annotation.captions import with_captions
from talkdown_training.annotation.entities import Entity, find_entities
from talkdown_training.annotation.grounds import TILE_M, MapGround, square
from talkdown_training.annotation.landmarks import Edit, Landmark
from talkdown_training.annotation.matching import Candidates
from talkdown_training.annotation.models import Models
from talkdown_training.annotation.pairs import Pair, pairs_document, pairs_path
from talkdown_training.annotation.progress import progress
from talkdown_training.annotation.proposals import distinct, propose_in_tile
from talkdown_training.annotation.subject import Draft, Subject
from talkdown_training.avdn import Episode, check_maps, read_episodes

_PSEUDO_PAIRS = 2
"""Further landmarks of each episode that get only a caption."""
_REACH_SIDES = 0.25
"""People name what the flight passes over: the odds fall by 40% this far from its path, in sides of the view."""


class Episodes(Subject):
    def __init__(self, path: Path, maps: Path, folder: Path | None = None, limit: int | None = None) -> None:
        output = folder / path.name if folder else pairs_path(path)
        super().__init__(path, output, output)
        episodes = read_episodes(path)
        self._episodes = {episode.id: episode for episode in episodes}
        if len(self._episodes) < len(episodes):
            raise InputError(f"{path} has two records with the same map_name and route_index")
        self._wanted, self._maps = sorted(episodes[:limit], key=lambda episode: episode.map_name), maps
        check_maps(self._wanted, maps)

    def ground(self, episode: str) -> MapGround:
        return MapGround(self._episodes[episode], self._maps)

    def dialog(self, episode: str) -> str:
        return self._episodes[episode].instructions.strip()

    def holds(self, episode: str) -> bool:
        return episode in self._episodes

    def find(self, models: Models, edits: dict[str, Edit], captions: int | None) -> Draft:
        rounds = progress(self._wanted, "entities", "round")
        entities = {episode.id: find_entities(episode.instructions, models) for episode in rounds}
        models.unload("language_model")
        landmarks: list[Landmark] = []
        with progress(None, "landmarks", "round", total=len(self._wanted)) as bar:
            for _, group in itertools.groupby(self._wanted, lambda episode: episode.map_name):
                episodes = list(group)
                candidates = self._candidates(episodes, models)
                for episode in episodes:
                    landmarks += self._pairs(episode, entities[episode.id], candidates, models) if candidates else []
                    bar.update()
        models.unload("segmenter", "matcher")
        chosen = {landmark.id for landmark in sorted(landmarks, key=lambda landmark: not landmark.entity)[:captions]}
        landmarks = [
            each for each in with_captions(landmarks, chosen, self.ground, models) if each.entity or each.caption
        ]
        return Draft(landmarks=landmarks, episodes=[episode.id for episode in self._wanted])

    def _candidates(self, episodes: Sequence[Episode], models: Models) -> Candidates | None:
        """Flights over one map overlap, so its tiles are segmented once for all of them."""
        ground = self.ground(episodes[0].id)
        seen = shapely.union_all([_swept(ground.to_en(episode.gt_path_corners)) for episode in episodes])
        tiles = [centre for centre in ground.tiles() if square(centre, TILE_M).intersects(seen)]
        tiles = progress(tiles, "proposals", "tile", leave=False)
        proposals = distinct([proposal for centre in tiles for proposal in propose_in_tile(ground, centre, models)[0]])
        proposals = [proposal for proposal in proposals if seen.contains(proposal.outline.centroid)]
        self.keep_spares(models.cache, ground, [proposal.box for proposal in proposals])
        if not proposals:
            return None
        vectors = models.embed_crops(ground, [proposal.outline for proposal in proposals])
        return Candidates(
            proposals, vectors, naming.likelihoods(proposals, vectors, naming.matcher_logits(vectors, models), {})
        )

    def _pairs(
        self, episode: Episode, entities: list[Entity], candidates: Candidates, models: Models
    ) -> Iterator[Landmark]:
        ground = self.ground(episode.id)
        views_en = ground.to_en(episode.gt_path_corners)
        nearness = {
            asked: _nearness(candidates.centres, views_en[:1] if asked else views_en) for asked in (True, False)
        }
        spare = candidates.prominence * nearness[False]
        for entity in entities:
            if match := candidates.match(entity.words, nearness[entity.asked], models):
                index, score = match
                spare[index] = 0
                box = candidates.proposals[index].box
                yield Landmark.found(ground, box, episode=episode.id, entity=entity.words, score=round(score, 3))
        for index in np.argsort(-spare)[: min(_PSEUDO_PAIRS, np.count_nonzero(spare))]:
            yield Landmark.found(ground, candidates.proposals[index].box, episode=episode.id)

    def _covers(self, document: dict[str, Any]) -> bool:
        return {episode.id for episode in self._wanted}.issuperset(document.get("episodes", ()))

    def _document(self, draft: Draft, landmarks: list[Landmark]) -> dict[str, Any]:
        episodes: dict[str, list[Pair]] = {episode: [] for episode in draft.episodes}
        for landmark in landmarks:
            fields = landmark.model_dump(include={"entity", "caption", "score", "reviewed"})
            episodes.setdefault(landmark.episode, []).append(
                Pair.model_validate({"corners": landmark.outline, **fields})
            )
        return pairs_document(episodes)


def _swept(views_en: Array) -> shapely.Geometry:
    """The ground that a camera sees as it goes from each view to the next."""
    legs = np.concatenate([views_en, np.vstack([views_en[1:], views_en[-1:]])], axis=1)
    return shapely.union_all(shapely.convex_hull(shapely.multipoints(legs)))


def _nearness(centres: Array, views_en: Array) -> Array:
    """0 for what the flight never saw."""
    path = shapely.LineString(np.repeat(views_en.mean(axis=1), 2, axis=0))
    reach_m = _REACH_SIDES * np.linalg.norm(views_en[:, 0] - views_en[:, 1], axis=1).mean()
    return np.exp(-0.5 * (shapely.distance(path, centres) / reach_m) ** 2) * shapely.contains(_swept(views_en), centres)
