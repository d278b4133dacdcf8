"""Moved to `talkdown.inputs`."""

from talkdown.inputs import Latitude, Longitude, explain, read_text

__all__ = ["Latitude", "Longitude", "explain", "read_text"]
