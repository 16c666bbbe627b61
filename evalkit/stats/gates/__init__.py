"""The rules by which a run passes or fails."""
