"""The only part that commands the vehicle. It imports no model."""
