"""Simulated camera: the scene as seen from each pose that the autopilot reports."""

from contextlib import ExitStack

from talkdown_ros.process import main
from talkdown_ros.rendering import RenderingNode
from talkdown_sim.camera import SimulatedCamera
from talkdown_sim.start import open_scene


class SimCameraNode(RenderingNode):
    NAME = "sim_camera"

    def configure(self, resources: ExitStack) -> None:
        self.capture = SimulatedCamera(resources.enter_context(open_scene(self.settings.scene))).capture


if __name__ == "__main__":
    main(SimCameraNode)
