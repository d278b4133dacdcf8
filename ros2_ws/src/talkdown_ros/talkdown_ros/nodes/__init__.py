"""One module for each node. Each runs as `python -m talkdown_ros.nodes.NAME`."""
