"""Other cameras and other light."""

from dataclasses import dataclass

import cv2
import numpy as np

from talkdown.arrays import Image


@dataclass(frozen=True)
class Light:
    gains: tuple[float, float, float] = (1.0, 1.0, 1.0)
    """Of red, green and blue: exposure and colour cast."""
    gamma: float = 1.0
    saturation: float = 1.0
    haze: float = 0.0
    """The share of each pixel that is airlight."""
    blur_px: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator, strength: float = 1.0) -> "Light":
        red, green, blue = np.exp(strength * (rng.normal(0, 0.12) + rng.normal(0, 0.035, 3)))
        gamma, saturation = np.exp(strength * rng.normal(0, [0.12, 0.15]))
        haze = strength * rng.uniform(0, 0.25) * (rng.random() < 0.25)
        return cls((red, green, blue), gamma, saturation, haze, strength * rng.uniform(0.4, 1.1) * (rng.random() < 0.3))

    def apply(self, image: Image) -> Image:
        """Black pixels, which show no ground, stay black."""
        levels = (np.arange(256) / 255)[:, None] ** self.gamma * self.gains
        table = np.clip(255 * (levels * (1 - self.haze) + 0.8 * self.haze), 1, 255).astype(np.uint8)
        lit = cv2.transform(image, self.saturation * np.eye(3) + (1 - self.saturation) / 3)
        if self.blur_px:
            lit = cv2.GaussianBlur(lit, (0, 0), self.blur_px)
        ground = cv2.bitwise_not(cv2.inRange(image, np.zeros(3), np.zeros(3)))
        return np.asarray(cv2.copyTo(cv2.LUT(lit, table[None]), ground), np.uint8)
