"""A panel with no built-in fit calibrates itself, on a kit of synthetic speech with known faults."""
