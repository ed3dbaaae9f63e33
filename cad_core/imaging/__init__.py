"""From files to mammograms, studies and their hanging."""
