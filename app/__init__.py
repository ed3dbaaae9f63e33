"""The front ends: the window and the command line."""
