"""The documents of a night and of its history, and the files that they are written to."""
