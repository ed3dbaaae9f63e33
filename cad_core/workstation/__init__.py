"""What is kept in the data folder, and its upkeep."""
