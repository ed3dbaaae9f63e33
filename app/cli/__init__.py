"""The commands. Each has a module of its name with a `run(options)`."""
