"""Breast masks and patch grids."""
