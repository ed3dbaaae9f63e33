"""Architectures, training and evaluation. The only package that imports Keras."""
