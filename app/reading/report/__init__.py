"""The reader's findings and report."""
