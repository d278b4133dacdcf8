"""Bundles, and the back ends that run their graphs."""
