"""Annotating a bare orthophoto. With no dialog to take entities from, they are the detector's classes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from talkdown.arrays import Array
from talkdown.coordinates import swap_hint
from talkdown.errors import InputError
from talkdown.perception.boxes import corners, rotated_nms
from talkdown.perception.detector import MAX_IOU
from talkdown.perception.vocabulary import CLASSES
from talkdown_sim.scene import Scene
from talkdown_training.annotation import naming
from talkdown_training.annotation.captions import with_captions
from talkdown_training.annotation.grounds import SceneGround
from talkdown_training.annotation.landmarks import Edit, Landmark
from talkdown_training.annotation.models import Models
from talkdown_training.annotation.progress import progress
from talkdown_training.annotation.prompts import NOTHING
from talkdown_training.annotation.proposals import Proposal, distinct, propose_in_tile
from talkdown_training.annotation.shapes import overlapping, share_within
from talkdown_training.annotation.sightings import Sightings
from talkdown_training.annotation.subject import Draft, Subject
from talkdown_training.annotation.words import short_name
from talkdown_training.labels import REGIONS_VERSION, regions_path

MAX_AREA_KM2 = 25
MAX_GSD_M = 2.0
DEFAULT_CAPTIONS = 100
_MIN_SCORE = 0.2
_NESTED_SHARE = 0.7
_JUDGED_IOU = 0.5
_SLACK_DEG = 1e-5


class Orthophoto(Subject):
    kinds = (*CLASSES, "unclear")

    def __init__(self, scene: Scene, lat_lon_corners: ArrayLike | None = None) -> None:
        super().__init__(scene.path, regions_path(scene.path), scene.path)
        self._scene, self._corners, self._ground = scene, lat_lon_corners, SceneGround(scene, lat_lon_corners)

    def ground(self, episode: str = "") -> SceneGround:
        return self._ground

    def find(self, models: Models, edits: dict[str, Edit], captions: int | None) -> Draft:
        ground = self._ground
        proposals, sightings = self.propose(models)
        if not proposals:
            raise InputError(f"nothing like a landmark was found in {self.source}; does the area have imagery?")
        vectors = models.embed_crops(ground, [proposal.outline for proposal in proposals])
        logits = naming.matcher_logits(vectors, models)
        models.unload("matcher")
        likelihoods = naming.likelihoods(proposals, vectors, logits, self._judged(proposals, edits))
        landmarks = [*self._named(proposals, likelihoods), *self._road_landmarks(sightings)]

        sure = [landmark for landmark in landmarks if landmark.is_sure and not landmark.cut]
        # By outline alone, so that a rerun after review has few new ones to describe.
        sure.sort(key=lambda landmark: (landmark.kind != "building", -landmark.outline_en(ground).area))
        chosen = {landmark.id for landmark in sure[: DEFAULT_CAPTIONS if captions is None else captions]}
        return Draft(landmarks=with_captions(landmarks, chosen, self.ground, models), area=self._bounds_deg())

    def _bounds_deg(self) -> tuple[float, float, float, float]:
        (south, west), (north, east) = self._ground.to_lat_lon(np.reshape(self._ground.area.bounds, (2, 2)))
        return west, south, east, north

    def _covers(self, document: dict[str, Any]) -> bool:
        earlier = shapely.box(*document["annotated_area"])
        return bool(shapely.box(*self._bounds_deg()).buffer(_SLACK_DEG).covers(earlier))

    def check_size(self) -> None:
        if not (area_km2 := self._ground.area.area / 1e6):
            lat, lon = np.mean(np.asarray(self._corners), axis=0).round(6).tolist()
            raise InputError(f"--area covers none of {self.source}{swap_hint(lat, lon, self._scene.contains)}")
        if area_km2 > MAX_AREA_KM2:
            raise InputError(f"{self.source} covers {area_km2:.0f} km²; choose up to {MAX_AREA_KM2} with --area")
        if self._ground.gsd_m > MAX_GSD_M:
            raise InputError(f"a pixel of {self.source} spans {self._ground.gsd_m:.1f} m; the most is {MAX_GSD_M:g}")

    def propose(self, models: Models) -> tuple[list[Proposal], Sightings]:
        tiles = progress(self._ground.tiles(), "proposals", "tile")
        proposals, sightings = zip(*(propose_in_tile(self._ground, centre, models) for centre in tiles), strict=True)
        models.unload("segmenter")
        joined = distinct([proposal for some in proposals for proposal in some])
        return joined, Sightings(*map(np.concatenate, zip(*sightings, strict=True)))

    def _judged(self, proposals: Sequence[Proposal], edits: dict[str, Edit]) -> dict[int, str]:
        verdicts = [
            (landmark.outline_en(self._ground), edit.after.kind if edit.after else NOTHING)
            for edit in edits.values()
            if (landmark := edit.after or edit.before)
        ]
        verdicts = [(outline, kind) for outline, kind in verdicts if kind in naming.KINDS]
        rows, columns, iou = overlapping([p.outline for p in proposals], [outline for outline, _ in verdicts])
        return {row: verdicts[column][1] for row, column in np.column_stack([rows, columns])[iou > _JUDGED_IOU]}

    def _named(self, proposals: Sequence[Proposal], likelihoods: Array) -> Iterator[Landmark]:
        kinds = np.array(naming.KINDS)[likelihoods.argmax(axis=1)]
        scores = likelihoods.max(axis=1) * [naming.distinctness(proposal) for proposal in proposals]
        kept = (kinds != NOTHING) & (scores > _MIN_SCORE)
        outlines = [proposal.outline for proposal in proposals]
        # Of a roof and its halves, or of a row of houses and its houses, only the surer stay.
        nested = np.column_stack(overlapping(outlines, outlines)[:2])
        for better, worse in sorted(nested, key=lambda pair: -scores[pair[0]]):
            if kept[better] and kinds[better] == kinds[worse] and scores[better] > scores[worse]:
                part, whole = sorted([outlines[better], outlines[worse]], key=shapely.area)
                kept[worse] &= share_within(part, whole) < _NESTED_SHARE
        for index in np.flatnonzero(kept).tolist():
            proposal = proposals[index]
            fields = {"kind": kinds[index], "colour": naming.colour_of(proposal), "score": round(scores[index], 3)}
            yield Landmark.found(self._ground, proposal.outline, cut=proposal.cut, **fields)

    def _road_landmarks(self, sightings: Sightings) -> Iterator[Landmark]:
        """A junction or a bend has no edge for SAM to find. Left unlabelled, training would teach that it is none."""
        kinds = np.array(CLASSES)[sightings.features[:, : len(CLASSES)].argmax(axis=1)]
        wanted = np.flatnonzero(~np.isin(kinds, naming.KINDS))
        for index in wanted[rotated_nms(sightings.boxes[wanted], sightings.scores[wanted], MAX_IOU / 2)]:
            outline, score = shapely.Polygon(corners(sightings.boxes[index])), round(float(sightings.scores[index]), 3)
            yield Landmark.found(self._ground, outline, kind=kinds[index], score=score)

    def _document(self, draft: Draft, landmarks: list[Landmark]) -> dict[str, Any]:
        header = {"type": "FeatureCollection", "talkdown_version": REGIONS_VERSION, "annotated_area": draft.area}
        return {**header, "features": [self._feature(landmark) for landmark in landmarks]}

    def _feature(self, landmark: Landmark) -> dict[str, Any]:
        box_en = shapely.get_coordinates(shapely.oriented_envelope(landmark.outline_en(self._ground)))[:4]
        properties = {
            **landmark.model_dump(include={"id", "colour", "caption", "score", "cut", "reviewed"}),
            "class": landmark.kind if landmark.is_sure else "unclear",
            "guess": landmark.kind,
            "phrase": short_name(landmark.caption, landmark.kind, landmark.colour),
            "box": self._ground.to_lat_lon(box_en)[:, ::-1].round(7).tolist(),
        }
        ring = [[lon, lat] for lat, lon in (*landmark.outline, landmark.outline[0])]
        return {"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}}


def link_scene(scene: Path, folder: Path) -> Path:
    """The scene as a link in another folder, with the files that go with it, since its labels must lie beside it."""
    suffix = scene.suffix.lower()
    endings = [f"{suffix}{extra}" for extra in ("", "w", ".ovr", ".msk", ".aux.xml")]
    endings += [f"{suffix[:2]}{suffix[-1:]}w", ".wld", ".prj", ".roads.geojson", ".held-out.geojson"]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in scene.parent.iterdir():
            if path.name.startswith(scene.stem) and path.name.removeprefix(scene.stem).lower() in endings:
                link = folder / path.name
                if not (link.exists() and link.samefile(path)):
                    link.symlink_to(path.absolute())
    except OSError as error:
        raise InputError(f"cannot link {scene} into {folder}: {error.strerror}") from error
    return folder / scene.name
