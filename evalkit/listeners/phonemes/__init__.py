"""The phoneme listener."""
