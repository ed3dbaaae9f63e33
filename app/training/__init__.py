"""The training screen: starting and watching runs, comparing models, and their mistakes."""

FOLDER = "training"
"""In the data folder."""
