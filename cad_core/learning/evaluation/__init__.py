"""Measuring packs on patches and whole mammograms. Nothing here needs TensorFlow."""
