"""Models that score every cell of a whole mammogram, and how they are trained."""
