"""The default flight envelope, and limits on input."""

MAX_RANGE_M = 500.0
MIN_HEIGHT_M = 20.0
MAX_HEIGHT_M = 120.0
MAX_MOVES = 9
"""Moves in one search for a landmark, those after an answer included."""
MAX_TEXT_CHARS = 1000
MAX_TURNS_PER_S = 20
"""Of those given while another is still running. A stop is always taken."""

MAX_FILE_MB = 200
"""Of missions, labels, episodes, routes and street maps. Text counts once it is unzipped."""
MAX_SETTINGS_FILE_MB = 0.1
"""Of a calibration or a parameter file."""

MAX_FENCE_FILE_MB = 5
MAX_FENCE_ZONES = 100
MAX_FENCE_CORNERS = 10_000
MAX_FLOWN_FENCE_CORNERS = 500
"""A fence with more is thinned to this many, which bounds the guard's search for a route."""

MAX_IMAGE_SIDE_PX = 1_000_000
MAX_STREAMED_IMAGE_MPX = 500
"""Of a PNG, a JPEG or another image that can only be decoded from its first row."""
MAX_IMAGE_BLOCK_MB = 128
"""Of one decoded tile or strip."""
MAX_VIEW_MPX = 4000
"""Of the file's pixels that one view may have to decode."""
MAX_SURVEY_MPX = 1000
"""Of an image in which landmarks are sought, at the scale that the detector sees."""
