"""What a crash leaves behind: a log with no patient data, and a message."""
