"""A simulated world, camera and vehicle."""
