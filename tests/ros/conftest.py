import importlib.util
import os
from pathlib import Path

from talkdown_ros.graph import environment

WITHOUT_ROS = ("test_graph.py", "test_setups.py", "test_shared_memory.py")

os.environ.update(environment())
if not importlib.util.find_spec("talkdown_interfaces"):
    collect_ignore = [path.name for path in Path(__file__).parent.glob("test_*.py") if path.name not in WITHOUT_ROS]
