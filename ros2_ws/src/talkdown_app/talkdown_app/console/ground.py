"""The map's backdrop, from the flight's own orthophoto and streets: no tile comes from a network."""

import cv2
import numpy as np

from talkdown.capture.pixels import encode_jpeg
from talkdown.frames import LocalFrame
from talkdown.streets.graph import StreetGraph
from talkdown_sim.scene import Scene

SIDE_M = 1200.0
"""Of the square round home. `page/map.js` has it too."""
_SIDE_PX = 2000
_STREET_RGB, _STREET_PX = (150, 160, 175), 5


class Ground:
    def __init__(self, scene: Scene | None, streets: StreetGraph | None) -> None:
        self._scene, self._streets = scene, streets
        self._drawn: tuple[LocalFrame | None, bytes] = None, b""

    def picture(self, home: LocalFrame) -> bytes | None:
        """North up, and black where nothing is known."""
        if not (self._scene or self._streets):
            return None
        if home != self._drawn[0]:
            self._drawn = home, self._draw(home)
        return self._drawn[1]

    def _draw(self, home: LocalFrame) -> bytes:
        step_m = SIDE_M / _SIDE_PX
        edge_m = (SIDE_M - step_m) / 2
        if self._scene:
            en_from_pixel = np.array([[step_m, 0, -edge_m], [0, -step_m, edge_m], [0, 0, 1]])
            image = self._scene.render(home, en_from_pixel, _SIDE_PX, _SIDE_PX)
        else:
            image = np.zeros((_SIDE_PX, _SIDE_PX, 3), np.uint8)
        if streets := self._streets:
            links_en = home.to_en(*streets.lat_lon.T)[streets.link_ends]
            near_en = links_en[np.abs(links_en).max(axis=2).min(axis=1) < SIDE_M]
            lines = np.rint((near_en * [1, -1] + edge_m) / step_m).astype(np.int32)
            cv2.polylines(image, list(lines), False, _STREET_RGB, _STREET_PX, cv2.LINE_AA)
        return encode_jpeg(image)
