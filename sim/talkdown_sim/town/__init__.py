"""A seeded town with exact labels, to fly over where there is no imagery and to train on."""

from talkdown_sim.town.files import DEFAULT_START, builtin_town, write_town

__all__ = ["DEFAULT_START", "builtin_town", "write_town"]
