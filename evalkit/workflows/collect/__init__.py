"""A suite and an endpoint in, a run folder out."""

from evalkit.workflows.collect.job import CollectOptions, collect

__all__ = ["CollectOptions", "collect"]
