"""Training the navigator."""
