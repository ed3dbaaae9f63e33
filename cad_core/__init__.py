"""The library under both front ends."""

__version__ = "0.1.0"
INTENDED_USE = "Mammoscope is for research and teaching. It is not a medical device."
