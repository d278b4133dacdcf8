"""The street navigator, on the map of the built-in town."""

from talkdown.flight.streets import MapGuide
from talkdown.inference.bundle import Bundle
from talkdown_ros.nodes.streets import StreetsNode
from talkdown_ros.process import main
from talkdown_sim.start import town_guide


class SimStreetsNode(StreetsNode):
    EXECUTABLE = "sim_streets"

    def open_guide(self, bundle: Bundle) -> MapGuide:
        return town_guide(bundle)


if __name__ == "__main__":
    main(SimStreetsNode)
