"""The eight patch classifiers of the two papers, and how they are trained and packed."""
