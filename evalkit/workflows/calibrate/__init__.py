"""A panel against known answers: measuring it, and fitting it."""
