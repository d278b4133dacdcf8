"""Missions to train on: generated from labels, or written for a view."""
