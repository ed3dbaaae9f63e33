"""Starts Mammoscope; the same as the `mammoscope` command."""

import sys

from app.start import main

if __name__ == "__main__":
    sys.exit(main())
