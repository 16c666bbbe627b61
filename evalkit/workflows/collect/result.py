"""The earlier home of this name."""

from evalkit.workflows.collect.collected_run import CollectedRun

__all__ = ["CollectedRun"]
