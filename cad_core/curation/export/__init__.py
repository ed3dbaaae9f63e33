"""Training-ready files. Nothing here writes a name, a date, a UID, a source path or a note."""
