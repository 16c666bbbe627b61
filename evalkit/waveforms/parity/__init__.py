"""The same seeded requests, sent two ways."""
