"""The turn loop: what the operator says becomes moves, an outcome and a reply."""
