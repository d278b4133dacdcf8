"""From landmarks and dialog to the next waypoint."""
