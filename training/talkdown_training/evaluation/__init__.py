"""Measuring a bundle. Nothing here needs torch."""
