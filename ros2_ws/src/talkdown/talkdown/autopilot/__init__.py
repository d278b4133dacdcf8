"""MAVLink to PX4. Only the guard sends through it."""

from talkdown.autopilot.link import Link

__all__ = ["Link"]
