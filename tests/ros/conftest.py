import importlib.util
import os

from talkdown_ros.graph import environment

os.environ.update(environment())
if not importlib.util.find_spec("talkdown_interfaces"):
    collect_ignore = ["test_convert.py", "test_camera.py", "test_nodes.py"]
