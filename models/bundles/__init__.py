"""Trained bundles that ship with Talkdown."""
