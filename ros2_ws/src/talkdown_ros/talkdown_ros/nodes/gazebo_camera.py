"""Gazebo's camera, moved to where the built-in vehicle is."""

from contextlib import ExitStack
from pathlib import Path

from talkdown_interfaces import msg

from talkdown_ros.process import main
from talkdown_ros.rendering import RenderingNode
from talkdown_sim.gazebo.camera import GazeboCamera
from talkdown_sim.gazebo.world import World


class GazeboCameraNode(RenderingNode):
    NAME = "gazebo_camera"

    def configure(self, resources: ExitStack) -> None:
        world = World.open(Path(self.parameter("world", "the SDF file that Gazebo is running", "")))
        self.doing = "Waiting for Gazebo."
        self.capture = GazeboCamera(world).capture

    def on_state(self, state: msg.FlightState) -> None:
        """A frame takes seconds, so one from under way would only delay the one that a decision needs."""
        if not state.distance_remaining_m:
            super().on_state(state)


if __name__ == "__main__":
    main(GazeboCameraNode)
