"""Oriented R-CNN (Xie et al., 2021), with heads for colour, traits and roads."""
