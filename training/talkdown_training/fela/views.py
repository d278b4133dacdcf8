"""Frames of each site, detected once, so that training flights cost no pixels."""

from dataclasses import dataclass, fields
from pathlib import Path

import cv2
import numpy as np
import shapely
from safetensors.numpy import load_file, save
from tqdm import tqdm

from talkdown.arrays import Array
from talkdown.camera import Frame, en_from_pixel
from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle, Manifest
from talkdown.limits import MAX_HEIGHT_M
from talkdown.outputs import cached
from talkdown.perception.detector import Detector
from talkdown.perception.grid import class_map
from talkdown.perception.observations import Detections
from talkdown_sim.camera import DEFAULT_INTRINSICS
from talkdown_training.blanks import blank_detections
from talkdown_training.light import Light
from talkdown_training.missions.brief import Start
from talkdown_training.sites import GSD_M, Site

_HIGH_VIEWS_PER_KM2 = {True: 90, False: 300}
"""By whether the site is generated. A third as many again are taken lower down."""
_ARRAYS = [field.name for field in fields(Detections) if field.name not in ("pose", "stamp_s", "span_m", "labels")]
_ON_COURSE_M = 75.0


@dataclass(frozen=True)
class View:
    start: Start
    detections: Detections
    class_map: Array


class Views:
    def __init__(self, site: Site, views: list[View], manifest: Manifest) -> None:
        self.site, self.all, self._manifest = site, views, manifest
        self._positions = np.array([view.start.position_en for view in views])
        self.captioned = [region for region in site.regions if region.phrase]
        self.captioned_en = shapely.get_coordinates(shapely.centroid([region.outline for region in self.captioned]))
        self._heights = np.array([view.start.height_m for view in views])

    def nearest(self, position_en: Array, height_m: float, used: list[View] | None = None) -> View:
        """The view most like the one asked for; off the imagery, an empty one."""
        distances = np.hypot(*(self._positions - position_en).T) + np.abs(self._heights - height_m)
        for index in np.argsort(distances)[:4]:
            if distances[index] < _ON_COURSE_M and not any(self.all[index] is view for view in used or []):
                return self.all[index]
        return self.blank(Start(position_en, 0, height_m))

    def blank(self, start: Start) -> View:
        detections = blank_detections(self._manifest, _pose(self.site, start), start.height_m)
        return View(start, detections, np.zeros_like(self.all[0].class_map))


def views_of(site: Site, bundle: Bundle, wanted: list[Start], folder: Path) -> Views:
    """Views at the `wanted` starts and all over the site. `folder` keeps them until the detector changes."""
    path = folder / f"{site.path.stem}-{bundle.manifest.sha256['detector.onnx'][:12]}-{len(wanted)}.safetensors"
    stored = load_file(cached(path, lambda draft: draft.write_bytes(save(_detect(site, Detector(bundle), wanted)))))
    views = []
    for index, (east, north, heading_deg, height_m, span_m) in enumerate(stored["starts"]):
        start = Start(np.array([east, north]), heading_deg, height_m)
        arrays = {name: stored[f"{index}.{name}"] for name in _ARRAYS}
        detections = Detections(_pose(site, start), 0, span_m=span_m, labels=(), **arrays)
        views.append(View(start, detections, class_map(detections, bundle.manifest.vocabulary)))
    return Views(site, views, bundle.manifest)


def _scattered(site: Site, rng: np.random.Generator) -> list[Start]:
    """Evenly, on a jittered lattice."""
    starts = []
    extent = np.array(site.image.shape[1::-1]) * GSD_M
    for density, lowest_m in ((1, MAX_HEIGHT_M), (1 / 3, 40.0)):
        spacing = 1000 / np.sqrt(density * _HIGH_VIEWS_PER_KM2[site.generated])
        lattice = np.stack(np.meshgrid(*(np.arange(spacing / 2, side, spacing) for side in extent)), -1).reshape(-1, 2)
        points = site.en_from_pixel[:2, 2] + (lattice + rng.uniform(-0.3, 0.3, lattice.shape) * spacing) * [1, -1]
        starts += [
            Start(en, rng.uniform(0, 360), rng.uniform(lowest_m, MAX_HEIGHT_M)) for en in points[site.shows(points)]
        ]
    return starts


def _detect(site: Site, detector: Detector, wanted: list[Start]) -> dict[str, Array]:
    rng = np.random.default_rng(len(site.regions))
    starts = wanted + _scattered(site, rng)
    stored: dict[str, Array] = {}
    rows = []
    for index, start in enumerate(tqdm(starts, f"views of {site.path.stem}", disable=None)):
        pose = _pose(site, start)
        shift = np.eye(3)
        shift[:2, 2] = start.position_en
        matrix = np.linalg.inv(site.en_from_pixel) @ shift @ en_from_pixel(DEFAULT_INTRINSICS, pose)
        size = (DEFAULT_INTRINSICS.width, DEFAULT_INTRINSICS.height)
        image = cv2.warpAffine(
            site.image, matrix[:2] / matrix[2, 2], size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        detections = detector.detect(
            Frame(Light.random(rng, 0.8).apply(np.asarray(image, np.uint8)), DEFAULT_INTRINSICS, pose, 0)
        )
        stored |= {f"{index}.{name}": np.ascontiguousarray(getattr(detections, name)) for name in _ARRAYS}
        rows.append([*start.position_en, start.heading_deg, start.height_m, detections.span_m])
    return stored | {"starts": np.array(rows)}


def _pose(site: Site, start: Start) -> Pose:
    lat, lon = site.frame.to_lat_lon(start.position_en)
    return Pose(lat, lon, start.height_m, start.heading_deg)
