"""What the operator's words mean, and what the drone says back. `interpreter.interpret` is the way in."""
