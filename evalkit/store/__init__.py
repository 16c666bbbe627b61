"""The run folder and the readings cache."""
