"""FELA (Su et al., 2025): semantic grid, dialog encoder and episodic transformer."""
