"""Fields and dialogs that the screens share."""
