"""Flaws: problems in how a clip sounds or arrives, whatever its words. Each kind has a file of its own."""
