"""What every side is shown and told."""

from dataclasses import replace

from talkdown.camera import Frame
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.scene import Scene
from talkdown_sim.town import DEFAULT_START

INSTRUCTION = "the red roof next to the pool, to the west"


def town_frame(town: Scene, index: int) -> Frame:
    """The built-in town, from another heading and height in each round."""
    pose = replace(DEFAULT_START, heading_deg=37 * index % 360, height_m=60 + 23 * index % 61)
    return SimulatedCamera(town).capture(pose, 0)
