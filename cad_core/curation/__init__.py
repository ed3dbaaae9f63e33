"""Labelled cases, and what readers decide about images and patches."""
