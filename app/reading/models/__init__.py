"""The models in the reader: which are chosen, running them, and what they say."""
