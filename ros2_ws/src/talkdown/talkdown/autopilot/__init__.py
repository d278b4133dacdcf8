"""The MAVLink link to PX4."""
