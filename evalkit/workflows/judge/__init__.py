"""A run folder in, its verdicts out."""
