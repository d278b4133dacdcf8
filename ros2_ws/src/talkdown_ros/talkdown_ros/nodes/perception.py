"""The nodes that are named as arguments, in one process: a frame then reaches the grid without being copied."""

import importlib
import sys

from talkdown_ros.graph import HOUSEMATES, PERCEPTION_NODES
from talkdown_ros.node import FlightNode
from talkdown_ros.process import main


def node_classes() -> list[type[FlightNode]]:
    named = [name for name in HOUSEMATES if name in sys.argv] or PERCEPTION_NODES
    modules = {name: importlib.import_module(f"talkdown_ros.nodes.{name}") for name in named}
    return [getattr(module, f"{name.title().replace('_', '')}Node") for name, module in modules.items()]


if __name__ == "__main__":
    main(*node_classes())
