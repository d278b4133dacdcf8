"""The flight core: no ROS and no torch."""
