"""The default flight envelope, and limits on input."""

MAX_RANGE_M = 500.0
MIN_HEIGHT_M = 20.0
MAX_HEIGHT_M = 120.0
MAX_MOVES = 9
"""Moves in one search for a landmark, those after an answer included."""
MAX_TEXT_CHARS = 1000
