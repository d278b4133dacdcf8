"""From a camera frame to landmarks on the ground."""
