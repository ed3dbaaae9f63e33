"""The front ends: the window and the command line."""

PROGRAM = "import sys; from app.start import main; sys.exit(main())"
"""For `python -c`, to run a command in a process of its own."""
