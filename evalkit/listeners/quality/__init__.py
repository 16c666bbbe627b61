"""The quality listener: a predicted mean opinion score."""
