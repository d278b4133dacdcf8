"""What FELA as published is given at each view of an ANDH flight, in training and in evaluation."""

from pathlib import Path

import cv2
import numpy as np

from talkdown.arrays import Array, Image
from talkdown.camera import Frame, Intrinsics
from talkdown.frames import Pose
from talkdown.inference.bundle import Bundle
from talkdown.navigation.regression import andh_row
from talkdown.perception.detector import Detector
from talkdown.perception.grid import view_class_map
from talkdown_sim.andh import views
from talkdown_sim.andh.maps import VIEW_PX, warp
from talkdown_sim.andh.motion import Flight
from talkdown_training.avdn import Episode

_TILE_M, _TILE_PX = 180.0, 448
_SURVEY_TILE_PX = 180
_OVERSAMPLING = 2
"""A smaller view than the benchmark's is rendered this much finer, and averaged."""


def frame_of(image: Image, pose: Pose, stamp_s: float = 0.0) -> Frame:
    """A view, as the camera would see it from a height of half its side."""
    return Frame(image, Intrinsics.from_field_of_view(len(image), len(image), 90.0), pose, stamp_s)


def pose_row(flight: Flight) -> Array:
    return andh_row(flight.position_en, views.side_m(flight.view) / 2, flight.heading_deg, flight.headings_deg[0])


class Eyes:
    """Runs the detector on each view."""

    def __init__(self, maps: Path, detector: Bundle, view_px: int) -> None:
        self._maps, self._detector, self._view_px = maps, Detector(detector), view_px
        self.vocabulary = detector.manifest.vocabulary

    def look(self, episode: Episode, view: Array) -> tuple[Array, Array]:
        """The (3, view_px, view_px) pixels and the (view_px, view_px) class map."""
        image = episode.open_map(self._maps).render(view, min(VIEW_PX, _OVERSAMPLING * self._view_px))
        pixels = cv2.resize(image, (self._view_px, self._view_px), interpolation=cv2.INTER_AREA)
        return pixels.transpose(2, 0, 1).astype(np.float32), self._class_map(episode, view).astype(np.int64)

    def _class_map(self, episode: Episode, view: Array) -> Array:
        return self._detect(episode, view, VIEW_PX, self._view_px)

    def _detect(self, episode: Episode, view: Array, image_px: int, map_px: int) -> Array:
        frame = frame_of(episode.open_map(self._maps).render(view, image_px), Pose(0, 0, views.side_m(view) / 2, 0))
        return view_class_map(self._detector.detect(frame), self.vocabulary, map_px)


class SurveyingEyes(Eyes):
    """Runs the detector once over each map, in tiles, and cuts each view's classes from that."""

    def __init__(self, maps: Path, detector: Bundle, view_px: int) -> None:
        super().__init__(maps, detector, view_px)
        self._surveys: dict[str, Array] = {}

    def _class_map(self, episode: Episode, view: Array) -> Array:
        north_west = np.array([episode.gps_top_right[0], episode.gps_botm_left[1]])
        if episode.map_name not in self._surveys:
            self._surveys[episode.map_name] = self._survey(episode, north_west)
        corners_px = views.offset_en(north_west, view) * [1, -1] * _SURVEY_TILE_PX / _TILE_M - 0.5
        return warp(self._surveys[episode.map_name], corners_px, self._view_px, cv2.INTER_NEAREST)

    def _survey(self, episode: Episode, north_west: Array) -> Array:
        def tile(east_m: float, south_m: float) -> Array:
            centre = north_west + views.degrees([east_m + _TILE_M / 2, -south_m - _TILE_M / 2])
            return self._detect(episode, views.square(centre, _TILE_M), _TILE_PX, _SURVEY_TILE_PX)

        easts, souths = (
            np.arange(0, m, _TILE_M) for m in views.offset_en(episode.gps_botm_left, episode.gps_top_right)
        )
        return np.block([[tile(east_m, south_m) for east_m in easts] for south_m in souths])
